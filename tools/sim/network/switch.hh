// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <vector>

#include "port.hh"

/* A store-and-forward switch with one shared buffer. Responses queue like data. */
class Switch : public Node
{
      public:
	struct Buffer {
		u64 bytes;
		bool lossy;
		u64 queue_max_bytes = U64_MAX;
	};

	/* ECN's thresholds, as times in the queue, and the share that is marked at the second. */
	struct Red {
		Picos from = NEVER, all_from = NEVER;
		double share = 0;
	};

	Switch(const Buffer &buffer, const Red &red, Random &marks);

	void receive(PacketPtr packet) override;
	PacketPtr next_packet(Port &port) override;

	std::vector<Port *> ports;
	std::vector<std::vector<Port *>> routes; /* by host: the ports on a shortest path */

      private:
	Port *choose_port(const Packet &packet) const;
	u64 free_bytes() const;
	bool marks_at(const Port &port);

	const Buffer buffer;
	const Red red;
	Random &marks;
	u64 used_bytes = 0;
};
