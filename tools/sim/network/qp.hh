// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "../engine/timer.hh"
#include "../pacers/pacer.hh"

class Network;
class Nic;
struct Transport;

constexpr u64 ENDLESS = U64_MAX / 2;

/* Posts a QP's messages itself, and is told of each. */
class Application
{
      public:
	virtual ~Application() = default;

	/* At the receiver. This comes first. */
	virtual void arrived(Qp & /* qp */)
	{
	}

	virtual void completed(Qp &qp) = 0;
};

/* What an application asks of one QP. */
struct Flow {
	unsigned int from;
	unsigned int to;
	Picos start; /* NEVER with an @application */
	u64 bytes = ENDLESS; /* of a message */
	Picos stop = NEVER; /* an endless message ends here */
	u64 depth = 1; /* messages that are posted at once */
	bool repeats = false; /* a message that completes is posted again */
	Picos gap = 0; /* if set, only when all have completed, and this much later */
	u64 process = 0; /* on its host */
	u64 weight = 0; /* 0 leaves that of the settings */
	bool unpaced = false; /* its host has only DCQCN */
	Application *application = nullptr;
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

/*
 * A reliable connection, with both its ends. Its pacer decides when a packet leaves.
 *
 * With READs the receiver asks for the data, which completes as it arrives. ACKs then stand for the
 * CNPs and the repeated requests that the sender's NIC would get.
 */
class Qp : public Connection
{
      public:
	Qp(Network &network, const Flow &flow, u64 path);

	bool take_data(Packet &packet) override;
	void take_response(const Packet &response) override;

	/* A QP that has finished carries its flow once more. */
	void restart(Picos time);

	/* For its application. */
	void post_message();
	/* With READs, the receiver asks for what has been posted before the packet @seq. */
	void request_until(u64 seq);

	bool has_packet() const;
	bool awaits_ack() const;
	/* These two describe the packet @snd_nxt. */
	u32 next_bytes() const;
	bool next_asks_ack() const;
	PacketPtr send(bool adds_ack_request = false);

	/* From the packet @seq on; 0 if that has not been posted. */
	u64 packets_left_of_message(u64 seq) const;
	u64 delivered_bytes() const;

	Network &network;
	Nic &nic;
	const Flow flow;
	const Transport &transport;
	Receiver receiver;
	Picos finished = NEVER; /* when the last message completed */
	u64 snd_una = 0, snd_nxt = 0;
	u64 done = 0; /* the application knows that the packets before this one have arrived */

      private:
	void post(u64 messages);
	void start();
	void wake();
	void stop();
	void refill();
	void send_request();
	void complete_since(u64 seq);
	void rewind(bool timed_out);
	void check_timeout();

	const u64 path;
	const u64 message_packets;
	u64 end = 0; /* of what has been posted */
	u64 requested = 0, request_seen = 0; /* by the two ends of a READ */
	u64 snd_max = 0;
	u64 asked_until = 0; /* an ACK is on its way for everything before this */
	u64 counted_from = 0; /* towards the next ACK that the QP itself asks for */
	Picos waits_since = 0;
	Timer<Qp, &Qp::check_timeout> timer{ this };
	const std::unique_ptr<Pacer> pacer;
};
