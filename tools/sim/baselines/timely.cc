// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Mittal et al., "TIMELY: RTT-based Congestion Control for the Datacenter", SIGCOMM 2015. */
#include <algorithm>

#include "../network/control.hh"

namespace
{
constexpr Picos T_LOW = 50 * US, T_HIGH = 500 * US, MIN_RTT = 20 * US;
constexpr double ALPHA = 0.875, BETA = 0.8;

/* The paper's 10 Mbit/s of 10 Gbit/s; five times that after five falling gradients. */
constexpr double STEP_SHARE = 0.001;
constexpr int HYPER_STEPS = 5;

class Timely : public Control
{
      public:
	explicit Timely(const Surroundings &surroundings) : line_bps(host_bps(surroundings.options))
	{
		rate_bps = line_bps;
	}

	/* A round's end stands for the paper's completion event. */
	void acknowledged(const Feedback &ack) override
	{
		if (!round.ends_with(ack))
			return;
		if (last_rtt)
			rate_bps =
				std::clamp(next_rate(ack.rtt), MIN_RATE_SHARE * line_bps, line_bps);
		last_rtt = ack.rtt;
	}

      private:
	double next_rate(Picos rtt)
	{
		double step_bps = STEP_SHARE * line_bps;

		gradient += ALPHA * (ratio(rtt - last_rtt, MIN_RTT) - gradient);
		falls = gradient <= 0 ? falls + 1 : 0;
		if (rtt < T_LOW)
			return rate_bps + step_bps;
		if (rtt > T_HIGH)
			return rate_bps * (1 - BETA * (1 - ratio(T_HIGH, rtt)));
		if (falls)
			return rate_bps + (falls >= HYPER_STEPS ? HYPER_STEPS : 1) * step_bps;
		return rate_bps * (1 - BETA * gradient);
	}

	const double line_bps;
	Picos last_rtt = 0;
	double gradient = 0;
	int falls = 0;
	Round round;
};
} // namespace

std::unique_ptr<Control> create_timely(const Surroundings &surroundings)
{
	return std::make_unique<Timely>(surroundings);
}
