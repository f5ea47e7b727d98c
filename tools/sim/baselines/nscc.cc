// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Ultra Ethernet's Network Signal-based Congestion Control, with the rules and the constants of
 * the consortium's simulator, htsim. A QP keeps to one path here, and no packet is trimmed.
 */
#include <algorithm>

#include "../network/control.hh"

namespace
{
/* The steps are for this network, and grow with the bandwidth-delay product. */
constexpr Picos REFERENCE_RTT = 12 * US;
constexpr double REFERENCE_BPS = 100e9;
constexpr double PROPORTIONAL_PACKETS = 4, FAIR_PACKETS = 5, ETA_PACKETS = 0.15, FAST_GAIN = 0.25;

/* The lower of its two usual targets, as a share of the longest RTT. */
constexpr double TARGET_SHARE = 0.75;
constexpr double MAX_WINDOW_BDPS = 1.5, GAMMA = 0.8, MAX_DECREASE = 0.5, DELAY_GAIN = 0.0125;
constexpr Picos NO_QUEUE = 1 * US;
constexpr double ADJUST_BYTES = 8 * PAYLOAD_BYTES;

/* Quick adapt needs a loss or this many targets of delay, and under this share of the window. */
constexpr Picos QUICK_TARGETS = 4;
constexpr double QUICK_SHARE = 1.0 / 8;

class Nscc : public Control
{
      public:
	explicit Nscc(const Surroundings &surroundings)
	    : base_rtt(surroundings.base_rtt), longest_rtt(surroundings.longest_rtt),
	      target(static_cast<Picos>(TARGET_SHARE * static_cast<double>(longest_rtt))),
	      scale(bytes_in(longest_rtt, host_bps(surroundings.options)) /
		    bytes_in(REFERENCE_RTT, REFERENCE_BPS)),
	      max_bytes(std::max<double>(MAX_WINDOW_BDPS *
						 bytes_in(base_rtt, host_bps(surroundings.options)),
					 PAYLOAD_BYTES))
	{
		rate_bps = host_bps(surroundings.options);
		window_bytes = max_bytes;
	}

	void acknowledged(const Feedback &ack) override
	{
		Picos delay = std::max<Picos>(ack.rtt - base_rtt, 0);
		auto bytes = static_cast<double>(ack.packets * PAYLOAD_BYTES);

		/* Delay with no mark is taken to be a queue that has gone. */
		mean_delay +=
			DELAY_GAIN *
			(static_cast<double>(!ack.marks && delay > target ? base_rtt / 4 : delay) -
			 mean_delay);
		period_bytes += bytes;
		unadjusted_bytes += bytes;
		overloaded |= delay > QUICK_TARGETS * target && now() > period_end;
		if ((ack.marks && ack.ack_seq <= ignores_until) || adapt_quickly(ack.snd_nxt)) {
			credit = unadjusted_bytes = 0;
			return;
		}

		if (!ack.marks)
			increase(bytes, delay);
		else if (delay >= target)
			decrease();
		if (unadjusted_bytes > ADJUST_BYTES || now() - adjusted > longest_rtt)
			adjust();
	}

	void lost(u64 seq) override
	{
		overloaded = true;
		if (!adapt_quickly(seq))
			set_window(window_bytes - PAYLOAD_BYTES);
	}

      private:
	/* In a large incast, the window becomes what was delivered in the last period. */
	bool adapt_quickly(u64 snd_nxt)
	{
		if (now() <= period_end)
			return false;

		bool adapts = period_end && overloaded && period_bytes < QUICK_SHARE * max_bytes;

		if (adapts) {
			set_window(period_bytes);
			ignores_until = snd_nxt;
		}
		overloaded = false;
		period_bytes = 0;
		period_end = now() + base_rtt + target;
		return adapts;
	}

	void increase(double bytes, Picos delay)
	{
		calm_bytes = delay < NO_QUEUE ? calm_bytes + bytes : 0;
		if (calm_bytes > window_bytes)
			set_window(window_bytes + FAST_GAIN * scale * bytes);
		else if (delay < target)
			credit +=
				bytes * PROPORTIONAL_PACKETS * ratio(target - delay, REFERENCE_RTT);
		else
			credit += bytes * FAIR_PACKETS;
	}

	void decrease()
	{
		double excess = mean_delay - static_cast<double>(target);

		calm_bytes = 0;
		if (excess <= 0 || now() - decreased <= base_rtt)
			return;
		decreased = now();
		set_window(window_bytes *
			   (1 - std::min(GAMMA * excess / mean_delay, MAX_DECREASE)));
	}

	void adjust()
	{
		double packets = credit / window_bytes;

		if (now() - adjusted >= longest_rtt) {
			packets += ETA_PACKETS;
			adjusted = now();
		}
		set_window(window_bytes + scale * packets * PAYLOAD_BYTES);
		credit = unadjusted_bytes = 0;
	}

	void set_window(double bytes)
	{
		window_bytes = std::clamp<double>(bytes, PAYLOAD_BYTES, max_bytes);
	}

	const Picos base_rtt, longest_rtt, target;
	const double scale, max_bytes;
	double mean_delay = 0;
	double credit = 0; /* packets of increase, times the bytes that earned them */
	double unadjusted_bytes = 0, calm_bytes = 0, period_bytes = 0;
	Picos adjusted = 0, decreased = 0, period_end = 0;
	u64 ignores_until = 0;
	bool overloaded = false;
};
} // namespace

std::unique_ptr<Control> create_nscc(const Surroundings &surroundings)
{
	return std::make_unique<Nscc>(surroundings);
}
