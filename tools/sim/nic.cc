// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "nic.hh"
#include "qp.hh"

void Nic::receive(PacketPtr packet)
{
	Qp *qp = packet->qp;

	if (packet->kind != Packet::DATA) {
		qp->take_response(*packet);
		uplink->kick();
	} else if (qp->receiver.take(*packet)) {
		uplink->enqueue(std::move(packet));
	}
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

	for (const Qp *qp : qps)
		next = std::min(next, qp->next_send());
	if (packet)
		next = std::max(next, time + send_time(packet->bytes, port.bps));
	if (next < wakes_at) {
		wakes_at = next;
		schedule<&Nic::wake>(next, this);
	}
	return packet;
}

void Nic::wake()
{
	if (now() < wakes_at)
		return;
	wakes_at = NEVER;
	uplink->kick();
}

void Nic::add(Qp *qp)
{
	qps.push_back(qp);
	uplink->kick();
}

void Nic::remove(Qp *qp)
{
	qps.erase(std::find(qps.begin(), qps.end(), qp));
}
