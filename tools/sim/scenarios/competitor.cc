// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "competitor.hh"

namespace
{
constexpr double FIRST_PACKETS = 10, STEP_PACKETS = 0.75, BETA = 0.7;
} // namespace

Competitor::Competitor(Nic &nic, unsigned int from, unsigned int to, Picos start, Picos stop,
		       Picos timeout)
    : nic(nic), from(from), to(to), stop(stop), timeout(timeout), window_packets(FIRST_PACKETS)
{
	schedule<&Competitor::check_timeout>(start, this);
}

void Competitor::send()
{
	while (now() < stop && static_cast<double>(sent - answered) < window_packets) {
		auto packet = std::make_unique<Packet>();

		packet->connection = this;
		packet->to = to;
		packet->bytes = PACKET_BYTES;
		packet->seq = sent++;
		nic.uplink->enqueue(std::move(packet));
	}
}

bool Competitor::take_data(Packet &packet)
{
	wire_bytes += packet.bytes;
	packet.kind = Packet::ACK;
	packet.to = from;
	packet.bytes = ACK_BYTES;
	return true;
}

void Competitor::cut()
{
	window_packets = 1 + (window_packets - 1) * BETA;
	cut_seq = sent;
}

/*
 * Packets keep their order, so one that an ACK skips is lost. As in Linux, the window does not grow
 * while packets wait in their own host, unless that queue stands for a router's and drops.
 */
void Competitor::take_response(const Packet &response)
{
	if (response.seq < answered)
		return;
	if (response.seq > answered && answered >= cut_seq)
		cut();
	else if (nic.uplink->queue_max_bytes != U64_MAX ||
		 nic.uplink->queue_bytes < static_cast<u64>(FIRST_PACKETS) * PACKET_BYTES)
		window_packets += cut_seq ? STEP_PACKETS / window_packets : 1;
	answered = response.seq + 1;
	heard = now();
	send();
}

void Competitor::check_timeout()
{
	if (sent > answered && now() - heard >= timeout) {
		cut();
		answered = sent;
	}
	send();
	if (now() < stop)
		schedule<&Competitor::check_timeout>(now() + timeout, this);
}
