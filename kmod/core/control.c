// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What operators see of a running law: statistics, tracing and recording. */
#include <linux/ktime.h>

#include "flow.h"
#include "frontend.h"
#include "trace.h"

void powercc_control_init(struct powercc_control *control, spinlock_t *lock,
			  const struct powercc_law *law, const struct powercc_params *params)
{
	*control = (struct powercc_control){ .lock = lock, .law = law, .params = params };
}

/* A recording goes on for as long as anyone listens, so a killed listener leaves no cost. */
static void record(struct powercc_control *control, enum powercc_event event,
		   const struct powercc_ack *ack)
{
	struct powercc_flow *flow;
	struct hlist_node *next;

	hlist_for_each_entry_safe(flow, next, &control->recorded, recorded) {
		flow->samples++;
		if (!powercc_events->sample(flow, event, ack))
			hlist_del_init(&flow->recorded);
	}
}

/* The law's state or settings have changed, and no ACK or loss was the cause. */
void powercc_control_note_state(struct powercc_control *control, struct powercc_progress progress)
{
	struct powercc_ack ack = {};

	if (hlist_empty(&control->recorded))
		return;

	ack.now_ns = powercc_control_event_ns(control, ktime_get_ns());
	ack.ack_seq = progress.ack_seq;
	ack.snd_nxt = progress.snd_nxt;
	ack.qps = progress.sharing_flows;
	record(control, POWERCC_EVENT_STATE, &ack);
}

void powercc_flow_note_state(struct powercc_flow *flow)
{
	powercc_control_note_state(flow->control, powercc_flow_progress(flow));
}

/* Starts a recording with the law's state, or gives a running one that state again. */
void powercc_flow_record(struct powercc_flow *flow)
{
	struct powercc_control *control = flow->control;

	spin_lock(control->lock);
	if (hlist_unhashed(&flow->recorded) && !flow->removed)
		hlist_add_head(&flow->recorded, &control->recorded);
	powercc_flow_note_state(flow);
	spin_unlock(control->lock);
}

/* Returns whether the flow was being recorded. */
static bool leave_recorded(struct powercc_flow *flow)
{
	bool recorded;

	spin_lock(flow->control->lock);
	recorded = !hlist_unhashed(&flow->recorded);
	hlist_del_init(&flow->recorded);
	spin_unlock(flow->control->lock);
	return recorded;
}

void powercc_flow_stop_recording(struct powercc_flow *flow)
{
	leave_recorded(flow);
}

/* A recording follows the flow. The caller then notes the new law's state. */
void powercc_flow_set_control(struct powercc_flow *flow, struct powercc_control *control)
{
	bool recorded = leave_recorded(flow);

	spin_lock(control->lock);
	flow->control = control;
	if (recorded)
		hlist_add_head(&flow->recorded, &control->recorded);
	spin_unlock(control->lock);
}

/* Called after the law has run on @ack, which has an RTT. @new_rate is what the law returned. */
void powercc_flow_note_sample(struct powercc_flow *flow, struct powercc_control *control,
			      const struct powercc_ack *ack, bool new_rate)
{
	if (new_rate && control == flow->control)
		trace_powercc_rate(flow, false, ack->ecn);
	powercc_histogram_add(&flow->stats.rtts, ack->rtt_ns);
	powercc_traffic_add_rtt(flow->dev->traffic, ack->rtt_ns);
	record(control, POWERCC_EVENT_ACK, ack);
}

/* The law has just been told of a loss. */
void powercc_flow_note_loss(struct powercc_flow *flow, struct powercc_control *control,
			    enum powercc_event event, const struct powercc_ack *ack)
{
	if (control == flow->control)
		trace_powercc_rate(flow, true, false);
	record(control, event, ack);
}
