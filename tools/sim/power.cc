// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The three profiles of the module. */
#include "control.hh"

extern "C" {
#include "law.h"
}

namespace
{
class Power : public Control
{
      public:
	explicit Power(const Surroundings &surroundings)
	    : law(law_new(&surroundings.options, surroundings.control,
			  surroundings.longest_rtt / NS),
		  free)
	{
		obey();
	}

	void acknowledged(const Feedback &feedback) override
	{
		powercc_ack ack = {};

		/* As in the module, a packet from before the rewind is no sample. */
		if (now() - feedback.rtt < rewound)
			return;

		ack.now_ns = now() / NS;
		ack.rtt_ns = feedback.rtt / NS;
		ack.ack_seq = feedback.ack_seq;
		ack.snd_nxt = feedback.snd_nxt;
		if (feedback.packets > 1)
			ack.step_ns =
				send_time(static_cast<double>(feedback.packets * PACKET_BYTES),
					  rate_bps) /
				NS;
		ack.ecn = feedback.marks;
		law_ack(law.get(), &ack);
		obey();
	}

	void lost(u64 seq) override
	{
		rewound = now();
		law_loss(law.get(), seq, now() / NS);
		obey();
	}

	void sent(u32 bytes, u64 inflight_bytes) override
	{
		pause = picos(law_pause_ns(law.get(), inflight_bytes, bytes));
	}

      private:
	void obey()
	{
		pause = 0;
		rate_bps = static_cast<double>(law_rate_bps(law.get()));
		window_bytes = static_cast<double>(law_window_bytes(law.get()));
	}

	const std::unique_ptr<struct law, void (*)(void *)> law;
	Picos rewound = 0;
};
} // namespace

std::unique_ptr<Control> create_power(const Surroundings &surroundings)
{
	return std::make_unique<Power>(surroundings);
}
