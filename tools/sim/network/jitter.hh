// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "../command/options.hh"
#include "packet.hh"

#include <deque>

/* Delays the responses that reach one host, and keeps them in order. */
class Jitter
{
      public:
	Jitter(const struct options &options, Random &random);

	void pass(PacketPtr response);

      private:
	Picos release_time();
	void release();

	const Picos longest;
	const double stall_share;
	Random &random;
	std::deque<PacketPtr> held;
	Picos stall_from = 0, held_until = 0;
};
