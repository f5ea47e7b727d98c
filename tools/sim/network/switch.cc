// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "switch.hh"

namespace
{
/* A port is paused while its packets take more than the free buffer over PFC_DIVISOR. */
constexpr u64 PFC_DIVISOR = 8, PFC_HYSTERESIS_BYTES = 3000;

/* Every bit of the result depends on every bit of @value. */
u64 scramble(u64 value)
{
	for (int round = 0; round < 3; round++)
		value = (value ^ value >> 32) * 0x9e3779b97f4a7c15;
	return value;
}
} // namespace

Switch::Switch(const Buffer &buffer, const Red &red, Random &marks)
    : buffer(buffer), red(red), marks(marks)
{
}

/* The port that scores highest for the QP, so that a failure moves only the QPs that it hits. */
Port *Switch::choose_port(const Packet &packet) const
{
	const std::vector<Port *> &choices = routes[packet.to];
	Port *best = nullptr;
	u64 best_score = 0;

	if (choices.size() == 1)
		return choices.front();
	for (Port *port : choices) {
		u64 score = scramble(packet.path + (u64{ port->number } << 32));

		if (score >= best_score) {
			best = port;
			best_score = score;
		}
	}
	return best;
}

u64 Switch::free_bytes() const
{
	return powercc_excess(buffer.bytes, used_bytes);
}

/* With PFC nothing is dropped: the headroom for what is on the wire is taken to suffice. */
void Switch::receive(PacketPtr packet)
{
	Port *in = packet->came_by, *out = choose_port(*packet);

	if (buffer.lossy &&
	    out->queue_bytes + packet->bytes > powercc_min(free_bytes(), buffer.queue_max_bytes)) {
		out->lost++;
		return;
	}

	used_bytes += packet->bytes;
	in->ingress_bytes += packet->bytes;
	out->enqueue(std::move(packet));
	if (!buffer.lossy && in->ingress_bytes > free_bytes() / PFC_DIVISOR)
		in->pause_peer(true);
}

bool Switch::marks_at(const Port &port)
{
	Picos queue = send_time(static_cast<double>(port.queue_bytes), port.bps);

	return queue > red.all_from ||
	       (queue > red.from &&
		marks.fraction() < red.share * ratio(queue - red.from, red.all_from - red.from));
}

PacketPtr Switch::next_packet(Port &port)
{
	PacketPtr packet = port.dequeue();

	if (!packet)
		return nullptr;

	Port *in = packet->came_by;
	Telemetry *telemetry = packet->telemetry.get();

	used_bytes -= packet->bytes;
	in->ingress_bytes -= packet->bytes;
	if (in->ingress_bytes <= powercc_excess(free_bytes() / PFC_DIVISOR, PFC_HYSTERESIS_BYTES))
		in->pause_peer(false);

	if (packet->kind != Packet::DATA)
		return packet;
	if (marks_at(port))
		packet->marks = 1;
	/* Only a packet that a failure has sent on a detour has more hops. */
	if (telemetry && telemetry->count < telemetry->hops.size())
		telemetry->hops[telemetry->count++] = { now(), port.sent_bytes, port.queue_bytes,
							port.bps };
	return packet;
}
