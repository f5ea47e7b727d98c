// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The fat tree of the PowerTCP paper has 4 pods, each of 2 racks and 2 aggregation switches, under
 * 4 core switches. A rack has 32 hosts and 2 uplinks of 4 times a host's rate.
 *
 * The "link" scenario has one switch. Its link to host 0 is the bottleneck and has all the delay.
 * The senders and the unpaced hosts follow, and the last host is the competing flow's.
 */
#pragma once

#include "nic.hh"
#include "switch.hh"

constexpr unsigned int RACK_HOSTS = 32, POD_RACKS = 2, PODS = 4, UPLINKS = 2, UPLINK_SPEEDUP = 4;
constexpr unsigned int RACKS = PODS * POD_RACKS, HOSTS = RACKS * RACK_HOSTS;

static_assert(HOSTS == POWERCC_SIM_HOSTS);

/* Takes the hosts in their order, or from each rack in turn. */
inline unsigned int nth_host(u64 n, bool all_racks)
{
	return all_racks ? n % RACKS * RACK_HOSTS + n / RACKS : n;
}

/* Of a full packet. */
Picos longest_idle_rtt(const options &options);

/* The hosts, the switches and the links between them. */
class Topology
{
      public:
	Topology(const struct options &options, control_id control);

	Nic &host(unsigned int number);

	u64 dropped() const;
	u64 pauses() const;
	/* As Port::queue_area(), for the packets that wait for their own host's link. */
	double host_queue_area() const;

	const struct options &options;

      protected:
	Picos idle_time(unsigned int from, unsigned int to, u64 bytes) const;

      private:
	void add_hosts(u64 count);
	void build_fat_tree(control_id control);
	void build_link(control_id control);
	Port &connect(Node &lower, Switch &upper, double bps, Picos delay);
	void connect(Switch &lower, Switch &upper, Picos delay);
	void find_routes();
	void fail_link();
	void change_rtt();

	Random marks{ Stream::MARKS }, delays{ Stream::JITTER }, losses{ Stream::LOSSES };
	std::deque<Nic> hosts;
	std::deque<Switch> racks, aggregations, cores;
	std::deque<Port> ports;
};
