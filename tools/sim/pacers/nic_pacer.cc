// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../network/network.hh"
#include "nic_pacer.hh"

NicPacer::NicPacer(Qp &qp, std::unique_ptr<Control> control) : qp(qp), control(std::move(control))
{
}

void NicPacer::update()
{
	bool runs = qp.finished == NEVER;

	if (runs && !takes_turns)
		qp.nic.add(this);
	else if (!runs && takes_turns)
		qp.nic.remove(this);
	takes_turns = runs;
	qp.request_until(posted);
	qp.nic.uplink->kick();
}

void NicPacer::acknowledged(const Packet &ack, u64 packets)
{
	control->acknowledged({ now() - ack.sent + qp.network.noise(), qp.snd_una, qp.snd_nxt,
				packets, ack.marks, !qp.has_packet(), ack.telemetry.get() });
}

void NicPacer::lost(bool /* timed_out */)
{
	control->lost(qp.snd_una);
}

/* Packets that may only be waiting for a merged ACK do not count. */
bool NicPacer::window_is_full() const
{
	u64 packets = powercc_excess(qp.snd_nxt - qp.snd_una, qp.transport.ack_every - 1);

	return static_cast<double>(packets * PAYLOAD_BYTES) >= control->window_bytes;
}

/* Without an ACK on its way nothing would open the window again, so one packet may always go. */
Picos NicPacer::next_send() const
{
	if (!qp.has_packet() || qp.snd_nxt >= posted || (qp.awaits_ack() && window_is_full()))
		return NEVER;
	return last_sent + send_time(last_bytes, control->rate_bps);
}

PacketPtr NicPacer::send()
{
	last_sent = now();
	last_bytes = qp.next_bytes();
	control->sent(last_bytes);
	return qp.send(ends_request(qp.snd_nxt));
}
