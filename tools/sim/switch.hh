// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <vector>

#include "port.hh"
#include "options.hh"

/* A store-and-forward switch with one shared buffer. Responses queue like data. */
class Switch : public Node
{
      public:
	Switch(const struct options &options, Random &marks);

	void receive(PacketPtr packet) override;
	PacketPtr next_packet(Port &port) override;

	std::vector<Port *> ports;
	std::vector<std::vector<Port *>> routes; /* by host: the ports on a shortest path */

      private:
	Port *choose_port(const Packet &packet) const;
	u64 free_bytes() const;
	bool marks_at(const Port &port);

	const struct options &options;
	Random &marks;
	u64 used_bytes = 0;
};
