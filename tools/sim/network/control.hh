// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a NIC asks of a QP's congestion control. */
#pragma once

#include <cmath>

#include "../command/options.hh"
#include "packet.hh"

/* Sequence numbers count packets. */
struct Feedback {
	Picos rtt;
	u64 ack_seq;
	u64 snd_nxt;
	u64 packets; /* newly acknowledged */
	u32 marks;
	bool app_limited; /* no packet is waiting */
	const Telemetry *telemetry; /* for HPCC */
};

class Control
{
      public:
	virtual ~Control() = default;

	virtual void acknowledged(const Feedback &ack) = 0;

	/* A NAK or a timeout has sent the QP back to @seq. */
	virtual void lost(u64 /* seq */)
	{
	}

	virtual void sent(u32 /* bytes */)
	{
	}

	double rate_bps = 0;
	double window_bytes = INFINITY;
};

/* What every control is told of the network. */
struct Surroundings {
	const struct options &options;
	const struct powercc_params &params;
	Picos longest_rtt;
	Picos base_rtt; /* of the QP's own path */
};

/* The baselines' lowest rate, as a share of the line's: 100 Mbit/s of 25 Gbit/s. */
constexpr double MIN_RATE_SHARE = 0.004;

/* Ends when a packet that was sent after its start is acknowledged. */
class Round
{
      public:
	bool ends_with(const Feedback &ack)
	{
		if (ack.ack_seq <= end)
			return false;
		end = ack.snd_nxt;
		return true;
	}

      private:
	u64 end = 0;
};

std::unique_ptr<Control> create_published(const Surroundings &surroundings);
std::unique_ptr<Control> create_hpcc(const Surroundings &surroundings);
std::unique_ptr<Control> create_dcqcn(const Surroundings &surroundings);
std::unique_ptr<Control> create_timely(const Surroundings &surroundings);
std::unique_ptr<Control> create_dctcp(const Surroundings &surroundings);
std::unique_ptr<Control> create_swift(const Surroundings &surroundings);
std::unique_ptr<Control> create_nscc(const Surroundings &surroundings);
std::unique_ptr<Control> create_none(const Surroundings &surroundings);
