// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "../network/nic.hh"

/*
 * A loss-based flow such as TCP's: CUBIC where it acts like Reno. Its receiver acknowledges every
 * packet selectively, so a lost packet costs it only its window.
 */
class Competitor : public Connection
{
      public:
	Competitor(Nic &nic, unsigned int from, unsigned int to, Picos start, Picos stop,
		   Picos timeout);

	bool take_data(Packet &packet) override;
	void take_response(const Packet &response) override;

	u64 wire_bytes = 0; /* that have arrived */

      private:
	void send();
	void cut();
	void check_timeout();

	Nic &nic;
	const unsigned int from, to;
	const Picos stop, timeout;
	double window_packets;
	u64 sent = 0, answered = 0;
	u64 cut_seq = 0; /* a loss before this belongs to the last cut */
	Picos heard = 0;
};
