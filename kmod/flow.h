/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_FLOW_H
#define POWERCC_FLOW_H

#include <linux/hrtimer.h>
#include <linux/spinlock.h>

#include "pacer.h"
#include "stats.h"

enum powercc_flow_state {
	POWERCC_FLOW_PACING,
	POWERCC_FLOW_DROPPING, /* until the sender rewinds, as it is bound to */
	POWERCC_FLOW_PASSING, /* unpaced, until the sender rewinds or the peer makes progress */
	POWERCC_FLOW_CLOSED,
};

enum powercc_response_kind {
	POWERCC_RESPONSE_ACK, /* the PSN and all before it have arrived */
	POWERCC_RESPONSE_DATA, /* the same, and it carries a part of a READ */
	POWERCC_RESPONSE_NAK, /* the PSN is missing */
	POWERCC_RESPONSE_NOT_READY, /* the PSN was refused, and will be sent again */
};

struct powercc_response {
	enum powercc_response_kind kind;
	u32 psn;
	u64 time_ns;
	bool marked; /* it met congestion on its way */
};

struct powercc_transport {
	u64 timeout_ns; /* 0 if there is none */
	u32 mtu;
	bool retries;
};

enum powercc_verdict {
	POWERCC_TAKEN, /* the flow owns the packet now */
	POWERCC_PASSED, /* the caller is to send it at once */
	POWERCC_REFUSED, /* the flow is closed, or the QP has been connected anew */
};

/**
 * struct powercc_flow - the requests of one QP
 * @lock: Guards all of the flow. Packets are sent under it, which keeps them in order.
 * @state: What becomes of a new packet.
 * @drop_cause: The counter for those dropped.
 * @pacer: The held packets, the rate and the window.
 * @timer: Runs the pacer, and ends a silence.
 * @params: The device's settings with @choices laid over them.
 * @generation: Of the config that they came from.
 * @path_changes: That config's.
 * @qpn: The local QP's number, or 0 until it is known.
 * @timeout_ns: The sender's retransmit timeout, or 0 if it is unknown or there is none.
 * @never_retries: It is known to have no timeout, or no retries.
 * @heard_ns: When the present silence began.
 * @requests: How many the sender has handed over. May be read without the lock.
 * @next_seq: What the sender will hand over next, unless it rewinds.
 * @new_seq: The first packet that it has never handed over.
 * @may_skip: The last request was a READ, whose PSNs could not be counted without the MTU.
 * @rewound_to: Where the last rewind began, in its low bits.
 * @rewinds_in_row: How many in a row began there.
 * @nak_pending: The coming rewind answers a NAK, and is no new loss.
 * @not_ready: That NAK said that the receiver was not ready, which is not congestion.
 * @retrying: No ACK has come since the last loss. The sender then ignores NAKs.
 * @marked: Congestion has been reported, and the law has yet to hear of it.
 * @repaired_seq: Once all before this is acknowledged, the last loss has been made good.
 * @event_ns: The time of the last event that the law saw. It never goes back.
 * @stats: For operators.
 * @choices: The QP's own settings.
 * @chosen: An operator chose them for this QP, and not a rule.
 * @recording: Its events go out as samples.
 * @samples: How many have.
 * @index: Its place in the device's flows, which a later flow may get. Constant.
 * @id: No other flow of the device has had it. Constant.
 * @path: Constant.
 * @owner: Known with @qpn.
 *
 * The provider owns the flow. It calls under RCU, and frees a grace period after removing it.
 */
struct powercc_flow {
	spinlock_t lock; /* see above */
	enum powercc_flow_state state : 8;
	enum powercc_counter_id drop_cause : 8;
	u8 path_changes;
	u8 rewinds_in_row;
	bool never_retries;
	bool may_skip;
	bool nak_pending;
	bool not_ready;
	bool retrying;
	bool marked;
	bool chosen;
	bool recording;

	struct powercc_pacer pacer;
	struct hrtimer timer;
	struct powercc_params params;
	u32 generation;
	u32 qpn;
	u64 timeout_ns;
	u64 heard_ns;

	u64 next_seq;
	u64 new_seq;
	u64 repaired_seq;
	u64 event_ns;
	u32 rewound_to;
	u32 requests;

	struct powercc_stats stats;
	struct powercc_qp_choices choices;
	u32 samples;

	u32 index;
	u64 id;
	struct powercc_path path;
	struct powercc_owner owner;
};

/* flow_life.c */
int powercc_flow_add(struct powercc_flow *flow, struct powercc_device *dev,
		     const struct powercc_path *path, u32 psn, struct powercc_flow *predecessor);
bool powercc_flow_has_room(const struct powercc_device *dev);
void powercc_flow_pair(struct powercc_flow *flow, u32 qpn, const struct powercc_owner *owner);
void powercc_flow_remove(struct powercc_flow *flow);
void powercc_flow_configure(struct powercc_flow *flow);

/* flow_law.c */
void powercc_flow_mark(struct powercc_flow *flow);
void powercc_flow_note_sample(struct powercc_flow *flow, const struct powercc_ack *ack,
			      bool steered);
void powercc_flow_note_loss(struct powercc_flow *flow, enum powercc_event event, u64 seq,
			    u64 now_ns);

/* flow.c */
void powercc_flow_start(struct powercc_flow *flow, struct powercc_device *dev, u32 psn);
void powercc_flow_run(struct powercc_flow *flow, u64 now_ns);
void powercc_flow_set_transport(struct powercc_flow *flow,
				const struct powercc_transport *transport);
enum powercc_verdict powercc_flow_send(struct powercc_flow *flow, struct sk_buff *skb,
				       const struct powercc_request *request);
void powercc_flow_receive(struct powercc_flow *flow, const struct powercc_response *response);
void powercc_flow_notify(struct powercc_flow *flow);
bool powercc_flow_is_near(struct powercc_flow *flow, u32 psn);
void powercc_flow_abandon(struct powercc_flow *flow, u32 requests, bool sender_goes_on);
void powercc_flow_leave(struct powercc_flow *flow, const struct net_device *netdev);
void powercc_flow_close(struct powercc_flow *flow);

/* Takes the lock, and brings the flow in line with the device's present settings. Needs RCU. */
static inline void powercc_flow_lock(struct powercc_flow *flow) __acquires(&flow->lock)
{
	spin_lock_bh(&flow->lock);
	if (unlikely(flow->generation != powercc_device_config(flow->pacer.dev)->generation))
		powercc_flow_configure(flow);
}

static inline void powercc_flow_unlock(struct powercc_flow *flow) __releases(&flow->lock)
{
	spin_unlock_bh(&flow->lock);
}

/* Responses are stamped before they get the lock, and so may come a little out of order. */
static inline u64 powercc_flow_event_ns(struct powercc_flow *flow, u64 time_ns)
{
	flow->event_ns = max(flow->event_ns, time_ns);
	return flow->event_ns;
}

static inline bool powercc_flow_is_capped(const struct powercc_flow *flow)
{
	return flow->pacer.sender.law.rate_bps == flow->choices.values[POWERCC_QP_cap_bps];
}

static inline u32 powercc_flow_requests(const struct powercc_flow *flow)
{
	return READ_ONCE(flow->requests);
}

static inline bool powercc_flow_holds_packets(const struct powercc_flow *flow)
{
	return !skb_queue_empty_lockless(&flow->pacer.queue);
}

#endif
