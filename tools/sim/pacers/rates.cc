// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rates.hh"

extern "C" {
#include <transport/rounds.h>
}

class DrivenLaw : public Control
{
      public:
	/* A QP gets its first rate when it is connected, before it sends. */
	DrivenLaw(const Surroundings &surroundings, Driver &driver)
	    : params(surroundings.params), driver(driver)
	{
		powercc_rounds_init(&rounds, &params, surroundings.options.change_ns);
		rate_bps = wanted_bps();
	}

	void acknowledged(const Feedback &feedback) override
	{
		powercc_ack ack = {};

		marked |= feedback.marks > 0;
		ack.now_ns = now() / NS;
		ack.rtt_ns = feedback.rtt / NS;
		ack.ecn = marked;
		ack.app_limited = feedback.app_limited;
		if (powercc_rounds_ack(&rounds, &params, &ack))
			marked = false;
		update();
	}

	void lost(u64 /* seq */) override
	{
		powercc_rounds_loss(&rounds, &params, now() / NS);
		update();
	}

	/* Its turn has come. Returns whether the NIC has had to change the rate. */
	bool apply()
	{
		bool changes = rate_bps != wanted_bps();

		queued = false;
		rate_bps = wanted_bps();
		update();
		return changes;
	}

      private:
	double wanted_bps() const
	{
		return static_cast<double>(rounds.law.rate_bps);
	}

	void update()
	{
		if (rate_bps == wanted_bps()) {
			powercc_rounds_applied(&rounds, rounds.round, now() / NS);
		} else if (!queued) {
			queued = true;
			driver.enqueue(this);
		}
	}

	const powercc_params &params;
	Driver &driver;
	powercc_rounds rounds = {};
	bool marked = false;
	bool queued = false;
};

Driver::Driver(Port &uplink, Picos change_time) : uplink(uplink), change_time(change_time)
{
}

void Driver::enqueue(DrivenLaw *law)
{
	waiting.push_back(law);
	timer.fire_by(next_change);
}

void Driver::change_next()
{
	for (; !waiting.empty() && now() >= next_change; waiting.pop_front()) {
		if (waiting.front()->apply())
			next_change = now() + change_time;
	}
	if (!waiting.empty())
		timer.fire_by(next_change);
	uplink.kick();
}

std::unique_ptr<Control> create_rates(const Surroundings &surroundings, Driver &driver)
{
	return std::make_unique<DrivenLaw>(surroundings, driver);
}
