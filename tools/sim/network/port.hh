// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <deque>

#include "packet.hh"

/* A switch or a NIC. */
class Node
{
      public:
	virtual ~Node() = default;

	virtual void receive(PacketPtr packet) = 0;
	/* What @port, which is free, is to send now; or nothing. */
	virtual PacketPtr next_packet(Port &port) = 0;
};

/* A delay that rises steadily from 0 to @peak and falls again, whatever is sent. */
struct Wave {
	Picos at(Picos time) const;

	Picos peak = 0, period = 0, phase = 0;
};

/* One end of a link, with its queue and the packets on their way to the other end. */
class Port
{
      public:
	Port(Node &node, unsigned int number, double bps, Picos delay);

	/* The node may have something to send. */
	void kick();

	void enqueue(PacketPtr packet);
	PacketPtr dequeue();

	/* Sends a PFC frame, if that changes anything. */
	void pause_peer(bool pause);

	/* The integral of the queue over time, in bytes times picoseconds. */
	double queue_area() const;

	Node &node;
	const unsigned int number; /* unique in the network */
	const double bps;
	Picos delay;
	Wave wave; /* adds to @delay */
	u64 queue_max_bytes = U64_MAX; /* beyond what a switch allows */
	Port *peer = nullptr;
	bool failed = false; /* it loses all that it sends */

	u64 queue_bytes = 0; /* without the packet that is being sent */
	u64 peak_queue_bytes = 0;
	u64 sent_bytes = 0;
	u64 lost = 0;
	u64 pauses = 0;
	u64 ingress_bytes = 0; /* what came in here and is still in the switch */
	bool pauses_peer = false;

      private:
	void set_queue(u64 bytes);
	void become_free();
	void arrive();
	void toggle_pause();

	std::deque<PacketPtr> queue, wire;
	Picos busy_until = 0;
	bool awaits_free = false;
	bool paused = false;
	double area = 0;
	Picos area_until = 0;
};
