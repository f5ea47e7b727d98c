/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_CONTROL_H
#define POWERCC_CONTROL_H

#include <linux/list.h>
#include <linux/spinlock.h>

#include <law/law.h>

struct powercc_flow;
struct powercc_progress;

/**
 * struct powercc_control - a running law, which one or more flows obey
 * @lock: Guards all of this, and the back end's transport state around the law. Nests inside a
 *	flow's lock. No packet is sent under it. Several controls may have the same. Constant.
 * @law: In that transport state. Constant.
 * @params: The law's settings. Constant.
 * @event_ns: The time of the last event that the law saw. It never goes back.
 * @recorded: The flows that an operator records. Each gets all of the law's events.
 *
 * The back end embeds and owns it, and keeps it for a grace period after its last flow has left.
 */
struct powercc_control {
	spinlock_t *lock;
	const struct powercc_law *law;
	const struct powercc_params *params;
	u64 event_ns;
	struct hlist_head recorded;
};

/* One flow's part of what its law allows. */
struct powercc_share {
	u64 rate_bps;
	u64 committed_bps;
	u64 window_bytes;
};

void powercc_control_init(struct powercc_control *control, spinlock_t *lock,
			  const struct powercc_law *law, const struct powercc_params *params);

/* These need the flow's lock. */
void powercc_flow_set_control(struct powercc_flow *flow, struct powercc_control *control);
void powercc_flow_record(struct powercc_flow *flow);
void powercc_flow_stop_recording(struct powercc_flow *flow);

/* These need the lock of its control too. @control is that one, or another with the same lock. */
struct powercc_share powercc_flow_share(const struct powercc_flow *flow);
void powercc_flow_note_sample(struct powercc_flow *flow, struct powercc_control *control,
			      const struct powercc_ack *ack, bool new_rate);
void powercc_flow_note_loss(struct powercc_flow *flow, struct powercc_control *control,
			    enum powercc_event event, const struct powercc_ack *ack);
void powercc_flow_note_state(struct powercc_flow *flow);
void powercc_control_note_state(struct powercc_control *control, struct powercc_progress progress);

/* Keeps time monotonic: responses are timestamped before the lock is taken. */
static inline u64 powercc_control_event_ns(struct powercc_control *control, u64 time_ns)
{
	control->event_ns = max(control->event_ns, time_ns);
	return control->event_ns;
}

#endif
