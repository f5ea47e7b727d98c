// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Zhu et al., "Congestion Control for Large-Scale RDMA Deployments", SIGCOMM 2015, section 3. */
#include <algorithm>

#include "../network/control.hh"

namespace
{
/* A NIC keeps alpha in ten bits. */
constexpr double ALPHA_MIN = 1.0 / 1024;

struct Setting {
	double g;
	Picos alpha_period; /* without a CNP, alpha decays once in each */
	Picos cut_period; /* the least time between two cuts */
	Picos timer; /* this and the byte counter each raise the rate */
	u64 counter_bytes;
	int fast_recovery_steps;
	double step_bps, hyper_step_bps, min_bps;
	/* Otherwise only the first cut after the timer has fired lowers the target rate. */
	bool clamps_target;
};

Setting setting_for(dcqcn_id id, double line_bps)
{
	/* R_AI is the paper's 40 Mbit/s of 40 Gbit/s. It gives no R_HAI; this is ten times that. */
	Setting paper = { 1.0 / 256,
			  55 * US,
			  50 * US,
			  55 * US,
			  10000000,
			  5,
			  line_bps / 1000,
			  line_bps / 100,
			  MIN_RATE_SHARE * line_bps,
			  true };
	/* The defaults of ConnectX-4 and later. Their byte counter counts units of 64 bytes. */
	Setting nvidia = { 5.0 / 1024, 1 * US, 4 * US, 300 * US, 32767ULL * 64,
			   1,	       5e6,    50e6,   1e6,	 false };
	/* Those, with steps that grow with the line rate from 25 Gbit/s, as in HPCC's evaluation. */
	Setting scaled = nvidia;

	scaled.step_bps *= line_bps / 25e9;
	scaled.hyper_step_bps *= line_bps / 25e9;
	scaled.min_bps = paper.min_bps;
	if (id == DCQCN_PAPER)
		return paper;
	if (id == DCQCN_NVIDIA)
		return nvidia;
	/* The switches mark earlier for this one, so it has to recover sooner. */
	if (id == DCQCN_SHALLOW)
		scaled.timer = paper.timer;
	return scaled;
}

class Dcqcn : public Control
{
      public:
	explicit Dcqcn(const Surroundings &surroundings)
	    : line_bps(host_bps(surroundings.options)),
	      setting(setting_for(surroundings.options.dcqcn, line_bps)), target_bps(line_bps)
	{
		rate_bps = line_bps;
	}

	/* An echoed mark stands for a CNP, of which the receiver sends one an interval. */
	void acknowledged(const Feedback &ack) override
	{
		run_timer();
		if (!ack.marks || (cut_at != NEVER && now() - cut_at < setting.cut_period))
			return;

		for (; cut_at <= now() - setting.alpha_period && alpha > ALPHA_MIN;
		     cut_at += setting.alpha_period)
			alpha *= 1 - setting.g;
		if (setting.clamps_target || timer_steps)
			target_bps = rate_bps;
		rate_bps = std::max(rate_bps * (1 - alpha / 2), setting.min_bps);
		alpha = (1 - setting.g) * alpha + setting.g;
		timer_steps = byte_steps = 0;
		counted_bytes = 0;
		cut_at = now();
		timer_due = now() + setting.timer;
	}

	void sent(u32 bytes) override
	{
		run_timer();
		counted_bytes += bytes;
		if (counted_bytes >= setting.counter_bytes) {
			counted_bytes = 0;
			byte_steps++;
			increase();
		}
	}

      private:
	void run_timer()
	{
		for (; timer_due <= now(); timer_due += setting.timer) {
			timer_steps++;
			increase();
		}
	}

	void increase()
	{
		auto [fewer, more] = std::minmax(timer_steps, byte_steps);

		if (fewer > setting.fast_recovery_steps)
			target_bps +=
				(fewer - setting.fast_recovery_steps) * setting.hyper_step_bps;
		else if (more > setting.fast_recovery_steps)
			target_bps += setting.step_bps;
		target_bps = std::min(target_bps, line_bps);
		rate_bps = (rate_bps + target_bps) / 2;
	}

	const double line_bps;
	const Setting setting;
	double target_bps;
	double alpha = 1;
	int timer_steps = 0, byte_steps = 0;
	u64 counted_bytes = 0;
	Picos cut_at = NEVER, timer_due = NEVER;
};
} // namespace

std::unique_ptr<Control> create_dcqcn(const Surroundings &surroundings)
{
	return std::make_unique<Dcqcn>(surroundings);
}
