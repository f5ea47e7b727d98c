// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Holds a flow's packets, and sends each when lib/transport says that it may leave. */
#include <linux/ktime.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "compat.h"
#include "pacer.h"
#include "port.h"

/* How soon a packet that the host's qdisc has refused is offered to it again. */
#define REFUSED_WAIT_NS (250 * NSEC_PER_USEC)

/* @seq and @read_bytes are those of the rest of a READ that is @partly_sent. */
struct held_packet {
	u64 seq;
	u32 read_bytes;
	u16 data_bytes;
	u16 bytes;
	bool asks_ack;
	bool needs_response;
	bool partly_sent;
	bool refused; /* it has been charged to the peer, and did not leave the host */
};

/* At the end of the control block: the IP layer still needs what it keeps at the start. */
static struct held_packet *held(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct held_packet) + sizeof(struct inet_skb_parm) > sizeof(skb->cb));
	BUILD_BUG_ON(sizeof(struct held_packet) + sizeof(struct inet6_skb_parm) > sizeof(skb->cb));
	return (struct held_packet *)(skb->cb + sizeof(skb->cb) - sizeof(struct held_packet));
}

/* For a pacer that is zeroed. */
void softroce_pacer_init(struct softroce_pacer *pacer, const struct powercc_flow *flow, u64 seq)
{
	__skb_queue_head_init(&pacer->queue);
	powercc_sender_init(&pacer->sender, &softroce_peer_of(flow)->shared, seq,
			    flow->params.line_rate_bps);
	powercc_reads_init(&pacer->reads, seq);
}

static struct held_packet describe(u64 seq, const struct softroce_request *request)
{
	return (struct held_packet){
		.seq = seq,
		.read_bytes = softroce_read_bytes(request),
		.data_bytes = request->payload_bytes - softroce_read_bytes(request),
		.bytes = request->bytes,
		.asks_ack = request->asks_ack,
		.needs_response = request->needs_response,
	};
}

static struct powercc_read read_of(const struct softroce_pacer *pacer,
				   const struct held_packet *packet)
{
	return (struct powercc_read){ packet->seq, packet->read_bytes, pacer->mtu };
}

/* How much of a READ to ask for now, or 0 for any other packet. Only a @paced one needs cutting. */
static u32 piece_of(const struct softroce_pacer *pacer, const struct powercc_flow *flow,
		    const struct held_packet *packet, bool paced)
{
	const struct softroce_port *port = flow->dev->context;

	if (!packet->read_bytes)
		return 0;
	return powercc_reads_piece_bytes(&pacer->reads, read_of(pacer, packet),
					 paced && pacer->may_cut && !READ_ONCE(port->closing));
}

/*
 * A READ counts as the responses to the piece that is asked for. One that stays whole may overflow
 * the bottleneck at any rate, and only the next READ shows the QP that its end was lost. So the
 * default law keeps out of it.
 */
static struct powercc_request request_of(const struct softroce_pacer *pacer,
					 const struct powercc_flow *flow,
					 const struct held_packet *packet, u32 piece_bytes)
{
	u32 psns = softroce_pacer_psns(pacer, piece_bytes);

	return (struct powercc_request){
		.seq = packet->seq,
		.bytes = (u64)packet->bytes * psns + piece_bytes,
		.packets = psns,
		.asks_ack = packet->asks_ack,
		.outside_law = piece_bytes > POWERCC_LONG_PIECE_BYTES &&
			       powercc_is_adaptive(&flow->params) && !flow->params.observe_only,
	};
}

static void note_waiting(struct softroce_pacer *pacer, const struct powercc_flow *flow)
{
	const struct powercc_peer *peer = pacer->sender.peer;

	pacer->capped = powercc_flow_is_capped(flow, powercc_peer_share_bps(peer)) ||
			(!pacer->sender.next && powercc_flow_has_cap(flow));
	pacer->window_ns =
		powercc_peer_window_open(peer) ? U64_MAX : powercc_peer_rate_due_ns(peer);
}

/* Before the sender learns of it. */
static void note_leaving(struct softroce_pacer *pacer, struct powercc_flow *flow,
			 const struct held_packet *packet, u32 piece_bytes, u64 now_ns)
{
	if (packet->seq < pacer->sender.snd_max)
		powercc_flow_count(flow, POWERCC_TOTAL_retransmitted_bytes,
				   piece_bytes + packet->data_bytes);
	else
		powercc_reads_advance(&pacer->reads, packet->seq, packet->needs_response);
	if (piece_bytes)
		powercc_reads_asked(&pacer->reads, read_of(pacer, packet), piece_bytes);
	if (packet->read_bytes > POWERCC_LONG_PIECE_BYTES)
		pacer->whole_reads = piece_bytes == packet->read_bytes;
	softroce_pacer_touch(pacer, packet->seq, now_ns);
	if (!packet->partly_sent)
		pacer->read_bytes = packet->read_bytes;
}

/*
 * Charges the packet to the peer, unless it is to wait. @verdict is POWERCC_WAIT to let the transport
 * decide.
 */
static enum powercc_verdict admit(struct softroce_pacer *pacer, struct powercc_flow *flow,
				  const struct held_packet *packet, u32 piece_bytes,
				  enum powercc_verdict verdict, u64 now_ns)
{
	struct powercc_request request = request_of(pacer, flow, packet, piece_bytes);
	bool last = skb_queue_len(&pacer->queue) <= 1 && piece_bytes == packet->read_bytes;
	struct softroce_peer *peer = softroce_peer_of(flow);
	struct powercc_sender *sender = &pacer->sender;

	softroce_peer_lock(peer);
	if (powercc_sender_resume(sender, now_ns))
		powercc_flow_note_state(flow);
	if (verdict == POWERCC_WAIT)
		verdict = powercc_sender_offer(sender, &request, now_ns);
	if (verdict == POWERCC_WAIT) {
		note_waiting(pacer, flow);
		softroce_peer_unlock(peer);
		return verdict;
	}

	note_leaving(pacer, flow, packet, piece_bytes, now_ns);
	request.asks_ack |= verdict != POWERCC_SEND;
	powercc_sender_sent(sender, &request, now_ns);
	pacer->sent_bytes += request.bytes;
	if (last) {
		powercc_sender_withdraw(sender, now_ns);
		softroce_peer_unlock(peer);
	} else {
		/* The next packet follows at once, and sees to the timer. */
		spin_unlock(&peer->control.lock);
	}
	return verdict;
}

/* Takes note of a packet that leaves as it is, without the pacer. Returns false if it cannot. */
bool softroce_pacer_pass(struct softroce_pacer *pacer, struct powercc_flow *flow, u64 seq,
			 const struct softroce_request *request)
{
	const struct held_packet packet = describe(seq, request);

	if (!skb_queue_empty(&pacer->queue) ||
	    piece_of(pacer, flow, &packet, false) < packet.read_bytes)
		return false;

	admit(pacer, flow, &packet, packet.read_bytes, POWERCC_SEND, ktime_get_ns());
	powercc_count(flow->dev, POWERCC_COUNTER_packets_unpaced);
	return true;
}

void softroce_pacer_hold(struct softroce_pacer *pacer, struct sk_buff *skb, u64 seq,
			 const struct softroce_request *request)
{
	/*
	 * This runs rxe's destructor now, while rxe is sending and so keeps the QP and its socket. rxe
	 * then no longer counts the packet, but still stops at 128 PSNs without an ACK.
	 */
	if (POWERCC_MUST_UNPIN_QP)
		skb_set_owner_w(skb, skb->sk);
	*held(skb) = describe(seq, request);
	__skb_queue_tail(&pacer->queue, skb);
}

/* Whether packets are held, and all of them come before @seq. */
bool softroce_pacer_holds_before(const struct softroce_pacer *pacer, u64 seq)
{
	struct sk_buff *last = skb_peek_tail(&pacer->queue);

	return last && held(last)->seq < seq;
}

/* The flow wants no turn, though it may hold packets. */
static void withdraw(struct softroce_pacer *pacer, struct powercc_flow *flow)
{
	struct softroce_peer *peer = softroce_peer_of(flow);

	softroce_peer_lock(peer);
	powercc_sender_withdraw(&pacer->sender, ktime_get_ns());
	softroce_peer_unlock(peer);
}

/* An error is hidden from rxe, which would fail the QP while a carrier is down. */
static bool transmit(struct powercc_flow *flow, struct sk_buff *skb, bool paced)
{
	const struct softroce_port *port = flow->dev->context;
	bool sent = skb && softroce_transmit(port->net, skb, paced && flow->params.ecn);

	if (!sent)
		powercc_count(flow->dev, POWERCC_COUNTER_transmit_errors);
	return sent;
}

/* The first packet did not leave the host, and stays to be offered again. Returns false. */
static bool keep_first(struct softroce_pacer *pacer, struct powercc_flow *flow)
{
	held(skb_peek(&pacer->queue))->refused = true;
	pacer->was_refused = true;
	withdraw(pacer, flow);
	return false;
}

static bool send_piece(struct softroce_pacer *pacer, struct powercc_flow *flow, u32 piece_bytes,
		       bool paced)
{
	struct sk_buff *skb = skb_peek(&pacer->queue);
	struct sk_buff *piece = softroce_copy(skb);
	struct held_packet *rest = held(skb);

	if (piece)
		softroce_narrow_read(piece, rest->seq & POWERCC_PSN_MASK, rest->read_bytes,
				     piece_bytes);
	if (!transmit(flow, piece, paced) && paced)
		return keep_first(pacer, flow);

	if (!rest->partly_sent)
		powercc_count(flow->dev, POWERCC_COUNTER_reads_cut);
	rest->partly_sent = true;
	rest->refused = false;
	rest->seq += softroce_pacer_psns(pacer, piece_bytes);
	rest->read_bytes -= piece_bytes;
	if (!rest->read_bytes)
		consume_skb(__skb_dequeue(&pacer->queue));
	return true;
}

/*
 * rxe on Linux 6.1 offers a packet again if the host's qdisc refuses it, and that costs no retry. So
 * a clone goes, and if that is refused the packet stays and this returns false. A QP that is known to
 * have a retry to spare saves the clones until its first refusal.
 */
static bool send_whole(struct softroce_pacer *pacer, struct powercc_flow *flow, bool paced)
{
	struct sk_buff *skb = skb_peek(&pacer->queue);
	struct sk_buff *clone = NULL;

	if (paced && (pacer->never_retries || !pacer->mtu || pacer->was_refused))
		clone = softroce_clone(skb);
	if (!clone) {
		if (!transmit(flow, __skb_dequeue(&pacer->queue), paced))
			pacer->was_refused = true;
		return true;
	}

	if (!transmit(flow, clone, paced))
		return keep_first(pacer, flow);
	consume_skb(__skb_dequeue(&pacer->queue));
	return true;
}

/* Counts the first packet, or its piece, and has it ask for an ACK if @verdict says so. */
static void prepare_first(struct softroce_pacer *pacer, struct powercc_flow *flow,
			  enum powercc_verdict verdict, bool paced)
{
	struct sk_buff *skb = skb_peek(&pacer->queue);

	if (verdict == POWERCC_PROBE)
		powercc_count(flow->dev, POWERCC_COUNTER_probes);
	if (verdict != POWERCC_SEND && !held(skb)->asks_ack && softroce_request_ack(skb))
		powercc_count(flow->dev, POWERCC_COUNTER_acks_requested);
	powercc_count(flow->dev,
		      paced ? POWERCC_COUNTER_packets_paced : POWERCC_COUNTER_packets_unpaced);
}

/* Returns whether the first packet has left, or a piece of it. @verdict is as for admit(). */
static bool send_first(struct softroce_pacer *pacer, struct powercc_flow *flow,
		       enum powercc_verdict verdict, u64 now_ns)
{
	const struct held_packet *packet = held(skb_peek(&pacer->queue));
	bool paced = verdict != POWERCC_SEND;
	u32 piece_bytes = piece_of(pacer, flow, packet, paced);
	bool cut = packet->partly_sent || piece_bytes < packet->read_bytes;

	/* A probe is the only packet to leave, so no piece follows it. */
	if (cut && pacer->unconfirmed && verdict != POWERCC_PROBE) {
		withdraw(pacer, flow);
		return false;
	}

	if (!packet->refused) {
		verdict = admit(pacer, flow, packet, piece_bytes, verdict, now_ns);
		if (verdict == POWERCC_WAIT)
			return false;
		prepare_first(pacer, flow, verdict, paced);
	}
	return cut ? send_piece(pacer, flow, piece_bytes, paced) : send_whole(pacer, flow, paced);
}

/* Sends the first packet now, whatever rate and window say, to get an answer from the peer. */
void softroce_pacer_probe(struct softroce_pacer *pacer, struct powercc_flow *flow)
{
	send_first(pacer, flow, POWERCC_PROBE, ktime_get_ns());
}

/*
 * Sends what may leave. Returns when to call again if the peer has not given the flow a turn by
 * then, or U64_MAX if nothing is held or it waits for the QP to be looked up.
 */
u64 softroce_pacer_run(struct softroce_pacer *pacer, struct powercc_flow *flow, u64 now_ns)
{
	while (!skb_queue_empty(&pacer->queue)) {
		if (!send_first(pacer, flow, POWERCC_WAIT, now_ns))
			return held(skb_peek(&pacer->queue))->refused ? now_ns + REFUSED_WAIT_NS :
									pacer->sender.wake_ns;
		/* Sending takes a while, which is not part of the next packet's RTT. */
		if (!skb_queue_empty(&pacer->queue))
			now_ns = ktime_get_ns();
	}
	return U64_MAX;
}

/* Sends everything now, as if the module were not there, unless pieces have to wait. */
void softroce_pacer_flush(struct softroce_pacer *pacer, struct powercc_flow *flow)
{
	while (!skb_queue_empty(&pacer->queue) &&
	       send_first(pacer, flow, POWERCC_SEND, ktime_get_ns()))
		;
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
	withdraw(pacer, flow);
}

void softroce_pacer_set_transport(struct softroce_pacer *pacer,
				  const struct softroce_transport *transport)
{
	struct powercc_sender *sender = &pacer->sender;
	bool never_retries = !transport->timeout_ns || !transport->retries;
	bool may_cut = !never_retries && transport->timeout_ns <= POWERCC_CUT_TIMEOUT_MAX_NS &&
		       transport->max_rd_atomic >= POWERCC_RESPONDER_RESOURCES;
	bool was_known = pacer->mtu;

	/* Only a new connection can differ, and nothing has been cut on that. */
	if (was_known && (pacer->mtu != transport->mtu || pacer->may_cut != may_cut))
		powercc_reads_init(&pacer->reads, sender->snd_max);

	pacer->mtu = transport->mtu;
	pacer->never_retries = never_retries;
	pacer->may_cut = may_cut;
	powercc_sender_set_timeout(sender, transport->timeout_ns, !transport->retries);
	/* A READ that has left already was counted as one response. */
	if (!was_known && pacer->read_bytes && sender->snd_nxt > sender->snd_una)
		powercc_sender_reads(sender, sender->snd_nxt - 1 +
						     softroce_pacer_psns(pacer, pacer->read_bytes));
}
