// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Kumar et al., "Swift: Delay is Simple and Effective for Congestion Control in the Datacenter",
 * SIGCOMM 2020, algorithm 1. Hosts take no time here, so there is only the fabric's window.
 */
#include <algorithm>

#include "../network/control.hh"

namespace
{
constexpr double AI_PACKETS = 1, BETA = 0.8, MAX_MDF = 0.5, MIN_PACKETS = 0.001;

/* Flow scaling adds all of its range at the first window, and nothing at the second. */
constexpr double SCALING_MIN_PACKETS = 0.1, SCALING_MAX_PACKETS = 100;

/*
 * The target is the path's own RTT, which stands for the paper's scaling by hops, and these shares
 * of the longest RTT. Falcon's 25 and 100 us would keep a longer queue on this network.
 */
constexpr double QUEUE_SHARE = 0.25, SCALING_RANGE_SHARE = 1;

class Swift : public Control
{
      public:
	explicit Swift(const Surroundings &surroundings)
	    : line_bps(host_bps(surroundings.options)), base_rtt(surroundings.base_rtt),
	      longest_rtt(surroundings.longest_rtt), rtt(base_rtt),
	      max_packets(std::max(bytes_in(base_rtt + longest_rtt, line_bps) / PAYLOAD_BYTES, 1.0))
	{
		set_window(bytes_in(base_rtt, line_bps) / PAYLOAD_BYTES);
	}

	void acknowledged(const Feedback &ack) override
	{
		Picos target = target_rtt();

		rtt = ack.rtt;
		if (rtt < target)
			set_window(packets + AI_PACKETS * static_cast<double>(ack.packets) /
						     std::max(packets, 1.0));
		else
			decrease(std::min(BETA * ratio(rtt - target, rtt), MAX_MDF));
	}

	void lost(u64 /* seq */) override
	{
		decrease(MAX_MDF);
	}

      private:
	Picos target_rtt() const
	{
		double lowest = 1 / sqrt(SCALING_MAX_PACKETS),
		       highest = 1 / sqrt(SCALING_MIN_PACKETS);
		double scaling =
			std::clamp((1 / sqrt(packets) - lowest) / (highest - lowest), 0.0, 1.0);

		return base_rtt + static_cast<Picos>(static_cast<double>(longest_rtt) *
						     (QUEUE_SHARE + SCALING_RANGE_SHARE * scaling));
	}

	void decrease(double share)
	{
		if (now() - decreased < rtt)
			return;
		decreased = now();
		set_window(packets * (1 - share));
	}

	/* A window of less than a packet is paced. */
	void set_window(double wanted)
	{
		packets = std::clamp(wanted, MIN_PACKETS, max_packets);
		window_bytes = packets * PAYLOAD_BYTES;
		rate_bps = packets < 1 ? packets * PACKET_BYTES / bytes_in(rtt, 1) : line_bps;
	}

	const double line_bps;
	const Picos base_rtt, longest_rtt;
	Picos rtt;
	const double max_packets;
	double packets = 0;
	Picos decreased = 0;
};
} // namespace

std::unique_ptr<Control> create_swift(const Surroundings &surroundings)
{
	return std::make_unique<Swift>(surroundings);
}
