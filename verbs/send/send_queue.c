// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "../completion/cq_ex.h"
#include "../completion/polling.h"
#include "../completion/segments.h"
#include "../pacing/route.h"

/* A longer message is an error on most NICs, which its segments would not be. */
#define MESSAGE_BYTES_MAX (1ULL << 31)

/*
 * ConnectX may return a READ of up to this size in its completion, and the provider then copies the
 * data to the SGE's address. That is wrong for a GPU's memory, so no READ is cut to such a rest.
 */
#define SCATTER_BYTES_MAX 64

/* An idle QP sends a request of up to this size, one of the largest packets, past a full window. */
#define SHORT_BYTES_MAX 4096

int send_queue_init(struct send_queue *sq, const struct ibv_qp_cap *cap, bool signal_all)
{
	sq->end = &sq->first;
	sq->cap = *cap;
	sq->signal_all = signal_all ? IBV_SEND_SIGNALED : 0;
	sq->max_rd_atomic = U32_MAX;
	sq->mask = ~0U >> __builtin_clz((cap->max_send_wr - 1) | 1);
	sq->segments = calloc(sq->mask + 1, sizeof(*sq->segments));
	sq->clocked = calloc(sq->mask + 1, sizeof(*sq->clocked));
	sq->sges = calloc(cap->max_send_sge + 1, sizeof(*sq->sges));
	return sq->segments && sq->clocked && sq->sges ? 0 : ENOMEM;
}

void send_queue_free(struct send_queue *sq)
{
	free(sq->segments);
	free(sq->clocked);
	free(sq->sges);
}

static u32 free_slots(const struct send_queue *sq)
{
	return sq->cap.max_send_wr - (sq->tail - sq->head);
}

static bool is_open(const struct send_queue *sq)
{
	return free_slots(sq) && !(sq->paused | sq->blocked | sq->failed);
}

/*
 * Nothing tells how many READs the responder can take, and max_rd_atomic may be too high. So no more
 * segments are in flight than the program has had requests outstanding.
 */
static u32 read_slots(const struct send_queue *sq)
{
	return powercc_clamp(sq->read_requests_peak, 1, sq->max_rd_atomic);
}

static bool is_whole_read(const struct qp *qp, const struct ibv_send_wr *wr)
{
	return wr->opcode == IBV_WR_RDMA_READ && qp->context->device->provider->whole_reads;
}

static bool can_be_cut(const struct qp *qp, const struct ibv_send_wr *wr, u64 bytes)
{
	const struct device *device = qp->context->device;

	return bytes <= MESSAGE_BYTES_MAX && request_can_be_cut(wr, device->cuts_immediate) &&
	       !is_whole_read(qp, wr);
}

/*
 * A long READ's unpaced data fills a queue in which the ACKs of all that we send wait. The law would
 * take that for congestion in the other direction, and so keeps out of both.
 */
static bool is_uncut(const struct qp *qp, const struct ibv_send_wr *wr, u64 bytes)
{
	if (qp->peer->whole_reads && !request_takes_read_slot(wr->opcode))
		return true;
	return bytes > POWERCC_WHOLE_BYTES_MAX && !can_be_cut(qp, wr, bytes);
}

static struct powercc_segmenter *segmenter_for(const struct qp *qp, u32 opcode)
{
	return &qp_lane(qp, opcode)->segmenter;
}

/* A segment is in flight. */
static bool is_stuck(const struct qp *qp)
{
	static const struct powercc_segment passed;
	const struct send_queue *sq = &qp->sq;
	u32 place = sq->head & sq->mask;

	return powercc_segmenter_is_stuck(
		segmenter_for(qp, sq->segments[place].opcode), &sq->stream,
		sq->segments[place].flags & SEGMENT_CLOCKED ? &sq->clocked[place].paced : &passed);
}

/* Without a spare entry in the CQ for its completion, a request cannot be cut or timed. */
static bool has_spare(const struct cq *cq)
{
	return cq->hidden < cq->spare;
}

/*
 * What the NIC would hold back waits here instead, or the wait would count as an RTT. Some of the
 * CQ's spare entries are kept for QPs that use none.
 */
static bool is_ready(const struct qp *qp, const struct ibv_send_wr *wr)
{
	const struct send_queue *sq = &qp->sq;
	const struct cq *cq = qp->cq;

	if (!is_open(sq) || !send_queue_awaits_completion(sq))
		return is_open(sq);
	if (sq->hidden && cq->hidden + powercc_min(cq->qp_count, cq->spare / 2) >= cq->spare)
		return false;
	return qp->peer->key.observed ||
	       (!is_stuck(qp) && !(wr->send_flags & IBV_SEND_FENCE && sq->read_segments) &&
		!(request_takes_read_slot(wr->opcode) && sq->read_segments >= read_slots(sq)));
}

/* One that is begun keeps a slot free for its rest, in case that has to hurry. */
static bool first_is_ready(const struct qp *qp)
{
	const struct send_queue *sq = &qp->sq;

	return sq->first && is_ready(qp, &sq->first->wr) &&
	       (free_slots(sq) > 1 || !send_queue_awaits_completion(sq));
}

static void start_holding(struct qp *qp, u64 now_ns)
{
	qp->sq.held_since_ns = now_ns;
	qp->sq.lane_window_ns = lane_window_ns(qp_waiting_lane(qp), now_ns);
}

void send_queue_account(struct qp *qp, u64 now_ns)
{
	if (!qp->sq.held)
		return;
	qp->traffic.totals[POWERCC_TOTAL_held_ns] += now_ns - qp->sq.held_since_ns;
	qp->window_ns += lane_window_ns(qp_waiting_lane(qp), now_ns) - qp->sq.lane_window_ns;
	start_holding(qp, now_ns);
}

static void set_ready(struct qp *qp, bool ready)
{
	struct lane *lane = qp_waiting_lane(qp);
	struct pacer *pacer = qp->pacer;

	deadline_set(
		&pacer->peers, &qp->sq.cap_deadline,
		powercc_segmenter_update(&lane->segmenter, &qp->sq.stream, ready, pacer->now_ns));
	lane_reschedule(&pacer->peers, lane, pacer->now_ns);
}

static void change_lane(struct qp *qp, struct peer *peer, enum powercc_direction direction)
{
	send_queue_account(qp, qp->pacer->now_ns);
	set_ready(qp, false);
	qp->peer = peer;
	qp->sq.direction = direction;
	start_holding(qp, qp->pacer->now_ns);
}

void send_queue_update(struct qp *qp)
{
	const struct request *first = qp->sq.first;

	if (first && qp_lane(qp, first->wr.opcode) != qp_waiting_lane(qp))
		change_lane(qp, qp->peer, !qp->sq.direction);
	set_ready(qp, first_is_ready(qp));
}

static void count_waiting_qps(struct pacer *pacer, int change)
{
	__atomic_store_n(&pacer->waiting_qps, pacer->waiting_qps + change, __ATOMIC_RELAXED);
}

static void append(struct qp *qp, struct request *request)
{
	struct send_queue *sq = &qp->sq;
	struct pacer *pacer = qp->pacer;

	*sq->end = request;
	sq->end = &request->next;
	if (sq->held++)
		return;
	start_holding(qp, pacer_now_ns(pacer));
	pacer->progress_ns = pacer->now_ns;
	count_waiting_qps(pacer, 1);
	if (qp->recv_cq && qp->recv_cq->pacer != pacer)
		__atomic_store_n(&qp->recv_cq->assisted, pacer, __ATOMIC_RELEASE);
}

void send_queue_drop_first(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;
	struct request *request = sq->first;

	sq->first = request->next;
	free(request);
	if (!sq->first) {
		send_queue_account(qp, qp->pacer->now_ns);
		count_waiting_qps(qp->pacer, -1);
		sq->end = &sq->first;
	}
	sq->held--;
}

/* @change is 1, or -1 for a request that the provider has not taken after all. */
static inline void count_request(struct qp *qp, u32 opcode, u64 bytes, int change)
{
	struct send_queue *sq = &qp->sq;
	u32 class = powercc_min(opcode, OPCODE_CLASSES - 1);

	sq->requests += change;
	qp->posted[class].requests += change;
	qp->posted[class].bytes += change * bytes;
	if (request_takes_read_slot(opcode)) {
		sq->read_requests += change;
		sq->read_requests_peak = powercc_max(sq->read_requests_peak, sq->read_requests);
	}
}

/* Enters @wr, which is the library's own copy, into the ring. Then it has to be given to the NIC. */
static inline void enter(struct qp *qp, struct ibv_send_wr *wr, u32 opcode, u64 bytes, u32 flags)
{
	struct send_queue *sq = &qp->sq;
	u32 number = sq->tail++;

	if (request_takes_read_slot(opcode)) {
		flags |= SEGMENT_READS;
		sq->read_segments++;
	}
	if (flags & SEGMENT_SIGNALLED) {
		sq->signalled_end = number + 1;
		qp->cq->awaited++;
	}
	sq->segments[number & sq->mask] = (struct segment){ wr->wr_id, bytes, opcode, flags };
	wr->wr_id = segment_id(qp->index, number);
}

static bool is_signalled(const struct send_queue *sq, const struct ibv_send_wr *wr)
{
	return (wr->send_flags | sq->signal_all) & IBV_SEND_SIGNALED;
}

/* Only a completion frees slots, and a program for Soft-RoCE need never ask for one. */
static bool may_stay_unsignalled(const struct send_queue *sq)
{
	return powercc_min(sq->tail - sq->signalled_end, sq->tail - sq->head) <
	       sq->cap.max_send_wr / 2;
}

/*
 * As enter(), once the clock has been read. @wr is the next @bytes of @request, or all of a request
 * that has not waited if that is NULL. A segment that is not @paced stays outside the law.
 */
static void enter_clocked(struct qp *qp, struct ibv_send_wr *wr, u64 bytes,
			  const struct request *request, bool paced)
{
	struct send_queue *sq = &qp->sq;
	struct clocked_segment *clocked = &sq->clocked[sq->tail & sq->mask];
	struct powercc_segmenter *segmenter = segmenter_for(qp, wr->opcode);
	bool leads = request && request->sent_bytes + bytes < request->bytes;
	u32 flags = SEGMENT_CLOCKED | (leads ? SEGMENT_LEADS : 0);
	struct cq *cq = qp->cq;

	clocked->request_bytes = request ? request->bytes : bytes;
	clocked->paced = (paced ? powercc_segmenter_sent : powercc_segmenter_sent_uncut)(
		segmenter, &sq->stream, bytes, qp->pacer->now_ns);
	qp->pacer->timed_segments += clocked->paced.timed;
	if (!paced && bytes > POWERCC_WHOLE_BYTES_MAX) {
		qp->traffic.uncut_requests++;
		qp->traffic.uncut_bytes += bytes;
		/* Without a completion, nothing would tell when it has ended. */
		if (is_whole_read(qp, wr) && (is_signalled(sq, wr) || has_spare(cq))) {
			flags |= SEGMENT_DELAYS_ACKS;
			qp->peer->whole_reads++;
		}
	}
	/* Extended polls would slow a stream of short requests by half. */
	if (clocked->paced.timed && cq->extended && cq->extended->stamps &&
	    (request || bytes > segmenter->passing_bytes / 4) && bytes > POWERCC_SMALL_BYTES) {
		flags |= SEGMENT_STAMPED;
		cq->stamped++;
	}

	if (!leads && is_signalled(sq, wr)) {
		flags |= SEGMENT_SIGNALLED;
	} else if (paced || flags & SEGMENT_DELAYS_ACKS ||
		   (clocked->request_bytes != bytes && has_spare(cq)) ||
		   !may_stay_unsignalled(sq)) {
		flags |= SEGMENT_SIGNALLED | SEGMENT_HIDDEN;
		wr->send_flags |= IBV_SEND_SIGNALED;
		sq->hidden++;
		cq->hidden++;
		events_mute(cq);
	}
	enter(qp, wr, request ? request->wr.opcode : wr->opcode, bytes, flags);
}

/* The provider posts the bind of a window of type 1 by itself, so that comes alone. */
static int bind_type_1(struct qp *qp, const struct ibv_send_wr *wr)
{
	struct ibv_mw_bind bind = { wr->wr_id, wr->send_flags, wr->bind_mw.bind_info };
	struct ibv_mw window = *wr->bind_mw.mw;

	return qp->context->provider.context.ops.bind_mw(qp->verbs, &window, &bind);
}

/* Posts a list of @count that have been entered. Returns how many the provider has taken. */
static inline u32 give_to_nic(struct qp *qp, struct ibv_send_wr *list, u32 count, int *err)
{
	struct ibv_send_wr *bad = list;
	u32 taken;

	list[count - 1].next = NULL;
	*err = list->opcode == OPCODE_BIND_TYPE_1 ?
		       bind_type_1(qp, list) :
		       qp->context->provider.context.ops.post_send(qp->verbs, list, &bad);
	/* rxe names none if only its doorbell has failed. */
	taken = *err && bad ? bad - list : count;
	qp->traffic.segments += taken;
	for (u32 i = taken; i < count; i++)
		segments_undo(qp);
	return taken;
}

/* How much of the @left bytes of a request go next. */
static u64 next_bytes(const struct qp *qp, const struct ibv_send_wr *wr, u64 left)
{
	const struct send_queue *sq = &qp->sq;
	bool reads = wr->opcode == IBV_WR_RDMA_READ;
	u64 bytes;

	if (!can_be_cut(qp, wr, left))
		return left;
	bytes = powercc_segmenter_cut(segmenter_for(qp, wr->opcode), &sq->stream, left,
				      reads ? read_slots(sq) : sq->cap.max_send_wr);
	return reads && left - bytes <= SCATTER_BYTES_MAX ? left : bytes;
}

/* The provider would have refused the request at the post. Now that is too late, and the QP fails. */
static void fail_refused(struct qp *qp)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };
	enum ibv_qp_state state = qp->verbs->state;

	/* Unless it has failed already. */
	qp->sq.refused = route_state(qp) != IBV_QPS_ERR;
	qp_modify_provider(qp, &attr, IBV_QP_STATE);
	qp->verbs->state = state;
	segments_fail(qp);
	segments_flush(qp->cq);
}

/* Sends the next @bytes of the first request. Returns whether the provider has taken them. */
static bool send_first(struct qp *qp, u64 bytes, bool paced)
{
	struct send_queue *sq = &qp->sq;
	struct request *request = sq->first;
	bool last = request->sent_bytes + bytes == request->bytes;
	struct ibv_send_wr wr;
	int err;

	request_cut(request, bytes, &wr, sq->sges);
	enter_clocked(qp, &wr, bytes, request, paced);
	if (!give_to_nic(qp, &wr, 1, &err)) {
		sq->blocked = true;
		if (!send_queue_awaits_completion(sq))
			fail_refused(qp);
		return false;
	}

	qp->traffic.cut_requests += !request->sent_bytes && !last;
	request_advance(request, bytes);
	if (last)
		send_queue_drop_first(qp);
	return true;
}

/* What is outside the law need not wait for its turn or for the window, only for a cap. */
static bool may_go_uncut(const struct qp *qp, const struct ibv_send_wr *wr, u64 bytes)
{
	return is_uncut(qp, wr, bytes) && is_open(&qp->sq) &&
	       (may_stay_unsignalled(&qp->sq) || is_signalled(&qp->sq, wr) || is_ready(qp, wr)) &&
	       powercc_stream_is_within_cap(&qp->sq.stream, qp->pacer->now_ns);
}

void send_queue_release(struct lane *lane)
{
	struct qp *qp =
		container_of(powercc_segmenter_turn(&lane->segmenter), struct qp, sq.stream);
	const struct request *first = qp->sq.first;
	u64 left = first->bytes - first->sent_bytes;
	bool paced = !is_uncut(qp, &first->wr, left) && has_spare(qp->cq);
	bool sent = send_first(qp, paced ? next_bytes(qp, &first->wr, left) : left, paced);

	while (sent && (first = qp->sq.first) && may_go_uncut(qp, &first->wr, first->bytes))
		sent = send_first(qp, first->bytes, false);
	send_queue_update(qp);
}

void send_queue_hurry(struct qp *qp, u32 count)
{
	struct send_queue *sq = &qp->sq;

	pacer_now_ns(qp->pacer);
	sq->blocked = false;
	while (count-- && sq->first && free_slots(sq) && !sq->failed &&
	       send_first(qp, sq->first->bytes - sq->first->sent_bytes, false))
		continue;
	send_queue_update(qp);
}

/* Not inlined, so that a request that passes does not pay for its registers. */
static __attribute__((noinline)) bool enter_paced(struct qp *qp, struct ibv_send_wr *wr, u64 bytes)
{
	struct powercc_segmenter *segmenter = segmenter_for(qp, wr->opcode);
	const struct powercc_pacer *shared = &segmenter->pacer;
	u64 now_ns = pacer_now_ns(qp->pacer);
	bool offered = powercc_segmenter_offer(segmenter, &qp->sq.stream, now_ns);
	bool uncut = may_go_uncut(qp, wr, bytes);

	/* Stuck QPs may have filled the window. */
	if (bytes <= (powercc_pacer_has_rtt(shared) ? SHORT_BYTES_MAX : POWERCC_SMALL_BYTES) &&
	    !send_queue_awaits_completion(&qp->sq))
		offered |= powercc_pacer_rate_due_ns(shared) <= now_ns &&
			   powercc_stream_is_within_cap(&qp->sq.stream, now_ns);
	if (!uncut && (!offered || !has_spare(qp->cq) || is_uncut(qp, wr, bytes) ||
		       !is_ready(qp, wr) || next_bytes(qp, wr, bytes) != bytes))
		return false;
	enter_clocked(qp, wr, bytes, NULL, !uncut);
	return true;
}

/*
 * Hardware frees a request's place only when the program has polled its completion. A program may
 * rely on that, and post until it is refused.
 */
static inline u32 room_of(const struct qp *qp)
{
	if (cq_aside_count(qp->cq) > (u32)qp->cq->verbs->cqe)
		return 0;
	return qp->sq.cap.max_send_wr - qp->sq.requests;
}

/* Leaves @wr at the first of them. */
static __attribute__((noinline)) void take_back(struct qp *qp, struct ibv_send_wr **wr, u32 taken,
						u32 count)
{
	const struct ibv_send_wr *list = qp->pacer->list;

	for (u32 i = 0; i < count; i++) {
		if (i < taken)
			*wr = (*wr)->next;
		else
			count_request(qp, list[i].opcode, request_bytes(&list[i]), -1);
	}
}

/* A small request of an idle QP needs no free path, as stuck QPs may have filled the window. */
static inline bool passes(const struct qp *qp, u32 opcode, u64 bytes)
{
	struct powercc_segmenter *segmenter = segmenter_for(qp, opcode);

	return !qp->sq.stream.capped &&
	       (powercc_segmenter_is_free(segmenter) ||
		(bytes <= POWERCC_SMALL_BYTES && !send_queue_awaits_completion(&qp->sq))) &&
	       powercc_segmenter_pass(segmenter, bytes);
}

/* Gives the NIC the requests from *@wr on that may go now and whole, as one list, and moves past them. */
static inline __attribute__((always_inline)) int post_directly(struct qp *qp,
							       struct ibv_send_wr **wr)
{
	struct ibv_send_wr *list = qp->pacer->list, *copy = list, *next = *wr;
	struct send_queue *sq = &qp->sq;
	const struct ibv_send_wr *end = list + powercc_min(free_slots(sq), PACER_LIST_MAX);
	u32 count, taken;
	int err;

	do {
		u32 opcode = next->opcode, signalled = is_signalled(sq, next);
		u64 bytes = request_bytes(next);

		request_clone(copy, next);
		copy->next = copy + 1;
		if ((signalled || may_stay_unsignalled(sq)) && passes(qp, opcode, bytes))
			enter(qp, copy, opcode, bytes, signalled ? SEGMENT_SIGNALLED : 0);
		else if (!enter_paced(qp, copy, bytes))
			break;
		count_request(qp, opcode, bytes, 1);
		next = next->next;
	} while (++copy < end && next);

	count = copy - list;
	if (!count)
		return 0;
	taken = give_to_nic(qp, list, count, &err);
	if (taken < count)
		take_back(qp, wr, taken, count);
	else
		*wr = next;
	return err;
}

/* ionic refuses a flag that the opcode has no use for. */
static bool has_stray_flag(const struct ibv_send_wr *wr)
{
	return (wr->send_flags & IBV_SEND_SOLICITED && !request_takes_receive(wr->opcode)) ||
	       (wr->send_flags & IBV_SEND_INLINE && request_takes_read_slot(wr->opcode));
}

static bool is_familiar(const struct send_queue *sq, const struct ibv_send_wr *wr)
{
	return (has_stray_flag(wr) ? sq->lenient_opcodes : sq->opcodes) &
	       request_opcode_bit(wr->opcode);
}

/* The provider judges a request that the library cannot vouch for, and those before it cannot wait. */
static int ask_provider(struct qp *qp, const struct ibv_send_wr *wr, u64 bytes)
{
	struct ibv_send_wr copy = *wr;
	int err;

	enter_clocked(qp, &copy, bytes, NULL, false);
	if (!give_to_nic(qp, &copy, 1, &err))
		return err;
	qp->sq.opcodes |= request_opcode_bit(wr->opcode);
	if (has_stray_flag(wr))
		qp->sq.lenient_opcodes |= request_opcode_bit(wr->opcode);
	count_request(qp, wr->opcode, bytes, 1);
	return 0;
}

static __attribute__((noinline)) int hold(struct qp *qp, const struct ibv_send_wr *wr)
{
	struct send_queue *sq = &qp->sq;
	u64 bytes = request_bytes(wr);
	bool valid = request_is_valid(wr, bytes, &sq->cap);
	struct request *request;

	if (!valid || !is_familiar(sq, wr)) {
		send_queue_hurry(qp, U32_MAX);
		if (!sq->first && free_slots(sq) && !sq->failed)
			return ask_provider(qp, wr, bytes);
	}
	request = valid ? request_copy(wr, bytes) : NULL;
	if (!request)
		return valid ? ENOMEM : EINVAL;

	count_request(qp, wr->opcode, bytes, 1);
	append(qp, request);
	if (sq->failed)
		segments_fail(qp);
	else if (sq->first == request)
		send_queue_update(qp);
	return 0;
}

static inline bool has_room(struct qp *qp, u32 count)
{
	if (room_of(qp) < count && cq_is_filtered(qp->cq))
		poll_aside(qp->cq);
	return room_of(qp) >= count;
}

/* @err is from the attempt to post @wr directly, if there has been one. */
static __attribute__((noinline)) int post_rest(struct qp *qp, struct ibv_send_wr *wr, u32 least,
					       struct ibv_send_wr **bad, int err)
{
	struct send_queue *sq = &qp->sq;

	for (; wr; least = 1) {
		const struct ibv_send_wr *first = wr;

		/* The provider's queue may be full of the library's own segments. */
		if (err == ENOMEM && sq->hidden)
			sq->blocked = true;
		else if (err)
			break;

		err = has_room(qp, least) ? 0 : ENOMEM;
		if (err)
			break;
		if (!sq->first && is_open(sq))
			err = post_directly(qp, &wr);
		if (err || wr != first)
			continue;
		err = hold(qp, wr);
		if (err)
			break;
		wr = wr->next;
	}
	sq->blocked &= sq->first != NULL;
	if (qp->cq->failed_qps)
		segments_flush(qp->cq);
	if (err)
		*bad = wr;
	return err;
}

int send_queue_post(struct qp *qp, struct ibv_send_wr *wr, u32 least, struct ibv_send_wr **bad)
{
	const struct ibv_send_wr *first = wr;
	int err = 0;

	if (wr && !qp->sq.first && is_open(&qp->sq) && room_of(qp) >= least)
		err = post_directly(qp, &wr);
	return wr || err ? post_rest(qp, wr, wr == first ? least : 1, bad, err) : 0;
}

/* The old peer must not wait for the segments in flight, and the new one does not know them. */
void send_queue_move(struct qp *qp, struct peer *peer)
{
	struct send_queue *sq = &qp->sq;
	struct peer *old = qp->peer;
	u64 now_ns = pacer_now_ns(qp->pacer);

	segments_disown(qp);
	change_lane(qp, peer, sq->direction);
	for (int way = 0; way < POWERCC_DIRECTIONS; way++) {
		powercc_segmenter_update(&old->lanes[way].segmenter, &sq->stream, false, now_ns);
		lane_reschedule(&qp->pacer->peers, &old->lanes[way], now_ns);
	}
	sq->stream = (struct powercc_stream){};
	send_queue_update(qp);
}

void send_queue_cap(struct qp *qp, bool capped, u64 rate_bps)
{
	qp->sq.stream.capped = capped;
	qp->sq.stream.cap = (struct powercc_cap){ .rate_bps = rate_bps };
	pacer_now_ns(qp->pacer);
	send_queue_update(qp);
}
