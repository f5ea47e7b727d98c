// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "../pacers/nic_pacer.hh"
#include "nic.hh"

Nic::Nic(const struct options &options, Random &delays, Random &losses)
    : loss(options.loss), losses(losses), jitter(options, delays)
{
}

void Nic::receive(PacketPtr packet)
{
	if (packet->kind != Packet::DATA)
		jitter.pass(std::move(packet));
	else if (loss > 0 && losses.fraction() < loss)
		uplink->lost++;
	else if (packet->connection->take_data(*packet))
		uplink->enqueue(std::move(packet));
}

PacketPtr Nic::next_packet(Port &port)
{
	PacketPtr packet = port.dequeue();
	Picos time = now(), next = NEVER;

	for (auto qp = qps.begin(); !packet && qp != qps.end(); ++qp) {
		if ((*qp)->next_send() <= time) {
			packet = (*qp)->send();
			std::rotate(qp, qp + 1, qps.end());
		}
	}

	for (const NicPacer *qp : qps)
		next = std::min(next, qp->next_send());
	if (packet)
		next = std::max(next, time + send_time(packet->bytes, port.bps));
	timer.fire_by(next);
	return packet;
}

void Nic::wake()
{
	uplink->kick();
}

void Nic::add(NicPacer *qp)
{
	qps.push_back(qp);
}

void Nic::remove(NicPacer *qp)
{
	qps.erase(std::find(qps.begin(), qps.end(), qp));
}
