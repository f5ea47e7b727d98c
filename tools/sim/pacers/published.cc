// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* "original" and "evolved" as their authors ran them: in a NIC that hands the law every ACK. */
#include "../network/control.hh"

extern "C" {
#include <law/law.h>
}

namespace
{
class Published : public Control
{
      public:
	explicit Published(const Surroundings &surroundings) : params(surroundings.params)
	{
		powercc_law_init(&law, &params);
		read_law();
	}

	void acknowledged(const Feedback &feedback) override
	{
		powercc_ack ack = {};

		/* As in the module, a packet sent before a go-back-N gives no sample. */
		if (now() - feedback.rtt < rewound)
			return;

		ack.rtt_ns = feedback.rtt / NS;
		ack.ack_seq = feedback.ack_seq;
		ack.snd_nxt = feedback.snd_nxt;
		ack.ecn = feedback.marks;
		run_law(ack);
	}

	void lost(u64 seq) override
	{
		powercc_ack nak = {};

		rewound = now();
		nak.ack_seq = nak.snd_nxt = seq;
		run_law(nak);
	}

      private:
	void run_law(powercc_ack ack)
	{
		ack.now_ns = now() / NS;
		powercc_law_ack(&law, &params, ack);
		read_law();
	}

	void read_law()
	{
		rate_bps = static_cast<double>(law.rate_bps);
		window_bytes = static_cast<double>(powercc_law_window_bytes(&law, &params));
	}

	const powercc_params &params;
	powercc_law law = {};
	Picos rewound = 0;
};
} // namespace

std::unique_ptr<Control> create_published(const Surroundings &surroundings)
{
	return std::make_unique<Published>(surroundings);
}
