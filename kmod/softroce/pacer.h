/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_PACER_H
#define SOFTROCE_PACER_H

#include <linux/skbuff.h>

#include <transport/reads.h>
#include <transport/roce.h>

#include "peer.h"

/**
 * struct softroce_request - what the outgoing hook has parsed from a request
 * @kind: What it is.
 * @psn: Its sequence number on the wire.
 * @bytes: Its size on the wire. For a READ, that of each response less its payload.
 * @payload_bytes: What it carries or, if it is a READ, asks for.
 * @ends_message: It is the last packet of a SEND, a WRITE or a READ.
 * @asks_ack: The peer will respond without the pacer setting AckReq.
 * @needs_response: A READ or an atomic, for which the ACK of a later request will not do.
 */
struct softroce_request {
	enum powercc_roce_kind kind;
	u32 psn;
	u16 bytes;
	u32 payload_bytes;
	bool ends_message;
	bool asks_ack;
	bool needs_response;
};

static inline u32 softroce_read_bytes(const struct softroce_request *request)
{
	return request->kind == POWERCC_ROCE_READ ? request->payload_bytes : 0;
}

/* The longest timeout of a QP whose READs are cut: 20, which rdma_cm may choose. Unloading waits for two. */
#define POWERCC_CUT_TIMEOUT_MAX_NS (4096ULL << 20)

struct softroce_transport {
	u64 timeout_ns; /* 0 if there is none */
	u32 mtu;
	u32 max_rd_atomic;
	bool retries;
};

/**
 * struct softroce_pacer - one flow's held packets, and when they leave
 * @queue: The packets, oldest first. The pacer owns them.
 * @sender: Its transport state. Changing that takes the peer's lock too.
 * @reads: Which READs it asks for in pieces.
 * @cut_ns: When the QP last sent or was answered at a PSN before the end of those READs.
 * @read_bytes: What the last request to leave asked for, if it was a READ, with all its pieces.
 * @mtu: The payload of a full packet, or 0 until it is known.
 * @capped: The flow's share of the rate was its cap when the first packet last had to wait.
 * @never_retries: The QP is known to have no timeout, or no retries.
 * @was_refused: The host's own qdisc has refused one of its packets.
 * @may_cut: The QP and its responder can stand READs in pieces.
 * @whole_reads: The last READ that was longer than any piece left whole.
 * @unconfirmed: The QP has gone back since it was last looked up. If that was a new connection, it
 *	may have another MTU, and pieces would get the wrong PSNs. So they wait.
 * @window_ns: When the rate would have let that packet go if the window had not been full, or
 *	U64_MAX.
 * @sent_bytes: On the wire: of all requests that have left, and for a READ of its responses.
 *
 * Part of a flow, and guarded by its lock. The functions take that flow for its settings, its device
 * and its peer.
 */
struct softroce_pacer {
	struct sk_buff_head queue;
	struct powercc_sender sender;
	struct powercc_reads reads;
	u64 cut_ns;
	u32 read_bytes;
	u16 mtu;
	bool capped : 1;
	bool never_retries : 1;
	bool was_refused : 1;
	bool may_cut : 1;
	bool whole_reads : 1;
	bool unconfirmed : 1;
	u64 window_ns;
	u64 sent_bytes;
};

static inline struct softroce_peer *softroce_peer_of(const struct powercc_flow *flow)
{
	return container_of(flow->control, struct softroce_peer, control);
}

void softroce_pacer_init(struct softroce_pacer *pacer, const struct powercc_flow *flow, u64 seq);
bool softroce_pacer_pass(struct softroce_pacer *pacer, struct powercc_flow *flow, u64 seq,
			 const struct softroce_request *request);
void softroce_pacer_hold(struct softroce_pacer *pacer, struct sk_buff *skb, u64 seq,
			 const struct softroce_request *request);
u64 softroce_pacer_run(struct softroce_pacer *pacer, struct powercc_flow *flow, u64 now_ns);
void softroce_pacer_probe(struct softroce_pacer *pacer, struct powercc_flow *flow);
void softroce_pacer_flush(struct softroce_pacer *pacer, struct powercc_flow *flow);
void softroce_pacer_drop(struct softroce_pacer *pacer, struct powercc_flow *flow,
			 enum powercc_counter_id cause);
bool softroce_pacer_holds_before(const struct softroce_pacer *pacer, u64 seq);

/* Needs the peer's lock. */
void softroce_pacer_set_transport(struct softroce_pacer *pacer,
				  const struct softroce_transport *transport);

/* How many PSNs a request takes. */
static inline u32 softroce_pacer_psns(const struct softroce_pacer *pacer, u32 read_bytes)
{
	return powercc_read_psns((struct powercc_read){ .bytes = read_bytes, .mtu = pacer->mtu });
}

/* Notes a request or a response at @seq. */
static inline void softroce_pacer_touch(struct softroce_pacer *pacer, u64 seq, u64 now_ns)
{
	if (seq <= pacer->reads.cut_end)
		pacer->cut_ns = now_ns;
}

#endif
