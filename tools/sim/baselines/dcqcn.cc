// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Zhu et al., "Congestion Control for Large-Scale RDMA Deployments", SIGCOMM 2015, section 3. */
#include <algorithm>

#include "../control.hh"

namespace
{
constexpr double G = 1.0 / 256;
constexpr Picos CNP_INTERVAL = 50 * US;
constexpr Picos TIMER = 55 * US; /* both alpha's and the rate's */
constexpr u64 BYTE_COUNTER = 10000000;
constexpr int FAST_RECOVERY_STEPS = 5;

/* R_AI is the paper's 40 Mbit/s of 40 Gbit/s. It gives no R_HAI; this is ten times that. */
constexpr double STEP_SHARE = 0.001, HYPER_STEP_SHARE = 0.01;

class Dcqcn : public Control
{
      public:
	explicit Dcqcn(const Surroundings &surroundings)
	    : line_bps(host_bps(surroundings.options)), target_bps(line_bps)
	{
		rate_bps = line_bps;
	}

	/* An echoed mark stands for a CNP, of which the receiver sends one an interval. */
	void acknowledged(const Feedback &ack) override
	{
		run_timer();
		if (!ack.marks || now() < next_cnp)
			return;

		target_bps = rate_bps;
		rate_bps = std::max(rate_bps * (1 - alpha / 2), MIN_RATE_SHARE * line_bps);
		alpha = (1 - G) * alpha + G;
		timer_steps = byte_steps = 0;
		counted_bytes = 0;
		next_cnp = now() + CNP_INTERVAL;
		timer_due = now() + TIMER;
	}

	void sent(u32 bytes) override
	{
		run_timer();
		counted_bytes += bytes;
		if (counted_bytes >= BYTE_COUNTER) {
			counted_bytes = 0;
			byte_steps++;
			increase();
		}
	}

      private:
	void run_timer()
	{
		for (; timer_due <= now(); timer_due += TIMER) {
			alpha *= 1 - G;
			timer_steps++;
			increase();
		}
	}

	void increase()
	{
		auto [fewer, more] = std::minmax(timer_steps, byte_steps);

		if (fewer > FAST_RECOVERY_STEPS)
			target_bps += (fewer - FAST_RECOVERY_STEPS) * HYPER_STEP_SHARE * line_bps;
		else if (more > FAST_RECOVERY_STEPS)
			target_bps += STEP_SHARE * line_bps;
		target_bps = std::min(target_bps, line_bps);
		rate_bps = (rate_bps + target_bps) / 2;
	}

	const double line_bps;
	double target_bps;
	double alpha = 1;
	int timer_steps = 0, byte_steps = 0;
	u64 counted_bytes = 0;
	Picos next_cnp = 0, timer_due = NEVER;
};
} // namespace

std::unique_ptr<Control> create_dcqcn(const Surroundings &surroundings)
{
	return std::make_unique<Dcqcn>(surroundings);
}
