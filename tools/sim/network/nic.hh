// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <vector>

#include "../engine/timer.hh"
#include "jitter.hh"
#include "port.hh"

class NicPacer;

/* A host. Its link's queue goes first, and then the QPs that the NIC paces take turns. */
class Nic : public Node
{
      public:
	Nic(const struct options &options, Random &delays, Random &losses);

	void receive(PacketPtr packet) override;
	PacketPtr next_packet(Port &port) override;

	void add(NicPacer *qp);
	void remove(NicPacer *qp);

	Port *uplink = nullptr;

      private:
	void wake();

	const double loss;
	Random &losses;
	Jitter jitter;
	std::vector<NicPacer *> qps; /* whose turn is next comes first */
	Timer<Nic, &Nic::wake> timer{ this };
};
