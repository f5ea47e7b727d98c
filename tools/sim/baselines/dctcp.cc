// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Alizadeh et al., "Data Center TCP", SIGCOMM 2010. A window with no pacing. As in HPCC's
 * evaluation it starts at the longest path's worth, with no slow start.
 */
#include <algorithm>

#include "../network/control.hh"

namespace
{
constexpr double G = 1.0 / 16;

class Dctcp : public Control
{
      public:
	explicit Dctcp(const Surroundings &surroundings)
	{
		rate_bps = host_bps(surroundings.options);
		window_bytes = bytes_in(surroundings.longest_rtt, rate_bps);
	}

	void acknowledged(const Feedback &ack) override
	{
		packets += static_cast<double>(ack.packets);
		marks += ack.marks;
		if (round.ends_with(ack)) {
			alpha += G * (std::min(marks / packets, 1.0) - alpha);
			/* The window grows only while it is what holds the flow back. */
			if (marks == 0 && packets * PAYLOAD_BYTES >= window_bytes / 2)
				window_bytes += PAYLOAD_BYTES;
			packets = marks = 0;
		}
		if (ack.marks && ack.ack_seq > cut_until) {
			cut(alpha / 2);
			cut_until = ack.snd_nxt;
		}
	}

	void lost(u64 /* seq */) override
	{
		cut(0.5);
	}

      private:
	void cut(double share)
	{
		window_bytes = std::max<double>(window_bytes * (1 - share), PAYLOAD_BYTES);
	}

	double alpha = 1;
	double packets = 0, marks = 0; /* in this round */
	u64 cut_until = 0;
	Round round;
};
} // namespace

std::unique_ptr<Control> create_dctcp(const Surroundings &surroundings)
{
	return std::make_unique<Dctcp>(surroundings);
}
