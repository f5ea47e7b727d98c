// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../network/network.hh"

namespace
{
/* How much lateness the module's pacer makes up. */
constexpr u32 CATCH_UP_NS = 500 * NSEC_PER_USEC;

/* A flow's hosts are named by the way that its data takes. */
constexpr powercc_direction WAY = POWERCC_OUTBOUND;

u64 now_ns()
{
	return now() / NS;
}

Picos picos_or_never(u64 ns)
{
	return ns == U64_MAX ? NEVER : picos(ns);
}

/* A packet that it lets go joins the queue of the host's link, and that wait is part of its RTT. */
class PacketPacer : public Pacer, public powercc_sender
{
      public:
	PacketPacer(Qp &qp, Peer &shared) : powercc_sender(), qp(qp), shared(shared)
	{
		powercc_sender_init(this, shared.pacers, 0,
				    shared.pacers[WAY].params.line_rate_bps);
	}

	void update() override
	{
		if (!waits || !qp.has_packet() || now_ns() >= wake_ns)
			offer_packets();
		else
			timer.fire_by(picos_or_never(wake_ns));
		shared.serve();
	}

	/* The sender times its packets itself, so noise is an error in the ACK's timestamp. */
	void acknowledged(const Packet &response, u64 /* packets */) override
	{
		powercc_ack ack = {};

		ack.now_ns = (now() + qp.network.noise()) / NS;
		/* Without the setting, the module's packets are not ECN-capable. */
		if (response.marks && pacers[WAY].params.ecn)
			pacers[WAY].marked = true;
		if (powercc_sender_expects(this, response.seq))
			powercc_sender_ack(this, WAY, response.seq, ack.now_ns, &ack);
		waits = false;
	}

	void lost(bool timed_out) override
	{
		powercc_ack ack = {};

		ack.now_ns = now_ns();
		if (timed_out)
			powercc_sender_timeout(this, WAY, qp.snd_una, &ack);
		else
			powercc_sender_nak(this, WAY, qp.snd_una, &ack);
		waits = false;
	}

	void offer_packets()
	{
		waits = false;
		while (qp.has_packet() && !waits)
			waits = !offer_packet();
		if (waits)
			timer.fire_by(picos_or_never(wake_ns));
		else
			powercc_sender_withdraw(this, now_ns());
	}

      private:
	/* Returns whether it has left. */
	bool offer_packet()
	{
		powercc_request request = {};
		u64 time_ns = now_ns();

		request.seq = qp.snd_nxt;
		request.bytes = qp.next_bytes();
		request.packets = 1;
		request.asks_ack = qp.next_asks_ack();
		powercc_sender_resume(this, WAY, time_ns);

		powercc_verdict verdict = powercc_sender_offer(this, &request, time_ns);

		if (verdict == POWERCC_WAIT)
			return false;
		request.asks_ack |= verdict != POWERCC_SEND;
		powercc_sender_sent(this, &request, time_ns);
		qp.nic.uplink->enqueue(qp.send(request.asks_ack));
		return true;
	}

	Qp &qp;
	Peer &shared;
	bool waits =
		false; /* Each response and each loss clears it, as the module then tries again. */
	Timer<PacketPacer, &PacketPacer::update> timer{ this };
};
} // namespace

/* No timer is late here. But with an RTT floor the transport waits to gather bursts, and catches up. */
Peer::Peer(const powercc_params &params)
{
	powercc_packet_pacers_init(pacers, &params, params.rtt_floor_ns ? CATCH_UP_NS : 0);
}

void Peer::serve()
{
	const powercc_pacer &state = pacers[WAY];

	if (now_ns() >= powercc_pacer_wake_ns(&state)) {
		while (state.first && now_ns() >= powercc_pacer_due_ns(&state))
			static_cast<PacketPacer *>(powercc_first_sender(&state))->offer_packets();
	}
	timer.fire_by(picos_or_never(powercc_pacer_wake_ns(&state)));
}

std::unique_ptr<Pacer> create_packet_pacer(Qp &qp, Peer &peer)
{
	return std::make_unique<PacketPacer>(qp, peer);
}
