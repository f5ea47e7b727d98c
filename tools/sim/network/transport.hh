// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the options mean for the QPs of one algorithm. */
#pragma once

#include "../command/options.hh"
#include "../engine/engine.hh"

extern "C" {
#include <settings/settings.h>
}

struct Transport {
	/* A @weight of 0 leaves that of the settings. */
	Transport(const struct options &options, control_id control, u64 weight = 0);

	enum Pacer {
		PACKETS, /* the module holds them */
		RATES, /* the module gives them to a driver */
		SEGMENTS, /* the library cuts requests, above a NIC */
		NIC, /* the algorithm is built into the NIC */
	};

	const control_id control;
	const Pacer pacer;
	const Picos longest_rtt;
	u64 ack_every = 1;
	bool like_rxe = false; /* every duplicate gets an ACK, and a first packet need not */
	u64 unacked_packets = U64_MAX;
	powercc_params params = {}; /* if the algorithm is one of the module's profiles */
};
