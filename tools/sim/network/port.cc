// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "port.hh"

Picos Wave::at(Picos time) const
{
	if (!peak)
		return 0;

	double part = ratio((time + phase) % period, period);

	return static_cast<Picos>(2 * std::min(part, 1 - part) * static_cast<double>(peak));
}

Port::Port(Node &node, unsigned int number, double bps, Picos delay)
    : node(node), number(number), bps(bps), delay(delay)
{
}

/* The end of a transmission is an event only if a packet waits for it. That saves most of them. */
void Port::kick()
{
	if (paused || awaits_free)
		return;

	if (Picos time = now(); time >= busy_until) {
		PacketPtr packet = node.next_packet(*this);

		if (!packet)
			return;
		busy_until = time + send_time(packet->bytes, bps);
		sent_bytes += packet->bytes;
		packet->arrives = busy_until + delay + wave.at(time);
		if (wire.empty())
			schedule<&Port::arrive>(packet->arrives, this);
		wire.push_back(std::move(packet));
		if (queue.empty())
			return;
	}
	awaits_free = true;
	schedule<&Port::become_free>(busy_until, this);
}

void Port::become_free()
{
	awaits_free = false;
	kick();
}

/* Only the first packet on the wire has an event. None overtakes another if the delay falls. */
void Port::arrive()
{
	PacketPtr packet = std::move(wire.front());

	wire.pop_front();
	if (!wire.empty())
		schedule<&Port::arrive>(std::max(wire.front()->arrives, now()), this);
	if (failed) {
		lost++;
		return;
	}
	packet->came_by = peer;
	peer->node.receive(std::move(packet));
}

void Port::enqueue(PacketPtr packet)
{
	if (queue_bytes + packet->bytes > queue_max_bytes) {
		lost++;
		return;
	}
	set_queue(queue_bytes + packet->bytes);
	queue.push_back(std::move(packet));
	kick();
	peak_queue_bytes = std::max(peak_queue_bytes, queue_bytes);
}

PacketPtr Port::dequeue()
{
	if (queue.empty())
		return nullptr;

	PacketPtr packet = std::move(queue.front());

	queue.pop_front();
	set_queue(queue_bytes - packet->bytes);
	return packet;
}

double Port::queue_area() const
{
	return area + static_cast<double>(queue_bytes) * static_cast<double>(now() - area_until);
}

void Port::set_queue(u64 bytes)
{
	area = queue_area();
	area_until = now();
	queue_bytes = bytes;
}

void Port::pause_peer(bool pause)
{
	if (pause == pauses_peer)
		return;
	pauses_peer = pause;
	pauses += pause;
	schedule<&Port::toggle_pause>(now() + delay, peer);
}

void Port::toggle_pause()
{
	paused = !paused;
	kick();
}
