// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Holds a flow's packets, and sends each when lib/transport says that it may leave. */
#include <linux/ktime.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "compat.h"
#include "pacer.h"
#include "rewrite.h"

/* How soon a packet that the host has refused is offered again. */
#define REFUSED_WAIT_NS (250 * NSEC_PER_USEC)

/* A host that has taken nothing for this long is not just congested, and the packets count as lost. */
#define REFUSED_MAX_NS (10ULL * NSEC_PER_SEC)

/* @seq and @read_bytes are those of the rest of a READ that is @partly_sent. */
struct held_packet {
	u64 seq;
	u32 read_bytes;
	u16 data_bytes;
	u16 bytes; /* on the wire; for a READ, of each response less its payload */
	bool asks_ack : 1; /* the peer will respond without our setting AckReq */
	bool needs_response : 1; /* the ACK of a later request will not do */
	bool atomic : 1;
	bool empty : 1; /* a READ or a WRITE of no bytes */
	bool partly_sent : 1;
	bool refused : 1; /* it has been charged to the peer, and did not leave the host */
};

/* At the end of the control block: the IP layer still needs what it keeps at the start. */
static struct held_packet *held(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct held_packet) + sizeof(struct inet_skb_parm) > sizeof(skb->cb));
	BUILD_BUG_ON(sizeof(struct held_packet) + sizeof(struct inet6_skb_parm) > sizeof(skb->cb));
	return (struct held_packet *)(skb->cb + sizeof(skb->cb) - sizeof(struct held_packet));
}

/* For a pacer that is zeroed, and whose first request has @seq. */
void softroce_pacer_init(struct softroce_pacer *pacer, const struct powercc_flow *flow,
			 const struct softroce_transport *transport, u64 seq,
			 bool connection_is_new)
{
	__skb_queue_head_init(&pacer->queue);
	__skb_queue_head_init(&pacer->flushed);
	pacer->transport = *transport;
	powercc_sender_init(&pacer->sender, softroce_peer_of(flow)->pacers, seq,
			    flow->params.line_rate_bps);
	powercc_reads_init(&pacer->reads, seq, connection_is_new, transport->mtu,
			   transport->max_rd_atomic);
}

static struct powercc_read read_of(const struct held_packet *packet)
{
	return (struct powercc_read){ packet->seq, packet->read_bytes, packet->atomic };
}

/* An atomic goes with the READs, as its answer does. */
static enum powercc_direction direction_of(const struct held_packet *packet)
{
	return packet->needs_response ? POWERCC_INBOUND : POWERCC_OUTBOUND;
}

/* For a request that the sender has just built. */
static struct held_packet describe(struct softroce_pacer *pacer, u64 seq,
				   const struct powercc_roce *request)
{
	bool reads = request->kind == POWERCC_ROCE_READ;
	bool needs_response = reads || request->kind == POWERCC_ROCE_COMMAND;
	const struct held_packet packet = {
		.seq = seq,
		.read_bytes = softroce_read_bytes(request),
		.data_bytes = reads ? 0 : request->payload_bytes,
		.bytes = ETH_HLEN + request->length - (reads ? POWERCC_RETH_BYTES : 0),
		.asks_ack = request->asks_ack || needs_response,
		.needs_response = needs_response,
		.atomic = request->opcode == POWERCC_OPCODE_COMPARE_SWAP ||
			  request->opcode == POWERCC_OPCODE_FETCH_ADD,
		.empty = (reads || request->kind == POWERCC_ROCE_WRITE) && !request->payload_bytes,
	};

	if (needs_response && !pacer->reads.pieces)
		pacer->reads.pieces =
			kmalloc_array(POWERCC_PIECES_LISTED, sizeof(*pacer->reads.pieces),
				      GFP_ATOMIC | __GFP_NOWARN);
	if (needs_response)
		powercc_reads_built(&pacer->reads, read_of(&packet));
	return packet;
}

/*
 * What of a packet is to leave next. A lost or overtaken piece costs a retransmission that the whole
 * READ would not have needed, so only a QP that can afford one gets pieces. Needs the peer's lock.
 */
static struct powercc_ask next_part(const struct softroce_pacer *pacer,
				    const struct held_packet *packet, bool paced)
{
	const struct powercc_reads *reads = &pacer->reads;
	bool cuts = paced && packet->read_bytes && softroce_retransmits(&pacer->transport);
	struct powercc_ask ask = {};

	if (packet->needs_response)
		ask = powercc_reads_next(
			reads, read_of(packet),
			cuts ? powercc_reads_piece_bytes(reads,
							 powercc_sender_pacer(&pacer->sender)) :
			       0);
	/* Right after such a request, rxe's responder fails if it has to repeat a whole piece. */
	ask.waits |=
		packet->empty && packet->seq >= reads->cut_end && powercc_reads_has_cuts(reads);
	return ask;
}

/*
 * A READ counts as the responses to the piece that is asked for. One that stays whole may overflow
 * the bottleneck at any rate, and only the next READ shows the QP that its end was lost. So the
 * default law keeps out of it.
 */
static struct powercc_request request_of(const struct softroce_pacer *pacer,
					 const struct powercc_flow *flow,
					 const struct held_packet *packet, struct powercc_ask ask)
{
	u32 psns = powercc_read_psns(&pacer->reads, ask.bytes);

	return (struct powercc_request){
		.seq = packet->seq,
		.bytes = (u64)packet->bytes * psns + ask.bytes,
		.packets = psns,
		.asks_ack = packet->asks_ack,
		.outside_law = ask.uncuttable && ask.bytes > POWERCC_WHOLE_READ_BYTES &&
			       powercc_is_adaptive(&flow->params) && !flow->params.observe_only,
	};
}

static void note_waiting(struct softroce_pacer *pacer, const struct powercc_flow *flow)
{
	const struct powercc_sender *sender = &pacer->sender;
	const struct powercc_pacer *shared = powercc_sender_pacer(sender);

	pacer->capped =
		powercc_flow_is_capped(flow, powercc_pacer_share_bps(shared)) ||
		(!sender->lanes[sender->direction].queue.next && powercc_flow_has_cap(flow));
	pacer->window_ns =
		powercc_pacer_window_open(shared) ? U64_MAX : powercc_pacer_rate_due_ns(shared);
}

/* The responder's memory is a window too. If it cannot grow, the pieces have to, with the rate. */
static void wait_for_responses(struct softroce_pacer *pacer, u64 now_ns)
{
	powercc_sender_pacer(&pacer->sender)->backlogged |=
		!powercc_reads_may_deepen(&pacer->reads);
	pacer->window_ns = now_ns;
	powercc_sender_withdraw(&pacer->sender, now_ns);
}

/* Before the sender learns of it. */
static void note_leaving(struct softroce_pacer *pacer, struct powercc_flow *flow,
			 const struct held_packet *packet, struct powercc_ask ask)
{
	if (packet->seq < pacer->sender.snd_max)
		powercc_flow_count(flow, POWERCC_TOTAL_retransmitted_bytes,
				   ask.bytes + packet->data_bytes);
	if (packet->needs_response)
		powercc_reads_asked(&pacer->reads, read_of(packet), ask);
	if (packet->read_bytes > POWERCC_WHOLE_READ_BYTES)
		pacer->whole_reads = ask.uncuttable;
}

/**
 * struct departure - how a packet, or a piece of it, is to leave
 * @verdict: What the transport said.
 * @bytes: What a READ is to ask for.
 * @probe_seq: What a depth probe is to ask for first, or 0.
 */
struct departure {
	enum powercc_verdict verdict;
	u32 bytes;
	u64 probe_seq;
};

struct powercc_progress softroce_pacer_progress(const struct softroce_pacer *pacer,
						enum powercc_direction direction)
{
	const struct powercc_pacer *shared = &pacer->sender.pacers[direction];
	const struct powercc_lane *lanes = pacer->sender.lanes;

	return (struct powercc_progress){
		.ack_seq = shared->acked_bytes,
		.snd_nxt = shared->sent_bytes,
		.sharing_flows = shared->busy_qps,
		.inflight_bytes = lanes[POWERCC_OUTBOUND].inflight_bytes +
				  lanes[POWERCC_INBOUND].inflight_bytes,
		.sent_bytes =
			pacer->sent_bytes[POWERCC_OUTBOUND] + pacer->sent_bytes[POWERCC_INBOUND],
		.held_packets = skb_queue_len(&pacer->queue),
		.whole_reads = pacer->whole_reads,
	};
}

/* Other flows may be recording that law, even if this one shows the other. */
void softroce_pacer_note_state(const struct softroce_pacer *pacer, struct softroce_peer *peer,
			       enum powercc_direction direction)
{
	powercc_control_note_state(&peer->controls[direction],
				   softroce_pacer_progress(pacer, direction));
}

/* A flow changes to the other law when that has had twice the bytes, and so does it seldom. */
static void show_busier_law(const struct softroce_pacer *pacer, struct powercc_flow *flow)
{
	enum powercc_direction shown = softroce_shown_direction(flow);
	struct softroce_peer *peer = softroce_peer_of(flow);

	if (likely(pacer->sent_bytes[!shown] <= 2 * pacer->sent_bytes[shown]))
		return;

	powercc_flow_set_control(flow, &peer->controls[!shown]);
	softroce_peer_lock(peer);
	powercc_flow_note_state(flow);
	softroce_peer_unlock(peer);
}

/* Charges the packet to the peer, unless it is to wait. */
static struct departure admit(struct softroce_pacer *pacer, struct powercc_flow *flow,
			      const struct held_packet *packet, bool paced, u64 now_ns)
{
	struct departure departure = { .verdict = POWERCC_WAIT };
	struct softroce_peer *peer = softroce_peer_of(flow);
	struct powercc_sender *sender = &pacer->sender;
	struct powercc_request request;
	struct powercc_ask ask;

	softroce_peer_lock(peer);
	if (powercc_sender_resume(sender, direction_of(packet), now_ns))
		softroce_pacer_note_state(pacer, peer, sender->direction);

	ask = next_part(pacer, packet, paced);
	if (ask.waits) {
		wait_for_responses(pacer, now_ns);
		goto unlock;
	}
	request = request_of(pacer, flow, packet, ask);
	departure.verdict = paced ? powercc_sender_offer(sender, &request, now_ns) : POWERCC_SEND;
	if (departure.verdict == POWERCC_WAIT) {
		note_waiting(pacer, flow);
		goto unlock;
	}

	departure.bytes = ask.bytes;
	if (paced && packet->partly_sent)
		departure.probe_seq = powercc_reads_probe(&pacer->reads, read_of(packet),
							  powercc_sender_pacer(sender));
	note_leaving(pacer, flow, packet, ask);
	request.asks_ack |= departure.verdict != POWERCC_SEND;
	powercc_sender_sent(sender, &request, now_ns);
	pacer->sent_bytes[sender->direction] += request.bytes;
	if (skb_queue_len(&pacer->queue) > 1 || ask.bytes < packet->read_bytes) {
		/* The next packet follows at once, and sees to the timer. */
		spin_unlock(&peer->lock);
		return departure;
	}
	powercc_sender_withdraw(sender, now_ns);
unlock:
	softroce_peer_unlock(peer);
	return departure;
}

/* Takes note of a packet that leaves as it is, without the pacer. Returns false if it cannot. */
bool softroce_pacer_pass(struct softroce_pacer *pacer, struct powercc_flow *flow, u64 seq,
			 const struct powercc_roce *request)
{
	const struct held_packet packet = describe(pacer, seq, request);

	if (!skb_queue_empty(&pacer->queue) || powercc_reads_has_cuts(&pacer->reads) ||
	    admit(pacer, flow, &packet, false, ktime_get_ns()).verdict == POWERCC_WAIT)
		return false;

	show_busier_law(pacer, flow);
	powercc_count(flow->dev, POWERCC_COUNTER_packets_unpaced);
	return true;
}

/*
 * rxe stops at 65 packets that pin it, and that saves it building more than can leave. But when its
 * timer has fired, it ignores all responses until it has built a packet. Pieces would go on arriving
 * unseen, and the responder would forget them.
 */
static bool must_unpin(const struct softroce_pacer *pacer, const struct powercc_flow *flow)
{
	return powercc_reads_has_cuts(&pacer->reads) ||
	       (softroce_is_paced(flow) && (pacer->reads.outstanding || POWERCC_RXE_WAITS_BRIEFLY));
}

void softroce_pacer_hold(struct softroce_pacer *pacer, const struct powercc_flow *flow,
			 struct sk_buff *skb, u64 seq, const struct powercc_roce *request)
{
	*held(skb) = describe(pacer, seq, request);
	/*
	 * This runs rxe's destructor now, while rxe is sending and so keeps the QP and its socket. rxe
	 * then no longer counts the packet, but still stops at 128 PSNs without an ACK.
	 */
	if (must_unpin(pacer, flow))
		skb_set_owner_w(skb, skb->sk);
	__skb_queue_tail(&pacer->queue, skb);
}

/* The flow wants no turn, though it may hold packets. */
static void withdraw(struct softroce_pacer *pacer, struct powercc_flow *flow)
{
	struct softroce_peer *peer = softroce_peer_of(flow);

	softroce_peer_lock(peer);
	powercc_sender_withdraw(&pacer->sender, ktime_get_ns());
	softroce_peer_unlock(peer);
}

/*
 * Returns false if the host has refused the packet, and it is worth another try. An error is hidden
 * from rxe, which would fail the QP. @asked_seq is the packet's end if it is to be answered.
 */
static bool transmit(struct softroce_pacer *pacer, struct powercc_flow *flow, struct sk_buff *skb,
		     u64 asked_seq, bool paced)
{
	const struct softroce_port *port = flow->dev->context;
	int err = skb ? softroce_transmit(port->net, skb, paced && flow->params.ecn) : -ENOMEM;
	bool again = false;

	if (unlikely(err)) {
		u64 now_ns = ktime_get_ns();

		powercc_count(flow->dev, POWERCC_COUNTER_transmit_errors);
		pacer->was_refused = true;
		pacer->refused_ns = pacer->refused_ns ?: now_ns;
		again = now_ns < pacer->refused_ns + REFUSED_MAX_NS;
	} else {
		pacer->refused_ns = 0;
	}
	/* A full qdisc is no sign of the peer's silence. A firewall or a missing route is as good as one. */
	if (!again || err < 0)
		pacer->asked_seq = max(pacer->asked_seq, asked_seq);
	return !again;
}

/* Asks for @bytes from @seq on, which may be before what is left of the first packet's READ. */
static bool transmit_piece(struct softroce_pacer *pacer, struct powercc_flow *flow, u64 seq,
			   u32 bytes, bool paced)
{
	struct sk_buff *skb = skb_peek(&pacer->queue);
	struct sk_buff *piece = softroce_copy(skb);
	const struct held_packet *rest = held(skb);

	if (piece)
		softroce_narrow_read(piece, seq & POWERCC_PSN_MASK,
				     rest->read_bytes + (rest->seq - seq) * pacer->reads.mtu,
				     bytes);
	return transmit(pacer, flow, piece, seq + powercc_read_psns(&pacer->reads, bytes), paced);
}

/* The first so many PSNs of the first packet's READ need no more asking. */
static void advance_read(struct softroce_pacer *pacer, u64 psns)
{
	struct held_packet *rest = held(skb_peek(&pacer->queue));

	if (psns >= powercc_read_psns(&pacer->reads, rest->read_bytes)) {
		consume_skb(__skb_dequeue(&pacer->queue));
		return;
	}
	rest->partly_sent = true;
	rest->refused = false;
	rest->seq += psns;
	rest->read_bytes -= psns * pacer->reads.mtu;
}

static bool send_piece(struct softroce_pacer *pacer, struct powercc_flow *flow, u32 bytes,
		       bool paced)
{
	const struct held_packet *rest = held(skb_peek(&pacer->queue));

	if (!transmit_piece(pacer, flow, rest->seq, bytes, paced))
		return false;

	if (!rest->partly_sent)
		powercc_count(flow->dev, POWERCC_COUNTER_reads_cut);
	advance_read(pacer, powercc_read_psns(&pacer->reads, bytes));
	return true;
}

/*
 * rxe on Linux 6.1 offers a packet again if the host's qdisc refuses it, and that costs no retry. So
 * a clone goes, and if that is refused the packet stays and this returns false. A paced QP that has
 * a retry to spare saves the clones until its first refusal.
 */
static bool send_whole(struct softroce_pacer *pacer, struct powercc_flow *flow, bool asks_ack,
		       bool paced)
{
	struct sk_buff *skb = skb_peek(&pacer->queue);
	const struct held_packet *packet = held(skb);
	u64 asked_seq =
		asks_ack ? packet->seq + powercc_read_psns(&pacer->reads, packet->read_bytes) : 0;

	if (paced && softroce_retransmits(&pacer->transport) && !pacer->was_refused) {
		if (!transmit(pacer, flow, __skb_dequeue(&pacer->queue), asked_seq, paced))
			pacer->asked_seq = max(pacer->asked_seq, asked_seq);
		return true;
	}

	if (!transmit(pacer, flow, softroce_clone(skb), asked_seq, paced))
		return false;
	__skb_queue_tail(&pacer->flushed, __skb_dequeue(&pacer->queue));
	return true;
}

/* Counts the first packet, or its piece, and does what @departure asks for before it. */
static void prepare_first(struct softroce_pacer *pacer, struct powercc_flow *flow,
			  struct departure departure, bool paced)
{
	struct sk_buff *skb = skb_peek(&pacer->queue);

	if (departure.probe_seq)
		transmit_piece(pacer, flow, departure.probe_seq, pacer->reads.mtu, paced);
	if (departure.verdict == POWERCC_PROBE)
		powercc_count(flow->dev, POWERCC_COUNTER_probes);
	if (departure.verdict != POWERCC_SEND && !held(skb)->asks_ack &&
	    softroce_request_ack(skb)) {
		held(skb)->asks_ack = true;
		powercc_count(flow->dev, POWERCC_COUNTER_acks_requested);
	}
	powercc_count(flow->dev,
		      paced ? POWERCC_COUNTER_packets_paced : POWERCC_COUNTER_packets_unpaced);
}

/* The responses to an earlier copy have come after all, and the memory may be gone by now. */
static bool skip_answered(struct softroce_pacer *pacer, struct powercc_flow *flow)
{
	const struct held_packet *packet = held(skb_peek(&pacer->queue));
	u64 psns = powercc_reads_answered_psns(&pacer->reads, read_of(packet));

	if (!psns)
		return false;

	advance_read(pacer, psns);
	if (skb_queue_empty(&pacer->queue))
		withdraw(pacer, flow);
	return true;
}

/* Returns whether the first packet, or a piece of it, is out of the way. */
static bool send_first(struct softroce_pacer *pacer, struct powercc_flow *flow, bool paced,
		       u64 now_ns)
{
	struct held_packet *packet = held(skb_peek(&pacer->queue));
	struct departure departure = {};

	if (packet->needs_response && skip_answered(pacer, flow))
		return true;

	if (!packet->refused) {
		departure = admit(pacer, flow, packet, paced, now_ns);
		if (departure.verdict == POWERCC_WAIT)
			return false;
		show_busier_law(pacer, flow);
		prepare_first(pacer, flow, departure, paced);
	} else if (packet->needs_response) {
		departure.bytes = powercc_reads_next(&pacer->reads, read_of(packet), 0).bytes;
	}

	if (packet->partly_sent || departure.bytes < packet->read_bytes ?
		    send_piece(pacer, flow, departure.bytes, paced) :
		    send_whole(pacer, flow, packet->asks_ack, paced))
		return true;

	packet->refused = true;
	withdraw(pacer, flow);
	return false;
}

/*
 * Sends what may leave: unless it is @paced, as much as the host and the responder take. Returns when
 * to call again if neither a turn nor a response has come by then, or U64_MAX.
 */
u64 softroce_pacer_run(struct softroce_pacer *pacer, struct powercc_flow *flow, bool paced,
		       u64 now_ns)
{
	struct sk_buff *first;

	while ((first = skb_peek(&pacer->queue)) && send_first(pacer, flow, paced, now_ns)) {
		/* Sending takes a while, which is not part of the next packet's RTT. */
		if (!skb_queue_empty(&pacer->queue))
			now_ns = ktime_get_ns();
	}
	while ((paced || !first) && !skb_queue_empty(&pacer->flushed))
		consume_skb(__skb_dequeue(&pacer->flushed));

	if (!first)
		return U64_MAX;
	return held(first)->refused ? now_ns + REFUSED_WAIT_NS : pacer->sender.wake_ns;
}

void softroce_pacer_drop(struct softroce_pacer *pacer, struct powercc_flow *flow,
			 enum powercc_counter_id cause)
{
	struct sk_buff *skb;

	if (skb_queue_empty(&pacer->queue))
		return;

	while ((skb = __skb_dequeue(&pacer->queue))) {
		powercc_count(flow->dev, cause);
		kfree_skb(skb);
	}
	__skb_queue_purge(&pacer->flushed);
	withdraw(pacer, flow);
}

/* The sender has gone back to @seq. */
void softroce_pacer_rewind(struct softroce_pacer *pacer, struct powercc_flow *flow, u64 seq)
{
	softroce_pacer_drop(pacer, flow, POWERCC_COUNTER_dropped_on_rewind);
	powercc_reads_rewind(&pacer->reads, seq);
	pacer->asked_seq = 0;
}

/* Leaves the flow's peer for @next, which may be the same one. */
void softroce_pacer_move(struct softroce_pacer *pacer, struct powercc_flow *flow,
			 struct softroce_peer *next)
{
	struct softroce_peer *peer = softroce_peer_of(flow);

	softroce_peer_lock(peer);
	powercc_sender_move(&pacer->sender, next->pacers, ktime_get_ns());
	softroce_peer_unlock(peer);
}
