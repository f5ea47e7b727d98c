// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "../scenarios/scenario.hh"

constexpr unsigned int RECEIVER = 0;

/* The receiver's link and its flows, up to a moment. */
struct Reading {
	explicit Reading(Network &network)
	    : time(now()), queue_area(network.host(RECEIVER).uplink->peer->queue_area()),
	      host_queue_area(network.host_queue_area())
	{
		for (const Qp &qp : network.qps) {
			bytes.push_back(static_cast<double>(qp.receiver.wire_bytes));
			total_bytes += bytes.back();
			payload_bytes += static_cast<double>(qp.delivered_bytes());
		}
		for (const Qp &qp : network.neighbours)
			total_bytes += static_cast<double>(qp.receiver.wire_bytes);
		for (const Qp &qp : network.background)
			background_bytes += static_cast<double>(qp.receiver.wire_bytes);
	}

	double mean_queue_since(const Reading &earlier) const
	{
		return (queue_area - earlier.queue_area) / static_cast<double>(time - earlier.time);
	}

	double mean_host_queue_since(const Reading &earlier) const
	{
		return (host_queue_area - earlier.host_queue_area) /
		       static_cast<double>(time - earlier.time);
	}

	/* A packet counts when it ends, so a full link may seem a packet fuller. */
	double use_since(const Reading &earlier, double bps) const
	{
		return std::min((total_bytes - earlier.total_bytes) /
					bytes_in(time - earlier.time, bps),
				1.0);
	}

	Picos time;
	double queue_area, host_queue_area;
	std::vector<double> bytes;
	double total_bytes = 0, payload_bytes = 0, background_bytes = 0;
};
