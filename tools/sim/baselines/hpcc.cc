// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Li et al., "HPCC: High Precision Congestion Control", SIGCOMM 2019, algorithm 1. */
#include <algorithm>

#include "../network/control.hh"

namespace
{
constexpr double ETA = 0.95;
constexpr int MAX_STAGE = 5;

class Hpcc : public Control
{
      public:
	explicit Hpcc(const Surroundings &surroundings)
	    : line_bps(host_bps(surroundings.options)),
	      step_bps(static_cast<double>(surroundings.options.hpcc_step_bps)),
	      min_bps(static_cast<double>(surroundings.options.hpcc_min_rate_bps)),
	      rtt(surroundings.longest_rtt), reference_bps(line_bps)
	{
		set_rate(line_bps);
	}

	void acknowledged(const Feedback &ack) override
	{
		bool ends_round = round.ends_with(ack);

		if (measure_inflight(*ack.telemetry))
			update_rate(ends_round);
		last = *ack.telemetry;
	}

      private:
	/* Follows the path's busiest link. It takes two reports from the same path. */
	bool measure_inflight(const Telemetry &path)
	{
		double highest = 0;
		Picos tau = 0;

		if (path.count != last.count)
			return false;
		for (unsigned int i = 0; i < path.count; i++) {
			const Telemetry::Hop &hop = path.hops[i], &before = last.hops[i];
			Picos elapsed = hop.time - before.time;
			double load = static_cast<double>(hop.sent_bytes - before.sent_bytes) /
				      bytes_in(elapsed, hop.bps);
			double queue =
				static_cast<double>(std::min(hop.queue_bytes, before.queue_bytes)) /
				bytes_in(rtt, hop.bps);

			/* No link sends faster than its rate, so the counters are of two links. */
			if (elapsed <= 0 || load > 2)
				return false;
			if (queue + load > highest) {
				highest = queue + load;
				tau = std::min(elapsed, rtt);
			}
		}
		inflight += (highest - inflight) * ratio(tau, rtt);
		return true;
	}

	void update_rate(bool ends_round)
	{
		bool multiplies = inflight >= ETA || stage >= MAX_STAGE;

		set_rate(reference_bps * (multiplies ? ETA / inflight : 1) + step_bps);
		if (ends_round) {
			reference_bps = rate_bps;
			stage = multiplies ? 0 : stage + 1;
		}
	}

	void set_rate(double bps)
	{
		rate_bps = std::clamp(bps, min_bps, line_bps);
		window_bytes = bytes_in(rtt, rate_bps);
	}

	const double line_bps, step_bps, min_bps;
	const Picos rtt;
	double reference_bps;
	double inflight = 1;
	int stage = 0;
	Telemetry last = {};
	Round round;
};
} // namespace

std::unique_ptr<Control> create_hpcc(const Surroundings &surroundings)
{
	return std::make_unique<Hpcc>(surroundings);
}
