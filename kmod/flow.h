/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_FLOW_H
#define POWERCC_FLOW_H

#include <linux/hrtimer.h>
#include <linux/spinlock.h>

#include "pacer.h"

enum powercc_flow_state {
	POWERCC_FLOW_PACING,
	POWERCC_FLOW_DROPPING, /* until the sender rewinds, as it is bound to */
	POWERCC_FLOW_PASSING, /* unpaced, until the sender rewinds or the peer makes progress */
	POWERCC_FLOW_CLOSED,
};

enum powercc_response_kind {
	POWERCC_RESPONSE_ACK, /* the PSN and all before it have arrived */
	POWERCC_RESPONSE_NAK, /* the PSN is missing */
	POWERCC_RESPONSE_NOT_READY, /* the PSN was refused, and will be sent again */
};

struct powercc_response {
	enum powercc_response_kind kind;
	u32 psn;
	u64 time_ns;
};

/**
 * struct powercc_flow - the requests of one QP
 * @lock: Guards all of the flow. Packets are sent under it, which keeps them in order.
 * @state: What becomes of a new packet.
 * @drop_cause: The counter for those dropped.
 * @pacer: The held packets, the rate and the window.
 * @timer: Runs the pacer, and ends a silence.
 * @timer_ns: The time that it was last set for.
 * @profile: The profile that the law's state belongs to.
 * @qpn: The local QP's number, or 0 until it is known.
 * @timeout_ns: The sender's retransmit timeout, or 0 if it is unknown or there is none.
 * @heard_ns: When the present silence began.
 * @requests: How many the sender has handed over. May be read without the lock.
 * @next_seq: What the sender will hand over next, unless it rewinds.
 * @new_seq: The first packet that it has never handed over.
 * @may_skip: The last request may have used up more than one PSN.
 * @rewound_to: Where the last rewind began.
 * @rewinds: How many in a row began there.
 * @nak_pending: The coming rewind answers a NAK, and is no new loss.
 * @not_ready: That NAK said that the receiver was not ready, which is not congestion.
 * @retrying: No ACK has come since the last rewind. The sender then ignores NAKs.
 *
 * The provider owns the flow. It calls under RCU, and frees a grace period after closing.
 */
struct powercc_flow {
	spinlock_t lock; /* see above */
	enum powercc_flow_state state;
	enum powercc_counter_id drop_cause;
	struct powercc_pacer pacer;
	struct hrtimer timer;
	u64 timer_ns;
	u64 profile;

	u32 qpn;
	u64 timeout_ns;
	u64 heard_ns;

	u32 requests;
	u64 next_seq;
	u64 new_seq;
	bool may_skip;

	u64 rewound_to;
	u32 rewinds;
	bool nak_pending;
	bool not_ready;
	bool retrying;
};

void powercc_flow_init(struct powercc_flow *flow, struct powercc_device *dev, u32 psn);
void powercc_flow_pair(struct powercc_flow *flow, u32 qpn, u64 timeout_ns);
bool powercc_flow_send(struct powercc_flow *flow, struct sk_buff *skb,
		       const struct powercc_request *request);
void powercc_flow_receive(struct powercc_flow *flow, const struct powercc_response *response);
bool powercc_flow_is_near(struct powercc_flow *flow, u32 psn);
void powercc_flow_abandon(struct powercc_flow *flow, u32 requests, bool sender_goes_on);
void powercc_flow_close(struct powercc_flow *flow);

static inline u32 powercc_flow_requests(const struct powercc_flow *flow)
{
	return READ_ONCE(flow->requests);
}

static inline bool powercc_flow_holds_packets(const struct powercc_flow *flow)
{
	return !skb_queue_empty_lockless(&flow->pacer.queue);
}

#endif
