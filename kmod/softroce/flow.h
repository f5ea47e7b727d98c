/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_FLOW_H
#define SOFTROCE_FLOW_H

#include <linux/hrtimer.h>

#include "pacer.h"
#include "totals.h"

struct softroce_port;

enum softroce_flow_state {
	SOFTROCE_FLOW_PACING,
	SOFTROCE_FLOW_DROPPING, /* until the sender retransmits, as it is certain to */
	SOFTROCE_FLOW_PASSING, /* unpaced, until a retransmission or a new ACK */
	SOFTROCE_FLOW_CLOSED,
};

enum softroce_response_kind {
	SOFTROCE_RESPONSE_ACK, /* the PSN and all before it have arrived */
	SOFTROCE_RESPONSE_DATA, /* the same, and it carries a part of a READ */
	SOFTROCE_RESPONSE_NAK, /* the PSN is missing */
	SOFTROCE_RESPONSE_NOT_READY, /* the PSN was refused, and will be sent again */
};

struct softroce_response {
	enum softroce_response_kind kind;
	u32 psn;
	u64 time_ns;
	bool marked; /* it arrived with CE */
};

enum softroce_verdict {
	SOFTROCE_TAKEN, /* the flow owns the packet now */
	SOFTROCE_PASSED, /* the caller is to send it at once */
	SOFTROCE_REFUSED, /* the flow is closed, or the QP has reconnected */
};

/**
 * struct softroce_flow - a flow whose packets the module paces itself
 * @core: Its lock guards all that follows. Packets are sent under it, which keeps them in order.
 * @state: What becomes of a new packet.
 * @drop_cause: The counter for those dropped.
 * @rewinds_in_row: Retransmissions in a row that began at @rewound_to.
 * @may_skip: The last request was a READ, whose PSNs could not be counted without the MTU.
 * @nak_pending: The coming retransmission answers a NAK, and is no new loss.
 * @not_ready: That NAK said that the receiver was not ready, which is not congestion.
 * @retrying: No ACK has come since the last loss. The sender then ignores NAKs.
 * @pacer: The held packets.
 * @timer: Runs the pacer if no turn has come in time, and stops pacing if the peer stays silent.
 * @timeout_ns: The sender's retransmit timeout, or 0 if it is unknown or there is none.
 * @silent_since_ns: When the flow began to wait for the peer's next response.
 * @event_ns: When it last had a response or a timeout.
 * @next_seq: What the sender will hand over next, unless it goes back to retransmit.
 * @new_seq: The first packet that it has never handed over.
 * @gap_seq: The data of a READ that was cut had a gap before this, which may be open still, or 0.
 * @recovery_seq: Once all before this is acknowledged, loss recovery is over.
 * @refused_seq: The last packet that the receiver was not ready for. It then also reports that
 *	packet as missing, with a NAK that may arrive after the retransmission has left.
 * @rewound_to: The low bits of the number at which the last retransmission began.
 * @totals: Where the counting of its traffic stands.
 * @requests: How many the sender has handed over. May be read without the lock.
 *
 * Part of a softroce_qp.
 */
struct softroce_flow {
	struct powercc_flow core;

	enum softroce_flow_state state : 8;
	enum powercc_counter_id drop_cause : 8;
	u8 rewinds_in_row;
	bool may_skip;
	bool nak_pending;
	bool not_ready;
	bool retrying;

	struct softroce_pacer pacer;
	struct hrtimer timer;
	u64 timeout_ns;
	u64 silent_since_ns;
	u64 event_ns;

	u64 next_seq;
	u64 new_seq;
	u64 gap_seq;
	u64 recovery_seq;
	u64 refused_seq;
	struct softroce_totals totals;
	u32 rewound_to;
	u32 requests;
};

int softroce_flow_add(struct softroce_flow *flow, struct softroce_port *port,
		      const struct powercc_path *path, u32 psn, struct softroce_flow *predecessor);
void softroce_flow_set_transport(struct softroce_flow *flow,
				 const struct softroce_transport *transport);
void softroce_flow_confirm(struct softroce_flow *flow, u32 requests,
			   const struct softroce_transport *transport);
bool softroce_flow_awaits_lookup(struct softroce_flow *flow);
bool softroce_flow_is_needed(struct softroce_flow *flow);
bool softroce_flow_retire(struct softroce_flow *flow);
enum softroce_verdict softroce_flow_send(struct softroce_flow *flow, struct sk_buff *skb,
					 const struct softroce_request *request);
void softroce_flow_receive(struct softroce_flow *flow, const struct softroce_response *response);
void softroce_flow_notify(struct softroce_flow *flow);
bool softroce_flow_is_near(struct softroce_flow *flow, u32 psn);
void softroce_flow_abandon(struct softroce_flow *flow, u32 requests, bool sender_continues);
void softroce_flow_leave(struct softroce_flow *flow, const struct net_device *netdev);
void softroce_flow_close(struct softroce_flow *flow);
void softroce_flow_remove(struct softroce_flow *flow);
void softroce_flow_take_turn(struct powercc_sender *sender);

/* For struct powercc_backend_ops. */
void softroce_flow_configured(struct powercc_flow *core, bool restart);
void softroce_flow_run(struct powercc_flow *core);
struct powercc_progress softroce_flow_progress(const struct powercc_flow *core);

static inline u32 softroce_flow_requests(const struct softroce_flow *flow)
{
	return READ_ONCE(flow->requests);
}

static inline bool softroce_flow_holds_packets(const struct softroce_flow *flow)
{
	return !skb_queue_empty_lockless(&flow->pacer.queue);
}

#endif
