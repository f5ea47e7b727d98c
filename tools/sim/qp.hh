// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "control.hh"

class Network;
class Nic;

constexpr u64 ENDLESS = U64_MAX / 2;

struct Flow {
	unsigned int from;
	unsigned int to;
	Picos start;
	u64 bytes = ENDLESS;
	Picos stop = NEVER; /* it sends nothing new after this */
};

/* A go-back-N receiver: it takes only the next packet, and reports each gap once. */
struct Receiver {
	/* Returns whether @packet has become a response. */
	bool take(Packet &packet);

	unsigned int sender;
	u64 expected = 0;
	u64 wire_bytes = 0; /* of the packets that it took */
	u32 marks = 0;
	bool nak_sent = false;
};

/* A reliable connection that carries one flow, with both its ends. */
class Qp
{
      public:
	Qp(Network &network, const Flow &flow, std::unique_ptr<Control> control, u64 path);

	/* NEVER if it has nothing to send, or its window is shut. */
	Picos next_send() const;
	PacketPtr send();
	void take_response(const Packet &response);

	const Flow flow;
	Receiver receiver;
	Picos finished = NEVER; /* when the last ACK came */

      private:
	void start();
	void stop();
	void finish();
	void rewind();
	void check_timeout();
	bool window_is_full() const;

	Network &network;
	Nic &nic;
	const std::unique_ptr<Control> control;
	const u64 path;
	u64 end;
	u64 snd_una = 0, snd_nxt = 0, snd_max = 0;
	u64 asked_until = 0; /* an ACK is on its way for everything before this */
	Picos last_sent = 0;
	u32 last_bytes = 0;
	Picos waits_since = 0;
};
