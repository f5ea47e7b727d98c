/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_PACER_H
#define SOFTROCE_PACER_H

#include <linux/skbuff.h>

#include <transport/reads.h>
#include <transport/roce.h>

#include "peer.h"
#include "port.h"
#include "transport.h"

/**
 * struct softroce_pacer - one flow's held packets, and when they leave
 * @queue: The packets, oldest first. The pacer owns them.
 * @flushed: Packets that have left unpaced while @queue is not empty yet. They go on pinning the
 *	sender, which would otherwise refill @queue as fast as a full qdisc drains it.
 * @sender: Its transport state. Changing that takes the peer's lock too.
 * @reads: Its READs and their pieces. The flow frees the list.
 * @transport: The QP's attributes.
 * @asked_seq: The end of the last request that has left and is to be answered.
 * @refused_ns: Since when the host has refused every packet, or 0.
 * @window_ns: When the rate would have let the first packet go if the window had not been full, or
 *	U64_MAX.
 * @sent_bytes: On the wire: of all requests that have left, and for a READ of its responses. By
 *	direction.
 * @capped: The flow's share of the rate was its cap when the first packet last had to wait.
 * @was_refused: The host has refused one of its packets.
 * @whole_reads: The last large READ could not be cut.
 *
 * Part of a flow, and guarded by its lock. The functions take that flow for its settings, its device
 * and its peer.
 */
struct softroce_pacer {
	struct sk_buff_head queue;
	struct sk_buff_head flushed;
	struct powercc_sender sender;
	struct powercc_reads reads;
	struct softroce_transport transport;
	u64 asked_seq;
	u64 refused_ns;
	u64 window_ns;
	u64 sent_bytes[POWERCC_DIRECTIONS];
	bool capped;
	bool was_refused;
	bool whole_reads;
};

static inline u32 softroce_read_bytes(const struct powercc_roce *request)
{
	return request->kind == POWERCC_ROCE_READ ? request->payload_bytes : 0;
}

static inline struct softroce_peer *softroce_peer_of(const struct powercc_flow *flow)
{
	return container_of(flow->control->lock, struct softroce_peer, lock);
}

/* The direction whose law operators see as the flow's. */
static inline enum powercc_direction softroce_shown_direction(const struct powercc_flow *flow)
{
	return flow->control - softroce_peer_of(flow)->controls;
}

static inline bool softroce_is_enabled(const struct powercc_flow *flow)
{
	const struct softroce_port *port = flow->dev->context;

	return flow->params.enable && !READ_ONCE(port->closing);
}

static inline bool softroce_is_paced(const struct powercc_flow *flow)
{
	return softroce_is_enabled(flow) && !flow->params.observe_only;
}

void softroce_pacer_init(struct softroce_pacer *pacer, const struct powercc_flow *flow,
			 const struct softroce_transport *transport, u64 seq,
			 bool connection_is_new);
bool softroce_pacer_pass(struct softroce_pacer *pacer, struct powercc_flow *flow, u64 seq,
			 const struct powercc_roce *request);
void softroce_pacer_hold(struct softroce_pacer *pacer, const struct powercc_flow *flow,
			 struct sk_buff *skb, u64 seq, const struct powercc_roce *request);
u64 softroce_pacer_run(struct softroce_pacer *pacer, struct powercc_flow *flow, bool paced,
		       u64 now_ns);
void softroce_pacer_drop(struct softroce_pacer *pacer, struct powercc_flow *flow,
			 enum powercc_counter_id cause);
void softroce_pacer_rewind(struct softroce_pacer *pacer, struct powercc_flow *flow, u64 seq);
void softroce_pacer_move(struct softroce_pacer *pacer, struct powercc_flow *flow,
			 struct softroce_peer *next);

/* These need the peer's lock too. */
struct powercc_progress softroce_pacer_progress(const struct softroce_pacer *pacer,
						enum powercc_direction direction);
void softroce_pacer_note_state(const struct softroce_pacer *pacer, struct softroce_peer *peer,
			       enum powercc_direction direction);

#endif
