// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "../network/network.hh"
#include "nic_pacer.hh"

namespace
{
/* What the segmenter takes a packet to carry. With its headers, that is as long as one here. */
constexpr u32 MTU_BYTES = 1024;

/* The segments that the library lets a QP of the usual depth have in flight. */
constexpr u64 WRITE_SLOTS = 128;

/* The usual max_rd_atomic. */
constexpr u64 READ_SLOTS = 16;

u64 now_ns()
{
	return now() / NS;
}

class SegmentPacer : public NicPacer, public powercc_stream
{
      public:
	SegmentPacer(Qp &qp, Scheduler &shared, std::unique_ptr<Control> control)
	    : NicPacer(qp, std::move(control)), powercc_stream(), shared(shared)
	{
		posted = 0;
	}

	void update() override
	{
		while (!lanes[POWERCC_OUTBOUND].queue.next && is_ready() &&
		       (powercc_segmenter_offer(&shared.state, this, now_ns()) ||
			is_outside_law()) &&
		       next_bytes() == bytes_left())
			release();
		update_turn();
		shared.serve();
		NicPacer::update();
	}

	/* The library stamps a completion itself, so noise is an error in that time. */
	void completed() override
	{
		for (; !segments.empty() && is_complete(segments.front()); segments.pop_front()) {
			const Segment &segment = segments.front();
			u64 seen_ns = (now() + qp.network.noise()) / NS;

			powercc_segmenter_completed(&shared.state, this, &segment.paced, now_ns());
			if (segment.paced.timed)
				powercc_segmenter_sample(&shared.state, &segment.paced,
							 segment.bytes, seen_ns, seen_ns);
		}
	}

	void release()
	{
		u64 bytes = next_bytes();

		posted += bytes / MTU_BYTES;
		segments.push_back({ posted, bytes,
				     (is_outside_law() ? powercc_segmenter_sent_uncut :
							 powercc_segmenter_sent)(
					     &shared.state, this, bytes, now_ns()) });
		update_turn();
		NicPacer::update();
	}

      private:
	struct Segment {
		u64 end; /* the packet after its last */
		u64 bytes;
		powercc_segment paced;
	};

	bool ends_request(u64 seq) const override
	{
		return std::any_of(segments.begin(), segments.end(), [seq](const Segment &segment) {
			return segment.end == seq + 1;
		});
	}

	/* A flow that is stopped ends in the middle of a segment. */
	bool is_complete(const Segment &segment) const
	{
		return segment.end <= qp.done || qp.finished != NEVER;
	}

	u64 bytes_left() const
	{
		return qp.packets_left_of_message(posted) * MTU_BYTES;
	}

	u64 slots() const
	{
		return qp.network.options.reads ? READ_SLOTS : WRITE_SLOTS;
	}

	bool is_outside_law() const
	{
		return qp.network.options.uncut && qp.flow.bytes > POWERCC_WHOLE_BYTES_MAX;
	}

	u64 next_bytes() const
	{
		if (qp.network.options.uncut)
			return bytes_left();
		return powercc_segmenter_cut(&shared.state, this, bytes_left(), slots());
	}

	bool is_ready() const
	{
		return bytes_left() && segments.size() < slots() &&
		       (segments.empty() ||
			!powercc_segmenter_is_stuck(&shared.state, this, &segments.front().paced));
	}

	void update_turn()
	{
		powercc_segmenter_update(&shared.state, this, is_ready(), now_ns());
	}

	Scheduler &shared;
	std::deque<Segment> segments;
};
} // namespace

Scheduler::Scheduler(const powercc_params &params)
{
	powercc_segmenter_init(&state, POWERCC_OUTBOUND, &params, MTU_BYTES, false);
}

void Scheduler::serve()
{
	while (state.pacer.first && now_ns() >= powercc_pacer_due_ns(&state.pacer))
		static_cast<SegmentPacer *>(powercc_segmenter_turn(&state))->release();
	if (state.pacer.first)
		timer.fire_by(picos(powercc_pacer_due_ns(&state.pacer)));
}

std::unique_ptr<Pacer> create_segment_pacer(Qp &qp, Scheduler &scheduler,
					    std::unique_ptr<Control> control)
{
	return std::make_unique<SegmentPacer>(qp, scheduler, std::move(control));
}
