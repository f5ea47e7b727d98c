/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A flow tracks a go-back-N sender (rxe) that does not know that its packets are being held.
 *
 *	requests.c   what the sender hands over, and its retransmissions
 *	responses.c  what the peer answers
 *	timers.c     what happens to held packets, and when
 *	flow.c       the flow's beginning, settings and end
 */
#ifndef SOFTROCE_FLOW_H
#define SOFTROCE_FLOW_H

#include <linux/hrtimer.h>

#include "pacer.h"
#include "packet.h"
#include "totals.h"

struct softroce_port;

enum softroce_flow_state {
	SOFTROCE_FLOW_PACING,
	SOFTROCE_FLOW_DROPPING, /* until the sender retransmits, as it is certain to */
	SOFTROCE_FLOW_PASSING, /* unpaced, until a retransmission or a new ACK */
	SOFTROCE_FLOW_CLOSED,
};

enum softroce_verdict {
	SOFTROCE_TAKEN, /* the flow owns the packet now */
	SOFTROCE_PASSED, /* the caller is to pass it on at once */
	SOFTROCE_REFUSED, /* the flow is closed */
};

/**
 * struct softroce_flow - one connection of a QP, whose packets the module paces itself
 * @core: Its lock guards all but @ended. Packets are sent under it, which keeps them in order.
 * @ended: The QP has failed, or has been reset or destroyed. Set without the lock.
 * @state: What becomes of a new packet.
 * @drop_cause: The counter for those dropped.
 * @nak_pending: The coming retransmission answers a NAK, and is no new loss.
 * @not_ready: That NAK said that the receiver was not ready, which is not congestion.
 * @retrying: Nothing new has been acknowledged since the last loss. The sender then ignores NAKs.
 * @delayed: The sender's timer started before the request that it runs for could leave.
 * @ifindex: The netdev that the sender chose.
 * @pacer: The held packets.
 * @timer: For the deadlines in timers.c.
 * @restarted_ns: When the sender's retransmit timer was last started, or earlier.
 * @silent_since_ns: The same, or later.
 * @last_seq: The last request that the sender has handed over.
 * @next_seq: What it will hand over next, unless it goes back to retransmit.
 * @new_seq: The first packet that it has never handed over.
 * @recovery_seq: Once all before this is acknowledged, loss recovery is over.
 * @not_ready_seq: The last packet that the receiver was not ready for. It then also reports that
 *	packet as missing, with a NAK that may arrive after the retransmission has left.
 * @totals: Where the counting of its traffic stands.
 * @rcu: Frees it.
 *
 * Its softroce_qp owns it. Watch its size: a host may have 100,000.
 */
struct softroce_flow {
	struct powercc_flow core;

	bool ended;
	enum softroce_flow_state state : 8;
	enum powercc_counter_id drop_cause : 8;
	bool nak_pending : 1;
	bool not_ready : 1;
	bool retrying : 1;
	bool delayed : 1;
	int ifindex;

	struct softroce_pacer pacer;
	struct hrtimer timer;
	u64 restarted_ns;
	u64 silent_since_ns;

	u64 last_seq;
	u64 next_seq;
	u64 new_seq;
	u64 recovery_seq;
	u64 not_ready_seq;
	struct softroce_totals totals;
	struct rcu_head rcu;
};

int softroce_flow_cache_init(void);
void softroce_flow_cache_exit(void);

/* These run under RCU. */
struct softroce_flow *softroce_flow_create(struct softroce_port *port,
					   const struct softroce_packet *first,
					   const struct softroce_transport *transport,
					   bool connection_is_new,
					   struct softroce_flow *predecessor);
void softroce_flow_update(struct softroce_flow *flow, const struct softroce_transport *transport);
bool softroce_flow_retire(struct softroce_flow *flow);
void softroce_flow_leave(struct softroce_flow *flow, const struct net_device *netdev);
void softroce_flow_close(struct softroce_flow *flow);
void softroce_flow_destroy(struct softroce_flow *flow);

/* For struct powercc_backend_ops. */
void softroce_flow_configured(struct powercc_flow *core, bool restart);
struct powercc_progress softroce_flow_progress(const struct powercc_flow *core);

static inline struct powercc_control *softroce_control(const struct softroce_flow *flow,
						       enum powercc_direction direction)
{
	return &softroce_peer_of(&flow->core)->controls[direction];
}

/* The direction of the packet @seq, which has left. */
static inline enum powercc_direction softroce_direction_at(const struct softroce_flow *flow,
							   u64 seq)
{
	const struct powercc_sender *sender = &flow->pacer.sender;

	/* Not every READ is listed. */
	if (seq >= sender->lanes[POWERCC_OUTBOUND].end_seq &&
	    seq < sender->lanes[POWERCC_INBOUND].end_seq)
		return POWERCC_INBOUND;
	return powercc_reads_find(&flow->pacer.reads, seq) ? POWERCC_INBOUND : POWERCC_OUTBOUND;
}

/* Takes the lock of the flow's peer, for an event at @time_ns. Returns that event for the law. */
static inline struct powercc_ack softroce_begin_event(struct softroce_flow *flow,
						      enum powercc_direction direction, u64 time_ns)
	__acquires(flow->core.control->lock)
{
	softroce_peer_lock(softroce_peer_of(&flow->core));
	return (struct powercc_ack){
		.now_ns = powercc_control_event_ns(softroce_control(flow, direction), time_ns),
	};
}

static inline void softroce_end_event(struct softroce_flow *flow)
	__releases(flow->core.control->lock)
{
	softroce_peer_unlock(softroce_peer_of(&flow->core));
}

#endif
