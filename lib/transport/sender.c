// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sender.h"
#include "sampling.h"

/* A QP that sends asks for an ACK at least this often: well within the usual timeout, 67 ms. */
#define ASK_NS (12 * NSEC_PER_MSEC)

/* No QP that works goes this long without sending. */
#define IDLE_NS NSEC_PER_SEC

/* A timeout is a loss only after this many RTTs of silence. Before, the ACK may be on its way. */
#define LOSS_RTTS 2

/* With no RTT yet, after this many timeouts. The first copy counts as gone only after this long. */
#define LOSS_TIMEOUTS 3
#define PACKET_LIFETIME_NS (60 * NSEC_PER_MSEC)

void powercc_sender_init(struct powercc_sender *sender, struct powercc_peer *peer, u64 seq,
			 u64 line_rate_bps)
{
	*sender = (struct powercc_sender){
		.peer = peer,
		.snd_una = seq,
		.snd_nxt = seq,
		.snd_max = seq,
		.line_rate_bps = line_rate_bps,
		.wake_ns = U64_MAX,
	};
}

/* A QP that sends seldom goes first, so that its small messages do not wait for bulk QPs. */
static void join_ring(struct powercc_sender *sender)
{
	struct powercc_peer *peer = sender->peer;
	struct powercc_sender *first = peer->first;

	if (sender->next)
		return;

	peer->waiting_qps++;
	sender->next = first ?: sender;
	sender->prev = first ? first->prev : sender;
	sender->next->prev = sender;
	sender->prev->next = sender;
	if (!first || (sender->nxt_bytes < first->nxt_bytes && !peer->turn_bytes))
		peer->first = sender;
}

static void end_turn(struct powercc_peer *peer)
{
	peer->first = peer->first->next;
	peer->turn_bytes = 0;
}

static void leave_ring(struct powercc_sender *sender)
{
	struct powercc_peer *peer = sender->peer;

	if (!sender->next)
		return;

	if (peer->first == sender)
		end_turn(peer);
	if (peer->first == sender) {
		peer->first = NULL;
		peer->rate_limited = false;
	}
	sender->prev->next = sender->next;
	sender->next->prev = sender->prev;
	sender->next = NULL;
	peer->waiting_qps--;
}

static void become_idle(struct powercc_sender *sender, u64 now_ns)
{
	if (sender->busy && !--sender->peer->busy_qps)
		sender->peer->active_ns = now_ns;
	sender->busy = false;
}

static void check_idle(struct powercc_sender *sender, u64 now_ns)
{
	if (sender->wake_ns == U64_MAX && sender->snd_una == sender->snd_max)
		become_idle(sender, now_ns);
}

bool powercc_sender_resume(struct powercc_sender *sender, u64 now_ns)
{
	struct powercc_peer *peer = sender->peer;
	u64 idle_ns = powercc_excess(now_ns, peer->active_ns);

	if (sender->busy || sender->silent)
		return false;

	sender->busy = true;
	sender->asked_ns = now_ns;
	/* A QP that has failed without a word counts as busy until it is destroyed. */
	if (peer->busy_qps++ && idle_ns < IDLE_NS)
		return false;
	return powercc_law_resume(&peer->law, &peer->params, idle_ns);
}

void powercc_sender_withdraw(struct powercc_sender *sender, u64 now_ns)
{
	leave_ring(sender);
	sender->wake_ns = U64_MAX;
	check_idle(sender, now_ns);
}

void powercc_sender_move(struct powercc_sender *sender, struct powercc_peer *peer, u64 now_ns)
{
	powercc_sender_withdraw(sender, now_ns);
	become_idle(sender, now_ns);
	sender->peer = peer;
	sender->inflight_bytes = 0;
	sender->una_bytes = 0;
	sender->nxt_bytes = 0;
	sender->paced_bytes = 0;
	sender->timed_head = sender->timed_tail;
}

static u64 own_due_ns(const struct powercc_sender *sender)
{
	return sender->paced_ns + powercc_send_time_ns(sender->paced_bytes, sender->line_rate_bps);
}

/* Whether a timeout after @silent_ns without an ACK is taken for a loss. */
static bool is_loss(const struct powercc_sender *sender, u64 silent_ns)
{
	const struct powercc_law *law = &sender->peer->law;

	if (!law->last_rtt_ns)
		return sender->timeouts >= LOSS_TIMEOUTS || silent_ns >= PACKET_LIFETIME_NS;
	return silent_ns >= LOSS_RTTS * powercc_expected_rtt_ns(law);
}

/* Until when the QP waits for reasons of its own, or 0. */
static u64 own_wait_ns(const struct powercc_sender *sender, u64 now_ns)
{
	u64 latest_ns = sender->asked_ns + POWERCC_GAP_MAX_NS;
	u64 due_ns = own_due_ns(sender);

	if (now_ns >= latest_ns)
		return 0;
	/* Its remote QP may be gone, and it must not fill the window of those that work. */
	if (sender->silent && sender->snd_nxt > sender->snd_una)
		return latest_ns;
	if (now_ns < due_ns)
		return powercc_min(latest_ns, due_ns + powercc_peer_quantum_ns(sender->peer));
	return 0;
}

static bool must_wait(struct powercc_sender *sender, const struct powercc_request *request,
		      u64 now_ns)
{
	struct powercc_peer *peer = sender->peer;
	u64 own_ns = own_wait_ns(sender, now_ns);

	sender->wake_ns = own_ns ?: now_ns + POWERCC_GAP_MAX_NS;
	/* With no RTT to go by, only the QP's timeout tells when to repeat its first packet. */
	if (sender->timeouts && sender->snd_nxt == sender->snd_una && !peer->law.last_rtt_ns)
		return false;
	if (own_ns) {
		leave_ring(sender);
		return true;
	}
	if (request->outside_law)
		return false;

	if (peer->first)
		join_ring(sender);
	if ((!peer->first || peer->first == sender) && now_ns >= powercc_peer_due_ns(peer))
		return false;

	join_ring(sender);
	peer->rate_limited = powercc_peer_window_open(peer);
	peer->backlogged = true;
	return true;
}

static bool wants_ack(const struct powercc_sender *sender, const struct powercc_request *request,
		      u64 now_ns)
{
	/* The first packet after going back shows whether anything gets through. */
	return (request->seq == sender->snd_una && request->seq < sender->snd_max) ||
	       powercc_excess(now_ns, sender->asked_ns) >= ASK_NS ||
	       powercc_peer_wants_ack(sender->peer, request->bytes);
}

enum powercc_verdict powercc_sender_offer(struct powercc_sender *sender,
					  const struct powercc_request *request, u64 now_ns)
{
	if (must_wait(sender, request, now_ns))
		return POWERCC_WAIT;
	if (!powercc_peer_window_open(sender->peer) && !request->outside_law)
		return POWERCC_PROBE;
	if (!request->asks_ack && wants_ack(sender, request, now_ns))
		return POWERCC_SEND_WITH_ACKREQ;
	return POWERCC_SEND;
}

static u64 packet_bytes(const struct powercc_request *request)
{
	return powercc_div(request->bytes, request->packets);
}

/*
 * An ACK for a packet sent twice may answer either copy (Karn's rule), unless the receiver has
 * refused the first, or that is taken for lost.
 */
static void time_packet(struct powercc_sender *sender, const struct powercc_request *request,
			u64 now_ns)
{
	struct powercc_peer *peer = sender->peer;
	bool again = request->seq < sender->snd_max;

	if (!powercc_peer_times(peer, request->bytes, packet_bytes(request)))
		return;

	peer->timed_bytes = peer->sent_bytes + request->bytes;
	if ((again && !sender->refused) ||
	    (u8)(sender->timed_tail - sender->timed_head) == POWERCC_TIMED_PACKETS)
		return;

	sender->timed[sender->timed_tail++ % POWERCC_TIMED_PACKETS] = (struct powercc_timed_packet){
		.psn = request->seq & POWERCC_PSN_MASK,
		.again = again,
		.peer_bytes = peer->sent_bytes + packet_bytes(request),
		.sent_ns = now_ns,
	};
}

static void pace(struct powercc_sender *sender, const struct powercc_request *request, u64 now_ns)
{
	struct powercc_peer *peer = sender->peer;
	u64 bytes = request->bytes;

	sender->paced_ns = powercc_clamp(own_due_ns(sender),
					 powercc_excess(now_ns, peer->lateness_ns), now_ns);
	sender->paced_bytes = bytes;
	if (request->outside_law)
		return;

	powercc_peer_pace(peer, bytes, now_ns);
	if (peer->first != sender)
		return;
	peer->turn_bytes += bytes;
	if (peer->turn_bytes >= powercc_peer_turn_bytes(peer) || !powercc_peer_window_open(peer))
		end_turn(peer);
}

static void put_in_flight(struct powercc_sender *sender, const struct powercc_request *request,
			  u64 now_ns)
{
	struct powercc_peer *peer = sender->peer;

	if (!sender->inflight_bytes)
		sender->una_bytes = peer->sent_bytes;
	if (request->asks_ack) {
		time_packet(sender, request, now_ns);
		peer->asked_bytes = peer->sent_bytes + request->bytes;
	}

	peer->full_bytes = powercc_recent_peak(peer->full_bytes, packet_bytes(request));
	peer->sent_bytes += request->bytes;
	sender->nxt_bytes = peer->sent_bytes;
	sender->inflight_bytes += request->bytes;
}

void powercc_sender_sent(struct powercc_sender *sender, const struct powercc_request *request,
			 u64 now_ns)
{
	u64 end_seq = request->seq + request->packets;

	pace(sender, request, now_ns);
	sender->reads = request->packets > 1;
	if (request->asks_ack)
		sender->asked_ns = now_ns;
	if (end_seq <= sender->snd_una)
		return;

	if (sender->snd_una == sender->snd_max)
		sender->progress_ns = now_ns;
	/* Up to here, an ACK could only answer a first copy, and gave a sample. */
	if (sender->refused && request->seq == sender->snd_una && request->seq < sender->snd_max)
		sender->timed_head = sender->timed_tail;
	if (!request->outside_law)
		put_in_flight(sender, request, now_ns);
	sender->snd_nxt = end_seq;
	sender->snd_max = powercc_max(sender->snd_max, end_seq);
}

/* If the last packet that @ack_seq covers was timed, gives @ack its RTT and its place. */
static void take_sample(struct powercc_sender *sender, u64 ack_seq, u64 arrived_ns,
			struct powercc_ack *ack)
{
	const struct powercc_peer *peer = sender->peer;
	u32 rtt_ns = 0;

	for (; sender->timed_head != sender->timed_tail; sender->timed_head++) {
		const struct powercc_timed_packet *packet =
			&sender->timed[sender->timed_head % POWERCC_TIMED_PACKETS];
		u64 seq = powercc_psn_to_seq(packet->psn, ack_seq);
		u32 later_bytes = peer->sent_bytes - packet->peer_bytes;

		if (seq >= ack_seq)
			break;
		ack->ack_seq = powercc_excess(peer->sent_bytes, later_bytes);
		sender->una_bytes = powercc_max(sender->una_bytes, ack->ack_seq);
		if (seq + 1 != ack_seq)
			continue;

		rtt_ns = arrived_ns - packet->sent_ns;
		/* The first copy may have been only overtaken, or late. */
		if (packet->again && peer->law.last_rtt_ns && rtt_ns < peer->law.base_rtt_ns)
			rtt_ns = 0;
	}
	/* An ACK is stamped before it gets the lock, and so may seem older than its packet. */
	ack->rtt_ns = (s32)rtt_ns < 0 ? 0 : rtt_ns;
}

static void describe_peer(const struct powercc_peer *peer, struct powercc_ack *ack)
{
	ack->snd_nxt = peer->sent_bytes;
	ack->qps = peer->busy_qps;
}

static void heard_from_peer(struct powercc_sender *sender, u64 now_ns)
{
	sender->progress_ns = now_ns;
	sender->timeouts = 0;
	sender->silent = false;
}

/* By the mean size of the packets in flight, which saves keeping each one's. */
static void acknowledge(struct powercc_sender *sender, u64 ack_seq)
{
	if (ack_seq >= sender->snd_nxt) {
		sender->inflight_bytes = 0;
		sender->una_bytes = sender->nxt_bytes;
		sender->snd_nxt = ack_seq;
	} else {
		u64 bytes = powercc_mul_div(sender->inflight_bytes, ack_seq - sender->snd_una,
					    sender->snd_nxt - sender->snd_una);

		sender->inflight_bytes -= bytes;
		sender->una_bytes = powercc_min(sender->una_bytes + bytes, sender->nxt_bytes);
	}
	sender->snd_una = ack_seq;
}

bool powercc_sender_ack(struct powercc_sender *sender, u64 ack_seq, u64 arrived_ns,
			struct powercc_ack *ack)
{
	struct powercc_peer *peer = sender->peer;
	bool advances = ack_seq > sender->snd_una;
	u64 round_end = peer->law.round_end;
	bool new_rate = false;
	u64 acked_bytes;

	acknowledge(sender, ack_seq);
	take_sample(sender, ack_seq, arrived_ns, ack);
	/* After a needless timeout, only a timed packet shows how many first copies are left. */
	acked_bytes = ack->rtt_ns && ack_seq < sender->snd_max ? ack->ack_seq : sender->una_bytes;
	peer->acked_bytes = powercc_max(peer->acked_bytes, acked_bytes);
	if (advances)
		heard_from_peer(sender, ack->now_ns);

	if (ack->rtt_ns) {
		describe_peer(peer, ack);
		ack->bytes = peer->acked_bytes - peer->sampled_bytes;
		/* A QP that is only observed never waits, but its reported rate should rise. */
		ack->app_limited = !peer->backlogged && !peer->params.observe_only;
		ack->ecn = peer->marked;
		if (sender->reads)
			ack->step_ns =
				powercc_send_time_ns(sender->paced_bytes, peer->law.committed_bps);
		peer->sampled_bytes = peer->acked_bytes;
		new_rate = powercc_law_ack(&peer->law, &peer->params, *ack);
		if (peer->law.round_end != round_end)
			peer->backlogged = peer->first;
		peer->marked &= !new_rate;
	}
	check_idle(sender, ack->now_ns);
	return new_rate;
}

static void go_back(struct powercc_sender *sender, u64 seq, bool refused)
{
	sender->snd_una = seq;
	sender->snd_nxt = seq;
	sender->inflight_bytes = 0;
	sender->refused = refused;
}

/* What the QP has sent has left the network, but does not count as delivered. */
static void write_off(struct powercc_sender *sender)
{
	struct powercc_peer *peer = sender->peer;
	u64 gone_bytes = powercc_excess(sender->nxt_bytes, peer->acked_bytes);

	peer->acked_bytes += gone_bytes;
	peer->sampled_bytes += gone_bytes;
}

void powercc_sender_rewind(struct powercc_sender *sender, u64 seq)
{
	sender->silent = false;
	write_off(sender);
	go_back(sender, seq, true);
}

/* One overflow hits many of a peer's QPs. Only a packet sent after the last cut is a new loss. */
static bool lose(struct powercc_sender *sender, struct powercc_ack *ack)
{
	struct powercc_peer *peer = sender->peer;

	write_off(sender);
	if (sender->una_bytes < peer->cut_bytes)
		return false;

	peer->cut_bytes = peer->sent_bytes;
	ack->ack_seq = sender->una_bytes;
	describe_peer(peer, ack);
	return true;
}

bool powercc_sender_nak(struct powercc_sender *sender, u64 seq, struct powercc_ack *ack)
{
	struct powercc_peer *peer = sender->peer;

	acknowledge(sender, seq);
	heard_from_peer(sender, ack->now_ns);
	go_back(sender, seq, true);
	if (!lose(sender, ack))
		return false;

	/* As published, a NAK is also an ACK with no sample. */
	powercc_law_ack(&peer->law, &peer->params, *ack);
	powercc_law_loss(&peer->law, &peer->params, ack->qps);
	return true;
}

bool powercc_sender_timeout(struct powercc_sender *sender, u64 seq, struct powercc_ack *ack)
{
	struct powercc_peer *peer = sender->peer;
	u64 silent_ns = powercc_excess(ack->now_ns, sender->progress_ns);
	bool unanswered = sender->snd_una < sender->snd_max;

	sender->timeouts = unanswered ? powercc_min(sender->timeouts + 1, LOSS_TIMEOUTS) : 0;
	if (!unanswered || !is_loss(sender, silent_ns)) {
		go_back(sender, seq, false);
		return false;
	}

	go_back(sender, seq, peer->law.last_rtt_ns || silent_ns >= PACKET_LIFETIME_NS);
	/* Further timeouts say more about the remote QP than about the path. */
	if (sender->silent) {
		write_off(sender);
		return false;
	}
	sender->silent = true;
	become_idle(sender, ack->now_ns);
	if (!lose(sender, ack))
		return false;

	powercc_law_loss(&peer->law, &peer->params, ack->qps);
	return true;
}
