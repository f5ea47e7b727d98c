// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <vector>

#include "port.hh"

/* A host. Responses go first, and then the QPs that may send take turns. */
class Nic : public Node
{
      public:
	void receive(PacketPtr packet) override;
	PacketPtr next_packet(Port &port) override;

	void add(Qp *qp);
	void remove(Qp *qp);

	Port *uplink = nullptr;

      private:
	void wake();

	std::vector<Qp *> qps; /* whose turn is next comes first */
	Picos wakes_at = NEVER;
};
