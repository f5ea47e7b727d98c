// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The module's pacer for Soft-RoCE, on a host that takes no time. */
#pragma once

#include "../engine/timer.hh"
#include "pacer.hh"

extern "C" {
#include <transport/sender.h>
}

/* What a host's QPs to one address share. */
class Peer
{
      public:
	explicit Peer(const powercc_params &params);

	/* Lets the QPs send whose turn has come, and sets the timer. */
	void serve();

	powercc_pacer pacers[POWERCC_DIRECTIONS] = {};

      private:
	Timer<Peer, &Peer::serve> timer{ this };
};

std::unique_ptr<Pacer> create_packet_pacer(Qp &qp, Peer &peer);
