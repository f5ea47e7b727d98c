// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <map>

#include "../pacers/packet_pacer.hh"
#include "../pacers/rates.hh"
#include "../pacers/segment_pacer.hh"
#include "qp.hh"
#include "topology.hh"
#include "transport.hh"

/* One run: the engine, the nodes, and the QPs with what they share. */
class Network : private Engine, public Topology
{
      public:
	Network(const struct options &options, control_id control, u64 seed);
	~Network();

	void add(const Flow &flow);
	/* An endless flow that is not measured. */
	void add_background(const Flow &flow);
	/* An endless flow of a host that has only DCQCN. */
	void add_neighbour(unsigned int from, unsigned int to, Picos start);
	/* All have finished. They start again, as far apart as they did after @first_start. */
	void repeat(Picos first_start);

	const Transport &transport_for(const Flow &flow);
	Peer &peer_for(const Flow &flow);
	Scheduler &scheduler_for(const Flow &flow);
	Driver &driver_for(const Flow &flow);

	/* The time from the flow's start to its last ACK, with nothing else on the network. */
	Picos idle_time(const Flow &flow) const;
	Picos noise();

	void note_finish();
	bool all_finished() const;
	/* Of all flows' bytes. */
	double share_delivered() const;

	const control_id control;
	std::deque<Qp> qps, background, neighbours;
	u64 finished = 0;
	u64 rewinds = 0;
	u64 sent = 0; /* packets */

      private:
	Random paths{ Stream::PATHS }, errors{ Stream::NOISE };
	std::map<std::array<u64, 3>, Peer> peers; /* by the two hosts and the address */
	std::map<std::array<u64, 4>, Scheduler> schedulers; /* by those and the process */
	std::map<std::array<u64, 2>, Transport> transports; /* by the algorithm and the weight */
	std::map<unsigned int, Driver> drivers;
};
