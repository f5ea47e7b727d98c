// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "qp.h"
#include "real.h"
#include "route.h"

/* A longer message is an error on most NICs, which its segments would not be. */
#define MESSAGE_BYTES_MAX (1ULL << 31)

/* A segment's wr_id holds its QP's handle, its slot, and a ticket that tells it from older ones. */
#define SLOT_SHIFT TABLE_KEY_BITS
#define TICKET_SHIFT (SLOT_SHIFT + SEND_QUEUE_SLOT_BITS)

struct segment {
	u64 id; /* its wr_id; 0 once it has completed, which Soft-iWARP does out of order */
	struct powercc_segment paced;
	u64 wr_id; /* the request's, as are the next two */
	u32 request_bytes;
	u32 number;
	u32 bytes;
	bool signalled;
	bool last;
	bool reads;
};

int send_queue_init(struct send_queue *sq, const struct ibv_qp_cap *cap, bool signal_all)
{
	sq->end = &sq->first;
	sq->cap = *cap;
	sq->signal_all = signal_all ? IBV_SEND_SIGNALED : 0;
	sq->reads_max = SEND_QUEUE_SLOTS_MAX;
	sq->mask = ~0U >> __builtin_clz(sq->slots - 1);
	sq->segments = calloc(sq->mask + 1, sizeof(*sq->segments));
	sq->sges = calloc(cap->max_send_sge + 1, sizeof(*sq->sges));
	return sq->segments && sq->sges ? 0 : ENOMEM;
}

void send_queue_free(struct send_queue *sq)
{
	free(sq->segments);
	free(sq->sges);
}

static bool counts_as_read(enum ibv_wr_opcode opcode)
{
	return opcode >= IBV_WR_RDMA_READ && opcode <= IBV_WR_ATOMIC_FETCH_AND_ADD;
}

static bool has_slot(const struct send_queue *sq)
{
	return sq->tail - sq->head < sq->slots && !sq->paused;
}

/* What the NIC would hold back waits here instead, or the wait would count as an RTT. */
static bool is_ready(const struct qp *qp, const struct ibv_send_wr *wr)
{
	const struct send_queue *sq = &qp->sq;
	const struct powercc_scheduler *scheduler = &qp->peer->scheduler;

	if (scheduler->params.observe_only || sq->head == sq->tail)
		return has_slot(sq);
	return has_slot(sq) &&
	       !powercc_scheduler_is_overdue(scheduler, &sq->segments[sq->head & sq->mask].paced) &&
	       !(wr->send_flags & IBV_SEND_FENCE && sq->reads) &&
	       !(counts_as_read(wr->opcode) && sq->reads >= sq->reads_max);
}

/* Puts the QP into its peer's ring, or takes it out. */
static void update_turn(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;

	if (sq->first && !sq->failed && is_ready(qp, &sq->first->wr))
		powercc_scheduler_join(&qp->peer->scheduler, &sq->turn);
	else
		powercc_scheduler_leave(&qp->peer->scheduler, &sq->turn);
	peer_reschedule(&qp->context->peers, qp->peer, qp->context->engine.now_ns);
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

static void count_waiting_qps(struct engine *engine, int change)
{
	__atomic_store_n(&engine->waiting_qps, engine->waiting_qps + change, __ATOMIC_RELAXED);
}

static int hold(struct qp *qp, const struct ibv_send_wr *wr, u64 bytes)
{
	struct send_queue *sq = &qp->sq;
	int err = request_check(wr, bytes, &sq->cap);
	struct request *request = err ? NULL : request_copy(wr, bytes);

	if (!request)
		return err ?: ENOMEM;

	*sq->end = request;
	sq->end = &request->next;
	if (sq->held++)
		return 0;
	start_holding(qp, qp->context->engine.now_ns);
	count_waiting_qps(&qp->context->engine, 1);
	update_turn(qp);
	return 0;
}

static void drop_first(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;
	struct request *request = sq->first;

	sq->first = request->next;
	free(request);
	if (!sq->first) {
		send_queue_account(qp, qp->context->engine.now_ns);
		count_waiting_qps(&qp->context->engine, -1);
		sq->end = &sq->first;
	}
	sq->held--;
}

static int bind_type_1(struct qp *qp, const struct ibv_send_wr *wr)
{
	struct ibv_mw_bind bind = { wr->wr_id, wr->send_flags, wr->bind_mw.bind_info };
	struct ibv_mw window = *wr->bind_mw.mw;

	return qp->context->provider.bind_mw(qp->verbs, &window, &bind);
}

/* Posts @wr, which is the caller's own copy. Returns its segment, or NULL with *@err. */
static inline __attribute__((always_inline)) struct segment *
give_to_nic(struct qp *qp, struct ibv_send_wr *wr, u64 bytes, int *err)
{
	struct context *context = qp->context;
	struct send_queue *sq = &qp->sq;
	u32 slot = sq->tail & sq->mask;
	struct segment *segment = &sq->segments[slot];
	struct ibv_send_wr *bad;

	segment->wr_id = wr->wr_id;
	segment->signalled = (wr->send_flags | sq->signal_all) & IBV_SEND_SIGNALED;
	context->tickets++;
	wr->wr_id = (u64)context->tickets << TICKET_SHIFT | (u64)slot << SLOT_SHIFT |
		    qp->verbs->handle | 1ULL << 63;
	wr->next = NULL;
	wr->send_flags |= IBV_SEND_SIGNALED;
	*err = wr->opcode == OPCODE_BIND_TYPE_1 ? bind_type_1(qp, wr) :
						  context->provider.post_send(qp->verbs, wr, &bad);
	if (*err)
		return NULL;

	segment->id = wr->wr_id;
	segment->number = sq->number;
	segment->bytes = bytes;
	segment->request_bytes = bytes;
	segment->last = true;
	segment->reads = counts_as_read(wr->opcode);
	sq->reads += segment->reads;
	sq->tail++;
	qp->private_cq->segments++;
	qp->traffic.segments++;
	qp->sent_bytes += bytes;
	return segment;
}

static void pace(struct qp *qp, struct segment *segment)
{
	struct engine *engine = &qp->context->engine;

	segment->paced = powercc_scheduler_sent(&qp->peer->scheduler, &qp->sq.turn, segment->bytes,
						engine->now_ns);
	engine->timed_segments += segment->paced.sent_ns != 0;
}

/* How much of the @left bytes of a request go next. */
static u64 next_bytes(const struct qp *qp, const struct ibv_send_wr *wr, u64 left)
{
	const struct send_queue *sq = &qp->sq;

	if (left > MESSAGE_BYTES_MAX ||
	    !request_can_be_cut(wr, qp->context->device->cuts_immediate))
		return left;
	return powercc_scheduler_cut(&qp->peer->scheduler, left,
				     wr->opcode == IBV_WR_RDMA_READ ? sq->reads_max : sq->slots);
}

static bool may_go_whole(struct qp *qp, const struct ibv_send_wr *wr, u64 bytes)
{
	return !qp->sq.first &&
	       powercc_scheduler_offer(&qp->peer->scheduler, engine_now_ns(&qp->context->engine)) &&
	       is_ready(qp, wr) && next_bytes(qp, wr, bytes) == bytes;
}

static void count_request(struct qp *qp, enum ibv_wr_opcode opcode, u64 bytes)
{
	u64 *totals = qp->traffic.totals;

	qp->sq.requests++;
	if (opcode <= IBV_WR_RDMA_WRITE_WITH_IMM) {
		totals[POWERCC_TOTAL_writes]++;
		totals[POWERCC_TOTAL_write_bytes] += bytes;
	} else if (opcode == IBV_WR_RDMA_READ) {
		totals[POWERCC_TOTAL_reads]++;
		totals[POWERCC_TOTAL_read_bytes] += bytes;
	} else if (opcode <= IBV_WR_SEND_WITH_IMM || opcode == IBV_WR_SEND_WITH_INV) {
		totals[POWERCC_TOTAL_sends]++;
		totals[POWERCC_TOTAL_send_bytes] += bytes;
	}
}

bool send_queue_has_room(struct qp *qp, u32 count)
{
	if (qp->sq.requests + count > qp->sq.cap.max_send_wr)
		engine_run(qp->context);
	return qp->sq.requests + count <= qp->sq.cap.max_send_wr && !cq_is_overfull(qp->cq);
}

/* Not inlined, so that a small request does not pay for its registers. */
static __attribute__((noinline)) int post_paced(struct qp *qp, const struct ibv_send_wr *wr,
						u64 bytes)
{
	struct ibv_send_wr copy = *wr;
	struct segment *segment;
	int err;

	if (!may_go_whole(qp, wr, bytes))
		return hold(qp, wr, bytes);

	segment = give_to_nic(qp, &copy, bytes, &err);
	if (segment) {
		pace(qp, segment);
		qp->sq.number++;
	}
	return err;
}

static int post_small(struct qp *qp, const struct ibv_send_wr *wr, u64 bytes)
{
	struct ibv_send_wr copy = *wr;
	int err;
	struct segment *segment = give_to_nic(qp, &copy, bytes, &err);

	if (segment) {
		segment->paced = powercc_scheduler_sent_small(&qp->peer->scheduler, bytes);
		qp->sq.number++;
	}
	return err;
}

int send_queue_post(struct qp *qp, const struct ibv_send_wr *wr)
{
	u64 bytes = request_bytes(wr);
	bool passes = bytes <= POWERCC_SMALL_BYTES && !qp->sq.first && has_slot(&qp->sq) &&
		      powercc_scheduler_passes_small(&qp->peer->scheduler);
	int err = passes ? post_small(qp, wr, bytes) : post_paced(qp, wr, bytes);

	if (!err)
		count_request(qp, wr->opcode, bytes);
	return err;
}

/* Returns the entry that the program will get, or NULL if its CQ is full. */
static inline struct ibv_wc *complete_request(struct qp *qp, u64 wr_id, const struct ibv_wc *wc,
					      u64 ticks)
{
	struct completion *completion = cq_add(qp->cq);

	if (!completion) {
		qp->traffic.overruns++;
		return NULL;
	}
	completion->wc = *wc;
	completion->wc.wr_id = wr_id;
	completion->ticks = ticks;
	cq_notify(qp->cq, wc->status);
	return &completion->wc;
}

/* A request has one error, however many segments it has. */
static void report_error(struct qp *qp, u32 number, u64 wr_id, const struct ibv_wc *wc, u64 ticks)
{
	struct send_queue *sq = &qp->sq;

	if (sq->reported && sq->reported_number == number)
		return;
	sq->reported = true;
	sq->reported_number = number;
	sq->requests--;
	complete_request(qp, wr_id, wc, ticks);
}

/* The provider would have refused the request at the post. Now that is too late, and the QP fails. */
static void fail_refused(struct qp *qp, struct ibv_wc *wc)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };
	enum ibv_qp_state state = qp->verbs->state;
	struct route route;
	u32 reads_max;

	/* Unless it has failed already, which is why iWARP refuses. */
	if (!route_query(qp->verbs, &route, &reads_max))
		wc->status = IBV_WC_LOC_QP_OP_ERR;
	real()->ibv_modify_qp(qp->verbs, &attr, IBV_QP_STATE);
	qp->verbs->state = state;
	qp->sq.refused = false;
}

static void flush(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;

	if (sq->head != sq->tail || sq->paused)
		return;

	while (sq->first) {
		struct ibv_wc wc = { .status = IBV_WC_WR_FLUSH_ERR, .qp_num = qp->verbs->qp_num };

		if (sq->refused)
			fail_refused(qp, &wc);
		report_error(qp, sq->number++, sq->first->wr.wr_id, &wc,
			     qp->context->private_cqs.clock.ticks);
		drop_first(qp);
	}
}

void send_queue_fail(struct qp *qp)
{
	qp->sq.failed = true;
	route_forget(qp);
	update_turn(qp);
	flush(qp);
}

void send_queue_release(struct peer *peer)
{
	struct powercc_queue *turn = powercc_scheduler_turn(&peer->scheduler);
	struct qp *qp = (void *)turn - offsetof(struct qp, sq.turn);
	struct send_queue *sq = &qp->sq;
	struct request *request = sq->first;
	u64 bytes = next_bytes(qp, &request->wr, request->bytes - request->sent_bytes);
	struct segment *segment;
	struct ibv_send_wr wr;
	int err;

	qp->traffic.cut_requests += !request->sent_bytes && bytes < request->bytes;
	request_cut(request, bytes, &wr, sq->sges);
	segment = give_to_nic(qp, &wr, bytes, &err);
	if (!segment) {
		sq->refused = true;
		send_queue_fail(qp);
		return;
	}

	pace(qp, segment);
	segment->request_bytes = request->bytes;
	segment->last = request->sent_bytes == request->bytes;
	if (segment->last) {
		sq->number++;
		drop_first(qp);
	}
	update_turn(qp);
}

/* A thread that sleeps until the completion sees it at once, but for the host's jitter. */
static __attribute__((noinline)) void take_sample(struct qp *qp, const struct segment *segment,
						  const u64 *ticks)
{
	struct context *context = qp->context;
	const struct engine *engine = &context->engine;
	u64 earliest_ns = powercc_max(engine->reaped_ns, segment->paced.sent_ns);
	u64 latest_ns = engine->now_ns;

	powercc_scheduler_polled(
		&qp->peer->scheduler,
		engine->watching ? 0 :
				   powercc_min(latest_ns - engine->reaped_ns, ENGINE_POLL_GAP_NS));
	if (ticks)
		latest_ns = nic_clock_to_host_ns(&context->private_cqs.clock, *ticks, earliest_ns,
						 latest_ns);
	if (ticks || engine->watching)
		earliest_ns = latest_ns;
	powercc_histogram_add(&qp->rtts,
			      powercc_scheduler_sample(&qp->peer->scheduler, &segment->paced,
						       segment->bytes, earliest_ns, latest_ns));
}

static inline void succeed(struct qp *qp, const struct segment *segment, const struct ibv_wc *wc,
			   const u64 *ticks)
{
	struct ibv_wc *given;

	if (segment->paced.sent_ns && segment->paced.end_bytes)
		take_sample(qp, segment, ticks);
	qp->traffic.totals[POWERCC_TOTAL_delivered_bytes] += segment->bytes;
	if (!segment->last)
		return;

	qp->sq.requests--;
	if (!segment->signalled)
		return;
	given = complete_request(qp, segment->wr_id, wc, ticks ? *ticks : 0);
	/* Some providers give the length of a WRITE too. */
	if (given && wc->byte_len == segment->bytes)
		given->byte_len = segment->request_bytes;
}

static inline void retire(struct qp *qp, struct segment *segment)
{
	struct send_queue *sq = &qp->sq;

	segment->id = 0;
	segment->paced.end_bytes = 0;
	segment->paced.bytes = 0;
	sq->reads -= segment->reads;
	qp->private_cq->segments--;
	qp->context->engine.timed_segments -= segment->paced.sent_ns != 0;
	while (sq->head != sq->tail && !sq->segments[sq->head & sq->mask].id)
		sq->head++;
}

/* By making the QP ready, by a new rate or by opening the window. */
static bool may_change_schedule(const struct qp *qp, const struct segment *segment)
{
	return (qp->sq.first && !qp->sq.turn.next) ||
	       (qp->peer->place && (segment->paced.sent_ns || qp->peer->full_since_ns));
}

void send_queue_complete(struct context *context, const struct ibv_wc *wcs, const u64 *ticks,
			 int count)
{
	for (const struct ibv_wc *wc = wcs; wc < wcs + count; wc++) {
		struct qp *qp = table_get(&context->qps, wc->wr_id % TABLE_KEYS);
		const u64 *stamp = ticks ? &ticks[wc - wcs] : NULL;
		struct segment *segment;

		/* It may be left from before a reset, or from a QP that had the same handle. */
		if (!qp || !qp->verbs)
			continue;
		segment = &qp->sq.segments[wc->wr_id >> SLOT_SHIFT & qp->sq.mask];
		if (segment->id != wc->wr_id)
			continue;

		powercc_scheduler_completed(&qp->peer->scheduler, &segment->paced);
		if (wc->status)
			report_error(qp, segment->number, segment->wr_id, wc, stamp ? *stamp : 0);
		else
			succeed(qp, segment, wc, stamp);
		retire(qp, segment);

		if (wc->status || qp->sq.failed)
			send_queue_fail(qp);
		else if (may_change_schedule(qp, segment))
			update_turn(qp);
	}
}

void send_queue_pause(struct qp *qp, bool paused)
{
	engine_now_ns(&qp->context->engine);
	qp->sq.paused = paused;
	update_turn(qp);
	if (qp->sq.failed)
		flush(qp);
}

void send_queue_clear(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;

	engine_now_ns(&qp->context->engine);
	while (sq->head != sq->tail) {
		struct segment *segment = &sq->segments[sq->head & sq->mask];

		powercc_scheduler_completed(&qp->peer->scheduler, &segment->paced);
		retire(qp, segment);
	}
	while (sq->first)
		drop_first(qp);
	sq->requests = 0;
	sq->failed = false;
	sq->refused = false;
	sq->reported = false;
	update_turn(qp);
}

/* The old peer must not wait for the segments in flight, and the new one does not know them. */
void send_queue_move(struct qp *qp, struct peer *peer)
{
	struct send_queue *sq = &qp->sq;
	struct peer *old = qp->peer;
	u64 now_ns = engine_now_ns(&qp->context->engine);

	for (u32 i = sq->head; i != sq->tail; i++) {
		struct powercc_segment *paced = &sq->segments[i & sq->mask].paced;

		powercc_scheduler_completed(&old->scheduler, paced);
		paced->end_bytes = 0;
		paced->bytes = 0;
	}
	send_queue_account(qp, now_ns);
	powercc_scheduler_leave(&old->scheduler, &sq->turn);
	peer_reschedule(&qp->context->peers, old, now_ns);

	qp->peer = peer;
	sq->turn = (struct powercc_queue){};
	start_holding(qp, now_ns);
	update_turn(qp);
}

u64 send_queue_inflight_bytes(const struct send_queue *sq)
{
	u64 bytes = 0;

	for (u32 i = sq->head; i != sq->tail; i++) {
		if (sq->segments[i & sq->mask].id)
			bytes += sq->segments[i & sq->mask].bytes;
	}
	return bytes;
}
