// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "cq_ex.h"
#include "polling.h"
#include "route.h"
#include "segments.h"

/* A longer message is an error on most NICs, which its segments would not be. */
#define MESSAGE_BYTES_MAX (1ULL << 31)

/*
 * ConnectX may return a READ of up to this size in its completion, and the provider then copies the
 * data to the SGE's address. That is wrong for a GPU's memory, so no READ is cut to such a rest.
 */
#define SCATTER_BYTES_MAX 64

int send_queue_init(struct send_queue *sq, const struct ibv_qp_cap *cap, bool signal_all)
{
	sq->end = &sq->first;
	sq->cap = *cap;
	sq->signal_all = signal_all ? IBV_SEND_SIGNALED : 0;
	sq->max_rd_atomic = U32_MAX;
	sq->mask = ~0U >> __builtin_clz((cap->max_send_wr - 1) | 1);
	sq->segments = calloc(sq->mask + 1, sizeof(*sq->segments));
	sq->sges = calloc(cap->max_send_sge + 1, sizeof(*sq->sges));
	return sq->segments && sq->sges ? 0 : ENOMEM;
}

void send_queue_free(struct send_queue *sq)
{
	free(sq->segments);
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

static bool can_be_cut(const struct qp *qp, const struct ibv_send_wr *wr, u64 bytes)
{
	return bytes <= MESSAGE_BYTES_MAX &&
	       request_can_be_cut(wr, qp->context->device->cuts_immediate);
}

static bool is_uncut(const struct qp *qp, const struct ibv_send_wr *wr, u64 bytes)
{
	return bytes > POWERCC_WHOLE_BYTES_MAX && !can_be_cut(qp, wr, bytes);
}

/*
 * What the NIC would hold back waits here instead, or the wait would count as an RTT. Each QP may
 * have one hidden completion, and the CQ's other spare entries are shared.
 */
static bool is_ready(const struct qp *qp, const struct ibv_send_wr *wr)
{
	const struct powercc_scheduler *scheduler = &qp->peer->scheduler;
	const struct send_queue *sq = &qp->sq;
	const struct cq *cq = qp->cq;

	if (!is_open(sq) || !send_queue_awaits_completion(sq))
		return is_open(sq);
	if (sq->hidden && cq->hidden + cq->qp_count >= cq->spare)
		return false;
	return scheduler->params.observe_only ||
	       (!powercc_scheduler_is_stuck(scheduler, &sq->turn,
					    &sq->segments[sq->head & sq->mask].paced) &&
		!(wr->send_flags & IBV_SEND_FENCE && sq->read_segments) &&
		!(request_takes_read_slot(wr->opcode) && sq->read_segments >= read_slots(sq)));
}

/* One that is begun keeps a slot free for its rest, in case that has to hurry. */
static bool first_is_ready(const struct qp *qp)
{
	const struct send_queue *sq = &qp->sq;

	return sq->first && is_ready(qp, &sq->first->wr) &&
	       (free_slots(sq) > 1 || !send_queue_awaits_completion(sq));
}

void send_queue_update(struct qp *qp)
{
	if (first_is_ready(qp))
		powercc_scheduler_join(&qp->peer->scheduler, &qp->sq.turn);
	else
		powercc_scheduler_leave(&qp->peer->scheduler, &qp->sq.turn);
	peer_reschedule(&qp->pacer->peers, qp->peer, qp->pacer->now_ns);
}

static void start_holding(struct qp *qp, u64 now_ns)
{
	qp->sq.held_since_ns = now_ns;
	qp->sq.peer_window_ns = peer_window_ns(qp->peer, now_ns);
}

void send_queue_account(struct qp *qp, u64 now_ns)
{
	if (!qp->sq.held)
		return;
	qp->traffic.totals[POWERCC_TOTAL_held_ns] += now_ns - qp->sq.held_since_ns;
	qp->window_ns += peer_window_ns(qp->peer, now_ns) - qp->sq.peer_window_ns;
	start_holding(qp, now_ns);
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
	u64 *totals = qp->traffic.totals;

	sq->requests += change;
	if (opcode <= IBV_WR_RDMA_WRITE_WITH_IMM) {
		totals[POWERCC_TOTAL_writes] += change;
		totals[POWERCC_TOTAL_write_bytes] += change * bytes;
	} else if (request_takes_receive(opcode)) {
		totals[POWERCC_TOTAL_sends] += change;
		totals[POWERCC_TOTAL_send_bytes] += change * bytes;
	} else if (request_takes_read_slot(opcode)) {
		sq->read_requests += change;
		sq->read_requests_peak = powercc_max(sq->read_requests_peak, sq->read_requests);
		if (opcode == IBV_WR_RDMA_READ) {
			totals[POWERCC_TOTAL_reads] += change;
			totals[POWERCC_TOTAL_read_bytes] += change * bytes;
		}
	}
}

/* Enters @wr, which is the library's own copy, into the ring. Then it has to be given to the NIC. */
static inline struct segment *enter(struct qp *qp, struct ibv_send_wr *wr, u64 bytes,
				    bool signalled, struct powercc_segment paced)
{
	struct send_queue *sq = &qp->sq;
	struct segment *segment = &sq->segments[sq->tail & sq->mask];

	*segment = (struct segment){
		.wr_id = wr->wr_id,
		.bytes = bytes,
		.opcode = wr->opcode,
		.last = true,
		.signalled = signalled,
		.paced = paced,
	};
	wr->wr_id = segment_id(qp->index, sq->tail++);
	sq->read_segments += request_takes_read_slot(wr->opcode);
	qp->traffic.segments++;
	qp->sent_bytes += bytes;
	if (signalled) {
		sq->signalled_end = sq->tail;
		qp->cq->awaited++;
	}
	return segment;
}

static bool is_signalled(const struct send_queue *sq, const struct ibv_send_wr *wr)
{
	return (wr->send_flags | sq->signal_all) & IBV_SEND_SIGNALED;
}

/* Only a completion frees slots, and a program for Soft-RoCE need never ask for one. */
static bool may_stay_unsignalled(const struct send_queue *sq)
{
	return sq->tail - (send_queue_awaits_completion(sq) ? sq->signalled_end : sq->head) <
	       sq->cap.max_send_wr / 2;
}

/* As enter(), once the clock has been read. A segment that is not @paced stays outside the law. */
static struct segment *enter_clocked(struct qp *qp, struct ibv_send_wr *wr, u64 bytes, bool last,
				     bool paced)
{
	struct powercc_scheduler *scheduler = &qp->peer->scheduler;
	struct send_queue *sq = &qp->sq;
	bool visible = last && is_signalled(sq, wr);
	bool signalled = visible || paced || !may_stay_unsignalled(sq);
	struct cq *cq = qp->cq;
	struct segment *segment =
		enter(qp, wr, bytes, signalled,
		      (paced ? powercc_scheduler_sent : powercc_scheduler_sent_uncut)(
			      scheduler, &sq->turn, bytes, qp->pacer->now_ns));

	segment->last = last;
	if (!paced && bytes > POWERCC_WHOLE_BYTES_MAX) {
		qp->traffic.uncut_requests++;
		qp->traffic.uncut_bytes += bytes;
	}
	/* Extended polls would slow a stream of small requests by half. */
	segment->stamped = segment->paced.sent_ns && bytes > POWERCC_SMALL_BYTES && cq->extended &&
			   cq->extended->stamps;
	cq->stamped += segment->stamped;
	qp->pacer->timed_segments += segment->paced.sent_ns != 0;
	if (signalled && !visible) {
		wr->send_flags |= IBV_SEND_SIGNALED;
		segment->hidden = true;
		sq->hidden++;
		cq->hidden++;
		events_mute(cq);
	}
	return segment;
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
	bytes = powercc_scheduler_cut(&qp->peer->scheduler, left,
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
	struct segment *segment;
	struct ibv_send_wr wr;
	int err;

	request_cut(request, bytes, &wr, sq->sges);
	segment = enter_clocked(qp, &wr, bytes, last, paced);
	segment->opcode = request->wr.opcode;
	segment->cut = bytes != request->bytes;
	segment->request_bytes = request->bytes;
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
	const struct powercc_scheduler *scheduler = &qp->peer->scheduler;

	return is_uncut(qp, wr, bytes) && is_open(&qp->sq) &&
	       (may_stay_unsignalled(&qp->sq) || is_signalled(&qp->sq, wr) || is_ready(qp, wr)) &&
	       (!scheduler->capped || scheduler->params.observe_only ||
		powercc_scheduler_rate_due_ns(scheduler) <= qp->pacer->now_ns);
}

void send_queue_release(struct peer *peer)
{
	struct powercc_queue *turn = powercc_scheduler_turn(&peer->scheduler);
	struct qp *qp = (void *)turn - offsetof(struct qp, sq.turn);
	const struct request *first = qp->sq.first;
	u64 left = first->bytes - first->sent_bytes;
	bool sent =
		send_first(qp, next_bytes(qp, &first->wr, left), !is_uncut(qp, &first->wr, left));

	while (sent && (first = qp->sq.first) && may_go_uncut(qp, &first->wr, first->bytes))
		sent = send_first(qp, first->bytes, false);
	send_queue_update(qp);
}

void send_queue_hurry(struct qp *qp, u32 count)
{
	struct send_queue *sq = &qp->sq;

	pacer_now_ns(qp->pacer);
	while (count-- && sq->first && free_slots(sq) && !sq->failed &&
	       send_first(qp, sq->first->bytes - sq->first->sent_bytes, false))
		continue;
	send_queue_update(qp);
}

/* Not inlined, so that a request that passes does not pay for its registers. */
static __attribute__((noinline)) bool enter_paced(struct qp *qp, struct ibv_send_wr *wr, u64 bytes)
{
	struct powercc_scheduler *scheduler = &qp->peer->scheduler;
	u64 now_ns = pacer_now_ns(qp->pacer);
	bool offered = powercc_scheduler_offer(scheduler, now_ns);
	bool uncut = may_go_uncut(qp, wr, bytes);

	/* Stuck QPs may have filled the window. */
	if (bytes <= POWERCC_SMALL_BYTES && !send_queue_awaits_completion(&qp->sq))
		offered |= powercc_scheduler_rate_due_ns(scheduler) <= now_ns;
	if (!uncut && (!offered || is_uncut(qp, wr, bytes) || !is_ready(qp, wr) ||
		       next_bytes(qp, wr, bytes) != bytes))
		return false;
	enter_clocked(qp, wr, bytes, true, !uncut);
	return true;
}

/* Enters the copy @wr if it may go now and whole. */
static inline bool try_to_enter(struct qp *qp, struct ibv_send_wr *wr)
{
	struct powercc_scheduler *scheduler = &qp->peer->scheduler;
	struct send_queue *sq = &qp->sq;
	bool signalled = is_signalled(sq, wr);
	u64 bytes = request_bytes(wr);

	if (powercc_scheduler_passes(scheduler, bytes, !send_queue_awaits_completion(sq)) &&
	    (signalled || may_stay_unsignalled(sq)))
		enter(qp, wr, bytes, signalled,
		      powercc_scheduler_passed(scheduler, &sq->turn, bytes, signalled));
	else if (!enter_paced(qp, wr, bytes))
		return false;
	count_request(qp, wr->opcode, bytes, 1);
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

/* Gives the NIC the requests from *@wr on that may go now, as one list, and moves past them. */
static inline int post_directly(struct qp *qp, struct ibv_send_wr **wr)
{
	struct send_queue *sq = &qp->sq;
	struct ibv_send_wr *list = qp->pacer->list, *next = *wr;
	u32 most = powercc_min(powercc_min(room_of(qp), free_slots(sq)), PACER_LIST_MAX);
	u32 count = 0, taken;
	int err;

	for (; next && count < most; next = next->next, count++) {
		list[count] = *next;
		list[count].next = &list[count + 1];
		if (!try_to_enter(qp, &list[count]))
			break;
	}
	if (!count)
		return 0;

	taken = give_to_nic(qp, list, count, &err);
	for (u32 i = taken; i < count; i++)
		count_request(qp, list[i].opcode, request_bytes(&list[i]), -1);
	if (taken < count) {
		for (next = *wr; taken--;)
			next = next->next;
	}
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

	enter_clocked(qp, &copy, bytes, true, false);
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
	else if (!sq->turn.next)
		send_queue_update(qp);
	return 0;
}

static inline bool has_room(struct qp *qp, u32 count)
{
	if (room_of(qp) < count && cq_is_filtered(qp->cq))
		poll_aside(qp->cq);
	return room_of(qp) >= count;
}

int send_queue_post(struct qp *qp, struct ibv_send_wr *wr, u32 least, struct ibv_send_wr **bad)
{
	struct send_queue *sq = &qp->sq;
	int err = 0;

	for (; wr && !err; least = 1) {
		const struct ibv_send_wr *first = wr;

		if (!has_room(qp, least))
			err = ENOMEM;
		else if (!sq->first && is_open(sq))
			err = post_directly(qp, &wr);
		/* The provider's queue may be full of the library's own segments. */
		if (err == ENOMEM && wr && sq->hidden && room_of(qp) >= least) {
			sq->blocked = true;
			first = wr;
			err = 0;
		}
		if (!err && wr == first) {
			err = hold(qp, wr);
			wr = err ? wr : wr->next;
		}
	}
	if (err)
		*bad = wr;
	if (qp->cq->failed_qps)
		segments_flush(qp->cq);
	return err;
}

/* The old peer must not wait for the segments in flight, and the new one does not know them. */
void send_queue_move(struct qp *qp, struct peer *peer)
{
	struct send_queue *sq = &qp->sq;
	struct peer *old = qp->peer;
	u64 now_ns = pacer_now_ns(qp->pacer);

	segments_disown(qp);
	send_queue_account(qp, now_ns);
	powercc_scheduler_leave(&old->scheduler, &sq->turn);
	peer_reschedule(&qp->pacer->peers, old, now_ns);

	qp->peer = peer;
	sq->turn = (struct powercc_queue){};
	start_holding(qp, now_ns);
	send_queue_update(qp);
}
