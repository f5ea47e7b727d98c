// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sender.h"

/* With no RTT yet, a packet counts as gone after this long: just under the usual timeout, 67 ms. */
#define PACKET_LIFETIME_NS (60 * NSEC_PER_MSEC)

void powercc_packet_pacers_init(struct powercc_pacer *pacers, const struct powercc_params *params,
				u32 lateness_ns)
{
	const struct powercc_backend_limits limits = {
		.lateness_ns = lateness_ns,
		.gap_ns = POWERCC_GAP_MAX_NS,
		.lines = 1,
	};

	for (int way = 0; way < POWERCC_DIRECTIONS; way++)
		powercc_pacer_init(&pacers[way], way, params, limits);
}

struct powercc_sender *powercc_first_sender(const struct powercc_pacer *pacer)
{
	struct powercc_lane *lane = container_of(pacer->first, struct powercc_lane, queue);

	return container_of(lane - pacer->direction, struct powercc_sender, lanes[0]);
}

void powercc_sender_init(struct powercc_sender *sender, struct powercc_pacer *pacers, u64 seq,
			 u64 line_rate_bps)
{
	*sender = (struct powercc_sender){
		.pacers = pacers,
		.cap.rate_bps = line_rate_bps,
		.snd_una = seq,
		.snd_nxt = seq,
		.snd_max = seq,
		.wake_ns = U64_MAX,
	};
}

static struct powercc_lane *lane_of(struct powercc_sender *sender)
{
	return &sender->lanes[sender->direction];
}

static void leave_ring(struct powercc_sender *sender)
{
	powercc_pacer_leave(powercc_sender_pacer(sender), &lane_of(sender)->queue);
}

static void rest(struct powercc_sender *sender, u64 now_ns)
{
	for (int way = 0; way < POWERCC_DIRECTIONS; way++)
		powercc_pacer_rest(&sender->pacers[way], &sender->lanes[way].queue, now_ns);
}

static void rest_where_done(struct powercc_sender *sender, u64 now_ns)
{
	for (int way = 0; way < POWERCC_DIRECTIONS; way++) {
		struct powercc_lane *lane = &sender->lanes[way];
		bool waits = lane == lane_of(sender) && sender->wake_ns != U64_MAX;

		if (lane->queue.busy && !waits && sender->snd_una >= lane->end_seq)
			powercc_pacer_rest(&sender->pacers[way], &lane->queue, now_ns);
	}
}

bool powercc_sender_resume(struct powercc_sender *sender, enum powercc_direction direction,
			   u64 now_ns)
{
	if (direction != sender->direction) {
		powercc_sender_withdraw(sender, now_ns);
		sender->direction = direction;
	}
	if (lane_of(sender)->queue.busy || sender->silent)
		return false;

	if (sender->snd_una == sender->snd_max)
		sender->asked_ns = now_ns;
	return powercc_pacer_resume(powercc_sender_pacer(sender), &lane_of(sender)->queue, now_ns);
}

void powercc_sender_withdraw(struct powercc_sender *sender, u64 now_ns)
{
	leave_ring(sender);
	sender->wake_ns = U64_MAX;
	rest_where_done(sender, now_ns);
}

void powercc_sender_move(struct powercc_sender *sender, struct powercc_pacer *pacers, u64 now_ns)
{
	powercc_sender_withdraw(sender, now_ns);
	rest(sender, now_ns);
	for (int way = 0; way < POWERCC_DIRECTIONS; way++)
		sender->lanes[way] = (struct powercc_lane){ .end_seq = sender->lanes[way].end_seq };
	sender->pacers = pacers;
	sender->cap.due_ns = 0;
	sender->timed_head = sender->timed_tail;
}

/* Until when the QP waits for reasons of its own. */
static u64 own_wait_ns(const struct powercc_sender *sender, u64 now_ns)
{
	u64 latest_ns = sender->asked_ns + POWERCC_GAP_MAX_NS;

	/* Its remote QP may be gone, and it must not fill the window of those that work. */
	if (sender->silent && sender->snd_nxt > sender->snd_una)
		return latest_ns;
	if (now_ns >= sender->cap.due_ns)
		return now_ns;
	return powercc_min(latest_ns,
			   sender->cap.due_ns + powercc_sender_pacer(sender)->quantum_ns);
}

static bool must_wait(struct powercc_sender *sender, const struct powercc_request *request,
		      u64 now_ns)
{
	struct powercc_pacer *pacer = powercc_sender_pacer(sender);
	struct powercc_queue *queue = &lane_of(sender)->queue;
	u64 own_ns = own_wait_ns(sender, now_ns);

	sender->wake_ns = own_ns > now_ns ? own_ns : now_ns + POWERCC_GAP_MAX_NS;
	/* With no RTT to go by, only the QP's timeout tells when to repeat its first packet. */
	if (sender->timeouts && sender->snd_nxt == sender->snd_una && !powercc_pacer_has_rtt(pacer))
		return false;
	if (own_ns > now_ns) {
		leave_ring(sender);
		return true;
	}
	if (request->outside_law)
		return false;

	if (pacer->first)
		powercc_pacer_join(pacer, queue);
	if ((!pacer->first || pacer->first == queue) && now_ns >= powercc_pacer_due_ns(pacer))
		return false;

	powercc_pacer_join(pacer, queue);
	return true;
}

static bool wants_ack(const struct powercc_sender *sender, const struct powercc_request *request,
		      u64 now_ns)
{
	const struct powercc_pacer *pacer = powercc_sender_pacer(sender);

	/* The first packet after going back shows whether anything gets through. */
	if (request->seq == sender->snd_una && request->seq < sender->snd_max)
		return true;
	/* The QP's timer needs a few ACKs in each timeout, however seldom its packets are timed. */
	if (now_ns >= sender->asked_ns + PACKET_LIFETIME_NS / POWERCC_SAMPLES_PER_RTT)
		return true;
	if (!powercc_pacer_awaits_ack(pacer) && !powercc_pacer_has_room(pacer, request->bytes))
		return true;
	return powercc_pacer_sample_is_due(pacer, request->bytes) &&
	       (powercc_pacer_is_full_size(pacer, request->bytes) ||
		!powercc_is_adaptive(&pacer->params));
}

enum powercc_verdict powercc_sender_offer(struct powercc_sender *sender,
					  const struct powercc_request *request, u64 now_ns)
{
	if (must_wait(sender, request, now_ns))
		return POWERCC_WAIT;
	if (!powercc_pacer_window_open(powercc_sender_pacer(sender)) && !request->outside_law)
		return POWERCC_PROBE;
	if (!request->asks_ack && wants_ack(sender, request, now_ns))
		return POWERCC_SEND_WITH_ACKREQ;
	return POWERCC_SEND;
}

/* The published profiles take every ACK. adaptive wants a few in an RTT, however many there are. */
static enum powercc_answer answer_to(const struct powercc_pacer *pacer,
				     const struct powercc_request *request, u64 packet_bytes)
{
	if (!request->asks_ack)
		return POWERCC_UNANSWERED;
	if (!powercc_is_adaptive(&pacer->params) ||
	    (powercc_pacer_is_full_size(pacer, packet_bytes) &&
	     powercc_pacer_wants_sample(pacer, request->bytes)))
		return POWERCC_TIMED;
	return POWERCC_ANSWERED;
}

/*
 * An ACK for a packet sent twice may answer either copy (Karn's rule), unless the receiver has
 * refused the first, or that is taken for lost.
 */
static void time_packet(struct powercc_sender *sender, u64 seq, u64 end_bytes, u64 now_ns)
{
	bool again = seq < sender->snd_max;

	if ((again && !sender->refused) ||
	    (u8)(sender->timed_tail - sender->timed_head) == ARRAY_SIZE(sender->timed))
		return;

	sender->timed[sender->timed_tail++ % ARRAY_SIZE(sender->timed)] =
		(struct powercc_timed_packet){
			.psn = seq & POWERCC_PSN_MASK,
			.again = again,
			.direction = sender->direction,
			.end_bytes = end_bytes,
			.sent_ns = now_ns,
		};
}

static void put_in_flight(struct powercc_sender *sender, const struct powercc_request *request,
			  u64 now_ns)
{
	struct powercc_pacer *pacer = powercc_sender_pacer(sender);
	u64 packet_bytes = powercc_div(request->bytes, request->packets);
	enum powercc_answer answer = answer_to(pacer, request, packet_bytes);
	struct powercc_lane *lane = lane_of(sender);

	if (!lane->inflight_bytes) {
		lane->first_seq = request->seq;
		lane->una_bytes = pacer->sent_bytes;
	}
	lane->inflight_bytes += request->bytes;
	if (answer == POWERCC_TIMED)
		time_packet(sender, request->seq, pacer->sent_bytes + packet_bytes, now_ns);
	powercc_pacer_send(pacer, &lane->queue, request->bytes, packet_bytes, answer);
}

static bool awaits_answer(const struct powercc_sender *sender)
{
	return sender->snd_una < sender->asked_seq;
}

void powercc_sender_sent(struct powercc_sender *sender, const struct powercc_request *request,
			 u64 now_ns)
{
	struct powercc_pacer *pacer = powercc_sender_pacer(sender);
	u64 end_seq = request->seq + request->packets;

	powercc_cap_charge(&sender->cap, pacer, request->bytes, now_ns);
	if (!request->outside_law)
		powercc_pacer_charge(pacer, &lane_of(sender)->queue, request->bytes, now_ns);
	if (sender->direction == POWERCC_INBOUND)
		sender->read_bytes = request->packets > 1 ? request->bytes : 0;
	if (request->asks_ack) {
		if (!awaits_answer(sender))
			sender->progress_ns = now_ns;
		sender->asked_seq = powercc_max(sender->asked_seq, end_seq);
		sender->asked_ns = now_ns;
	}
	if (end_seq <= sender->snd_una)
		return;

	/* After a timeout that seemed needless, the first copies have had their time too. */
	if (powercc_pacer_has_rtt(pacer) &&
	    now_ns >= sender->went_back_ns + powercc_pacer_loss_ns(pacer))
		sender->refused = true;
	/* Up to here, an ACK could only answer a first copy, and gave a sample. */
	if (sender->refused && request->seq == sender->snd_una && request->seq < sender->snd_max)
		sender->timed_head = sender->timed_tail;
	if (!request->outside_law)
		put_in_flight(sender, request, now_ns);
	lane_of(sender)->end_seq = end_seq;
	sender->snd_nxt = end_seq;
	sender->snd_max = powercc_max(sender->snd_max, end_seq);
}

/* If the last packet that @ack_seq covers was timed, gives @ack its RTT and its number. */
static void take_sample(struct powercc_sender *sender, enum powercc_direction direction,
			u64 ack_seq, u64 arrived_ns, struct powercc_ack *ack)
{
	u32 rtt_ns = 0;

	for (; sender->timed_head != sender->timed_tail; sender->timed_head++) {
		const struct powercc_timed_packet *packet =
			&sender->timed[sender->timed_head % ARRAY_SIZE(sender->timed)];
		const struct powercc_pacer *pacer = &sender->pacers[packet->direction];
		struct powercc_lane *lane = &sender->lanes[packet->direction];
		u64 seq = powercc_psn_to_seq(packet->psn, ack_seq);
		u32 later_bytes = pacer->sent_bytes - packet->end_bytes;

		if (seq >= ack_seq)
			break;
		ack->ack_seq = powercc_excess(pacer->sent_bytes, later_bytes);
		lane->una_bytes = powercc_max(lane->una_bytes, ack->ack_seq);
		if (seq + 1 != ack_seq || packet->direction != direction)
			continue;

		rtt_ns = arrived_ns - packet->sent_ns;
		/* The first copy may have been only overtaken, or late. */
		if (packet->again && powercc_pacer_has_rtt(pacer))
			rtt_ns = powercc_max(rtt_ns, pacer->law.base_rtt_ns);
	}
	/* An ACK is stamped before it gets the lock, and so may seem older than its packet. */
	ack->rtt_ns = (s32)rtt_ns < 0 ? 0 : rtt_ns;
}

static void heard_from_peer(struct powercc_sender *sender, u64 now_ns)
{
	sender->progress_ns = now_ns;
	sender->timeouts = 0;
	sender->silent = false;
	for (int way = 0; way < POWERCC_DIRECTIONS; way++)
		sender->lanes[way].queue.probes = 0;
}

/* As if a lane's bytes were spread evenly over its sequence numbers, which saves listing them. */
static void acknowledge(struct powercc_sender *sender, u64 ack_seq)
{
	for (int way = 0; way < POWERCC_DIRECTIONS; way++) {
		struct powercc_lane *lane = &sender->lanes[way];
		u64 end_seq = powercc_min(lane->end_seq, sender->snd_nxt);

		if (ack_seq >= end_seq) {
			lane->inflight_bytes = 0;
			lane->una_bytes = lane->queue.end_bytes;
		} else if (ack_seq > lane->first_seq) {
			u64 bytes = powercc_mul_div(lane->inflight_bytes, ack_seq - lane->first_seq,
						    end_seq - lane->first_seq);

			lane->first_seq = ack_seq;
			lane->inflight_bytes -= bytes;
			lane->una_bytes =
				powercc_min(lane->una_bytes + bytes, lane->queue.end_bytes);
		}
	}
	sender->snd_una = ack_seq;
	sender->snd_nxt = powercc_max(sender->snd_nxt, ack_seq);
}

/* All earlier bytes have left the network too, whichever QP sent them and whether they arrived or not. */
static void deliver_up_to(struct powercc_pacer *pacer, u64 end_bytes)
{
	powercc_pacer_deliver(pacer, end_bytes, powercc_excess(end_bytes, pacer->acked_bytes));
}

bool powercc_sender_ack(struct powercc_sender *sender, enum powercc_direction direction,
			u64 ack_seq, u64 arrived_ns, struct powercc_ack *ack)
{
	struct powercc_pacer *pacer = &sender->pacers[direction];
	bool new_rate = false;

	if (ack_seq > sender->snd_una)
		heard_from_peer(sender, ack->now_ns);
	acknowledge(sender, ack_seq);
	take_sample(sender, direction, ack_seq, arrived_ns, ack);
	/* After a needless timeout, only a timed packet shows how many first copies are left. */
	deliver_up_to(pacer, ack->rtt_ns && ack_seq < sender->snd_max ?
				     ack->ack_seq :
				     sender->lanes[direction].una_bytes);
	deliver_up_to(&sender->pacers[!direction], sender->lanes[!direction].una_bytes);

	if (ack->rtt_ns) {
		if (direction == POWERCC_INBOUND)
			ack->step_ns =
				powercc_send_time_ns(sender->read_bytes, pacer->law.committed_bps);
		new_rate = powercc_pacer_sample(pacer, ack);
	}
	rest_where_done(sender, ack->now_ns);
	return new_rate;
}

static void go_back(struct powercc_sender *sender, u64 seq, bool refused)
{
	sender->snd_una = seq;
	sender->snd_nxt = seq;
	sender->refused = refused;
	for (int way = 0; way < POWERCC_DIRECTIONS; way++)
		sender->lanes[way].inflight_bytes = 0;
}

/* What the QP has sent has left the network, but does not count as delivered. */
static void write_off(struct powercc_sender *sender)
{
	for (int way = 0; way < POWERCC_DIRECTIONS; way++) {
		struct powercc_pacer *pacer = &sender->pacers[way];
		u64 end_bytes = sender->lanes[way].queue.end_bytes;

		powercc_pacer_release(pacer, end_bytes,
				      powercc_excess(end_bytes, pacer->acked_bytes));
	}
}

void powercc_sender_rewind(struct powercc_sender *sender, u64 seq)
{
	sender->silent = false;
	sender->asked_seq = seq;
	write_off(sender);
	go_back(sender, seq, true);
}

/* Whether the loss of the first unacknowledged packet for @direction is news. Fills in @ack if so. */
static bool describe_loss(const struct powercc_sender *sender, enum powercc_direction direction,
			  struct powercc_ack *ack)
{
	if (!powercc_pacer_is_since_cut(&sender->pacers[direction],
					sender->lanes[direction].una_bytes))
		return false;

	ack->ack_seq = sender->lanes[direction].una_bytes;
	powercc_pacer_describe(&sender->pacers[direction], ack);
	return true;
}

bool powercc_sender_nak(struct powercc_sender *sender, enum powercc_direction direction, u64 seq,
			struct powercc_ack *ack)
{
	struct powercc_pacer *pacer = &sender->pacers[direction];

	acknowledge(sender, seq);
	heard_from_peer(sender, ack->now_ns);
	powercc_sender_rewind(sender, seq);
	if (!describe_loss(sender, direction, ack))
		return false;

	/* As published, a NAK is also an ACK with no sample. */
	powercc_law_ack(&pacer->law, &pacer->params, *ack);
	powercc_pacer_cut(pacer);
	return true;
}

/* The QP's timer also runs while we hold its packets. Only the wait for an answer is silence. */
bool powercc_sender_timeout(struct powercc_sender *sender, enum powercc_direction direction,
			    u64 seq, struct powercc_ack *ack)
{
	struct powercc_pacer *pacer = &sender->pacers[direction];
	u64 silent_ns = powercc_excess(ack->now_ns, sender->progress_ns);
	bool has_rtt = powercc_pacer_has_rtt(pacer), was_silent = sender->silent;
	bool gone = silent_ns >= (has_rtt ? powercc_pacer_loss_ns(pacer) : PACKET_LIFETIME_NS);

	sender->went_back_ns = ack->now_ns;
	if (!awaits_answer(sender)) {
		go_back(sender, seq, sender->refused && sender->snd_nxt == sender->snd_una);
		return false;
	}

	sender->timeouts += sender->timeouts <= POWERCC_PROBES_MAX;
	go_back(sender, seq, gone);
	/* A QP with a short timeout would use up its retries before its first packet counts as gone. */
	if (!gone && (has_rtt || sender->timeouts <= POWERCC_PROBES_MAX))
		return false;

	write_off(sender);
	sender->silent = true;
	rest(sender, ack->now_ns);
	/* Further timeouts say more about the remote QP than about the path. */
	if (was_silent || !describe_loss(sender, direction, ack))
		return false;

	powercc_pacer_cut(pacer);
	return true;
}
