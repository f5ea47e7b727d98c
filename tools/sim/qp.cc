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

Qp::Qp(Network &network, const Flow &flow, u64 path)
    : network(network), nic(network.host(flow.from)), flow(flow), receiver{ flow.from }, path(path),
      message_packets((flow.bytes + PAYLOAD_BYTES - 1) / PAYLOAD_BYTES), pacer(create_pacer(*this))
{
	schedule<&Qp::start>(flow.start, this);
	if (flow.stop != NEVER)
		schedule<&Qp::stop>(flow.stop, this);
}

void Qp::post(u64 messages)
{
	end += messages * message_packets;
}

void Qp::start()
{
	post(flow.depth);
	pacer->update();
	timer.fire_by(now() + picos(network.options.timeout_ns));
}

void Qp::restart(Picos time)
{
	finished = NEVER;
	schedule<&Qp::start>(time, this);
}

void Qp::stop()
{
	/* One more packet, to ask for the last ACK. */
	end = snd_max + 1;
}

bool Qp::has_packet() const
{
	return snd_nxt < end && snd_nxt - snd_una < network.transport.unacked_packets;
}

bool Qp::awaits_ack() const
{
	return asked_until > snd_una;
}

u32 Qp::next_bytes() const
{
	return HEADER_BYTES +
	       powercc_min(PAYLOAD_BYTES, flow.bytes - snd_nxt % message_packets * PAYLOAD_BYTES);
}

bool Qp::next_asks_ack() const
{
	const Transport &transport = network.transport;
	u64 after = snd_nxt + 1;

	return after - counted_from >= transport.ack_every || after == end ||
	       after % message_packets == 0 || (after == 1 && !transport.like_rxe) ||
	       (after - snd_una >= transport.unacked_packets && !awaits_ack());
}

PacketPtr Qp::send(bool adds_ack_request)
{
	auto packet = std::make_unique<Packet>();
	bool asks_ack = next_asks_ack();

	if (!awaits_ack())
		waits_since = now();
	packet->connection = this;
	packet->to = flow.to;
	packet->path = path;
	packet->bytes = next_bytes();
	packet->seq = snd_nxt++;
	packet->sent = now();
	packet->asks_ack = asks_ack || adds_ack_request;
	if (network.transport.control == CONTROL_HPCC)
		packet->telemetry = std::make_unique<Telemetry>();

	snd_max = std::max(snd_max, snd_nxt);
	if (asks_ack)
		counted_from = snd_nxt;
	if (packet->asks_ack)
		asked_until = snd_nxt;
	network.sent++;
	return packet;
}

u64 Qp::packets_left_of_message(u64 seq) const
{
	return powercc_min(message_packets - seq % message_packets, powercc_excess(end, seq));
}

u64 Qp::delivered_bytes() const
{
	return receiver.wire_bytes - receiver.expected * HEADER_BYTES;
}

bool Qp::take_data(Packet &packet)
{
	packet.asks_ack |= network.transport.like_rxe && packet.seq < receiver.expected;
	return receiver.take(packet);
}

/* The application's answer to the messages that have completed. */
void Qp::refill()
{
	if (flow.repeats && !flow.gap) {
		post(flow.depth - (end / message_packets - snd_una / message_packets));
	} else if (snd_una >= end && flow.repeats) {
		schedule<&Qp::start>(now() + flow.gap, this);
	} else if (snd_una >= end) {
		finished = now();
		network.note_finish();
	}
}

void Qp::take_response(const Packet &response)
{
	bool nak = response.kind == Packet::NAK;

	if (snd_una >= end || response.seq < snd_una + !nak)
		return;

	u64 packets = response.seq - snd_una;

	snd_una = response.seq;
	snd_nxt = std::max(snd_nxt, snd_una);
	waits_since = now();
	refill();
	if (nak)
		rewind(false);
	else
		pacer->acknowledged(response, packets);
	pacer->update();
}

void Qp::rewind(bool timed_out)
{
	network.rewinds++;
	snd_nxt = asked_until = counted_from = snd_una;
	waits_since = now();
	pacer->lost(timed_out);
}

void Qp::check_timeout()
{
	Picos timeout = picos(network.options.timeout_ns);

	if (snd_una >= end)
		return;
	if (awaits_ack() && now() >= waits_since + timeout) {
		rewind(true);
		pacer->update();
	}
	timer.fire_by((awaits_ack() ? waits_since : now()) + timeout);
}
