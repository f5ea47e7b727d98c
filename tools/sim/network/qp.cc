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
    : network(network), nic(network.host(flow.from)), flow(flow),
      transport(network.transport_for(flow)), receiver{ flow.from }, path(path),
      message_packets((flow.bytes + PAYLOAD_BYTES - 1) / PAYLOAD_BYTES), pacer(create_pacer(*this))
{
	if (flow.start != NEVER)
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
	wake();
}

void Qp::post_message()
{
	finished = NEVER;
	post(1);
	wake();
}

void Qp::wake()
{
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

void Qp::request_until(u64 seq)
{
	if (network.options.reads && requested < std::min(seq, end)) {
		requested = std::min(seq, end);
		send_request();
	}
}

void Qp::send_request()
{
	auto packet = std::make_unique<Packet>();

	packet->kind = Packet::READ;
	packet->connection = this;
	packet->to = flow.from;
	packet->path = path;
	packet->bytes = HEADER_BYTES;
	packet->seq = requested;
	network.host(flow.to).uplink->enqueue(std::move(packet));
}

bool Qp::has_packet() const
{
	return snd_nxt < (network.options.reads ? request_seen : end) &&
	       snd_nxt - snd_una < transport.unacked_packets;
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
	if (transport.control == CONTROL_HPCC)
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
	u64 expected = receiver.expected;

	packet.asks_ack |= transport.like_rxe && packet.seq < expected;

	bool responds = receiver.take(packet);

	if (receiver.expected == expected)
		return responds;
	if (flow.application && receiver.expected % message_packets == 0)
		flow.application->arrived(*this);
	if (network.options.reads) {
		done = receiver.expected;
		refill();
		complete_since(expected);
	}
	return responds;
}

/* The application's answer to the messages that have completed. */
void Qp::refill()
{
	if (flow.repeats && !flow.gap) {
		post(flow.depth - (end / message_packets - done / message_packets));
	} else if (done >= end && flow.repeats) {
		schedule<&Qp::start>(now() + flow.gap, this);
	} else if (done >= end) {
		finished = now();
		if (!flow.application)
			network.note_finish();
	}
}

/* @done has risen from @seq. */
void Qp::complete_since(u64 seq)
{
	pacer->completed();
	pacer->update();
	for (u64 i = seq / message_packets; flow.application && i < done / message_packets; i++)
		flow.application->completed(*this);
}

void Qp::take_response(const Packet &response)
{
	bool nak = response.kind == Packet::NAK;

	if (response.kind == Packet::READ) {
		request_seen = std::max(request_seen, response.seq);
		pacer->update();
		return;
	}
	if (snd_una >= end || response.seq < snd_una + !nak)
		return;

	u64 packets = response.seq - snd_una, was_done = done;

	snd_una = response.seq;
	snd_nxt = std::max(snd_nxt, snd_una);
	waits_since = now();
	if (!network.options.reads) {
		done = snd_una;
		refill();
	}
	if (nak)
		rewind(false);
	else
		pacer->acknowledged(response, packets);
	complete_since(was_done);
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
	if (request_seen < requested)
		send_request();
	if (awaits_ack() && now() >= waits_since + timeout) {
		rewind(true);
		pacer->update();
	}
	timer.fire_by((awaits_ack() ? waits_since : now()) + timeout);
}
