// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The fat tree of the PowerTCP paper: 4 pods, each of 2 racks and 2 aggregation switches, under 4
 * core switches. A rack has 32 hosts and 2 uplinks of 4 times a host's rate.
 */
#pragma once

#include "nic.hh"
#include "qp.hh"
#include "switch.hh"

constexpr unsigned int RACK_HOSTS = 32, POD_RACKS = 2, PODS = 4, UPLINKS = 2, UPLINK_SPEEDUP = 4;
constexpr unsigned int RACKS = PODS * POD_RACKS, HOSTS = RACKS * RACK_HOSTS;

/* Owns all nodes, ports and QPs, for the length of one run. */
class Network
{
      public:
	Network(const struct options &options, control_id control, u64 seed);
	~Network();

	void add(const Flow &flow);
	Nic &host(unsigned int number);

	/* The time from the flow's start to its last ACK, with nothing else on the network. */
	Picos idle_time(const Flow &flow) const;
	Picos noise();

	void note_finish();
	bool all_finished() const;
	/* Of all flows' bytes. */
	double share_delivered() const;
	u64 dropped() const;
	u64 pauses() const;

	const struct options &options;
	std::deque<Qp> qps;
	u64 finished = 0;
	u64 rewinds = 0;

      private:
	Port &connect(Node &lower, Switch &upper, double bps, Picos delay);
	void connect(Switch &lower, Switch &upper, Picos delay);
	void find_routes();
	void fail_link();

	const control_id control;
	Engine engine;
	Random paths{ Stream::PATHS }, marks{ Stream::MARKS }, delays{ Stream::NOISE };
	std::deque<Nic> hosts;
	std::deque<Switch> racks, aggregations, cores;
	std::deque<Port> ports;
	Picos longest_rtt;
};
