// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <utility>

#include "network.hh"

bool Receiver::take(Packet &packet)
{
	bool gap = packet.seq > expected;
	bool responds = gap ? !nak_sent : packet.asks_ack;

	marks += packet.marks;
	nak_sent = gap;
	if (packet.seq == expected) {
		expected++;
		wire_bytes += packet.bytes;
	}
	if (!responds)
		return false;

	packet.kind = gap ? Packet::NAK : Packet::ACK;
	packet.to = sender;
	packet.bytes = ACK_BYTES;
	packet.seq = expected;
	packet.marks = std::exchange(marks, 0);
	return true;
}

Qp::Qp(Network &network, const Flow &flow, std::unique_ptr<Control> control, u64 path)
    : flow(flow), receiver{ flow.from }, network(network), nic(network.host(flow.from)),
      control(std::move(control)), path(path), end((flow.bytes + PAYLOAD_BYTES - 1) / PAYLOAD_BYTES)
{
	schedule<&Qp::start>(flow.start, this);
	if (flow.stop != NEVER)
		schedule<&Qp::stop>(flow.stop, this);
}

void Qp::start()
{
	nic.add(this);
	schedule<&Qp::check_timeout>(now() + picos(network.options.timeout_ns), this);
}

void Qp::stop()
{
	/* One more packet, to ask for the last ACK. */
	end = snd_max + 1;
}

void Qp::finish()
{
	finished = now();
	network.note_finish();
	nic.remove(this);
}

/* Packets that may only be waiting for a merged ACK do not count. */
bool Qp::window_is_full() const
{
	u64 packets = powercc_excess(snd_nxt - snd_una, network.options.ack_every - 1);

	return static_cast<double>(packets * PAYLOAD_BYTES) >= control->window_bytes;
}

/* Without an ACK on its way nothing would open the window again, so one packet may always go. */
Picos Qp::next_send() const
{
	if (snd_nxt >= end || (asked_until > snd_una && window_is_full()))
		return NEVER;
	return last_sent + send_time(last_bytes, control->rate_bps) + control->pause;
}

PacketPtr Qp::send()
{
	auto packet = std::make_unique<Packet>();
	bool awaits_ack = asked_until > snd_una;

	last_sent = now();
	last_bytes =
		HEADER_BYTES + powercc_min(PAYLOAD_BYTES, flow.bytes - snd_nxt * PAYLOAD_BYTES);
	packet->qp = this;
	packet->to = flow.to;
	packet->path = path;
	packet->bytes = last_bytes;
	packet->seq = snd_nxt++;
	packet->sent = last_sent;
	packet->asks_ack = snd_nxt - asked_until >= network.options.ack_every || snd_nxt == end ||
			   snd_nxt == 1;

	snd_max = std::max(snd_max, snd_nxt);
	if (packet->asks_ack)
		asked_until = snd_nxt;
	if (!awaits_ack)
		waits_since = last_sent;
	control->sent(last_bytes, (snd_nxt - snd_una) * PACKET_BYTES);
	return packet;
}

void Qp::take_response(const Packet &response)
{
	bool nak = response.kind == Packet::NAK;

	if (finished != NEVER || response.seq < snd_una + !nak)
		return;

	u64 packets = response.seq - snd_una;

	snd_una = response.seq;
	snd_nxt = std::max(snd_nxt, snd_una);
	waits_since = now();
	if (snd_una >= end)
		finish();
	else if (nak)
		rewind();
	else
		control->acknowledged({ now() - response.sent + network.noise(), snd_una, snd_nxt,
					packets, response.marks, response.telemetry });
}

void Qp::rewind()
{
	network.rewinds++;
	snd_nxt = asked_until = snd_una;
	control->lost(snd_una);
}

void Qp::check_timeout()
{
	Picos timeout = picos(network.options.timeout_ns);

	if (finished != NEVER)
		return;
	if (asked_until > snd_una && now() >= waits_since + timeout) {
		rewind();
		nic.uplink->kick();
	}
	schedule<&Qp::check_timeout>((asked_until > snd_una ? waits_since : now()) + timeout, this);
}
