// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Send queues and CQs: full, tiny, refusing, reset, drained and destroyed. */
#include <unistd.h>

#include "case.h"

static u32 true_depth(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	MUST(!ibv_query_qp(qp, &attr, IBV_QP_CAP, &init));
	return init.cap.max_send_wr;
}

/* The depth is one that rxe does not round up. */
static void full_queue(void)
{
	struct pair pair = open_stuck((struct shape){ .depth = 63 });
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	int count = 0, error;

	while (!(error = post_simple(pair.qp, IBV_WR_RDMA_WRITE, count, 0, 4000,
				     count % 2 ? IBV_SEND_SIGNALED : 0)))
		count++;
	MUST(!ibv_query_qp(pair.qp, &attr, IBV_QP_CAP, &init));
	printf("%d of %u posted, then %s\n", count, init.cap.max_send_wr, strerror(error));
	printf("its CQ: %d; destroying that: %s\n", init.send_cq == sender.cq,
	       ibv_destroy_cq(sender.cq) ? "refused" : "done");

	set_state(pair.qp, IBV_QPS_ERR);
	print_completions(sender.cq, count);
	print_whether_more_follow(sender.cq);
	pair_close(pair);
}

static void post_after_error(void)
{
	struct pair pair = open_stuck((struct shape){ .depth = 8 });

	write_long(pair.qp, 1, IBV_SEND_SIGNALED);
	set_state(pair.qp, IBV_QPS_ERR);
	print_completions(sender.cq, 1);
	write_long(pair.qp, 2, 0);
	print_completions(sender.cq, 1);
	print_whether_more_follow(sender.cq);
	pair_close(pair);
}

/* It does not poll until it is refused, although its requests complete meanwhile. */
static void post_until_refused(void)
{
	struct ibv_cq *cq = ibv_create_cq(sender.context, 128, NULL, NULL, 0);
	struct pair pair = pair_open((struct shape){ .depth = 127, .cq = cq });
	int count = 0;

	while (!post_simple(pair.qp, IBV_WR_RDMA_WRITE, count, 0, 8, IBV_SEND_SIGNALED)) {
		/* Nothing holds more than the CQ and the send queue. */
		MUST(++count <= cq->cqe + (int)true_depth(pair.qp));
		usleep(5);
	}
	print_completions(cq, count);
	print_whether_more_follow(cq);
	printf("%d\n", count);
	pair_close(pair);
	MUST(!ibv_destroy_cq(cq));
}

static void bad_requests(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });
	struct ibv_sge sges[64] = { sge_at(&sender, 0, 5000) };
	struct ibv_send_wr *bad = NULL, wrs[] = {
		{ .wr_id = 2,
		  .next = &wrs[1],
		  .opcode = IBV_WR_RDMA_WRITE,
		  .send_flags = IBV_SEND_SIGNALED },
		{ .wr_id = 3, .sg_list = sges, .num_sge = ARRAY_SIZE(sges), .opcode = IBV_WR_SEND },
	};
	int error;

	write_long(pair.qp, 1, IBV_SEND_SIGNALED);
	error = ibv_post_send(pair.qp, wrs, &bad);
	printf("too many SGEs: %s at %llu\n", strerror(error), (u64)bad->wr_id);
	printf("too much inline: %s\n",
	       strerror(post_simple(pair.qp, IBV_WR_SEND, 4, 0, 5000, IBV_SEND_INLINE)));
	print_completions(sender.cq, 2);
	print_whether_more_follow(sender.cq);
	pair_close(pair);
}

static void try_opcode(struct ibv_qp *qp, u64 id, enum ibv_wr_opcode opcode)
{
	printf("opcode %d: %s\n", opcode,
	       strerror(post_simple(qp, opcode, id, 0, sizeof(u64), IBV_SEND_SIGNALED)));
}

/* Soft-RoCE's provider leaves this check to the kernel. */
static void refused_opcodes(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });

	for (int held = 0; held <= 1; held++) {
		if (held)
			write_long(pair.qp, 1, IBV_SEND_SIGNALED);
		try_opcode(pair.qp, 2, 100);
		if (!sender.can.atomics)
			try_opcode(pair.qp, 3, IBV_WR_ATOMIC_FETCH_AND_ADD);
	}
	write_long(pair.qp, 4, IBV_SEND_SIGNALED);
	print_completions(sender.cq, 2);
	print_whether_more_follow(sender.cq);
	pair_close(pair);
}

/* An unsignalled success stays unseen, although the request after it fails. */
static void error_after_unsignalled(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });

	write_long(pair.qp, 1, 0);
	MUST(!post_simple(pair.qp, IBV_WR_RDMA_READ, 2, BUFFER_BYTES - 4, 4, 0));
	MUST(!post_simple(pair.qp, IBV_WR_RDMA_READ, 3, BUFFER_BYTES, 4, 0));
	print_completions(sender.cq, 1);
	print_whether_more_follow(sender.cq);
	pair_close(pair);
}

#define CROWD 16

/* The CQ has room for the one completion that the program asks for at a time, and for no more. */
static void tiny_cq(void)
{
	struct ibv_cq *cq = ibv_create_cq(sender.context, 1, NULL, NULL, 0);
	struct pair pairs[CROWD];

	MUST(cq);
	for (u32 i = 0; i < CROWD; i++) {
		pairs[i] = pair_open((struct shape){ .depth = 64, .cq = cq });
		MUST(!post_simple(pairs[i].qp, IBV_WR_RDMA_WRITE, 0, i * LONG_BYTES, 30000, 0));
		for (int j = 0; j < 40; j++)
			MUST(!post_simple(pairs[i].qp, IBV_WR_RDMA_WRITE, 0,
					  i * LONG_BYTES + 30000 + j * 500, 500, 0));
	}
	pause_quietly();
	for (u32 i = 0; i < CROWD; i++) {
		MUST(!post_simple(pairs[i].qp, IBV_WR_RDMA_READ, i, i * LONG_BYTES + 60000, 20000,
				  IBV_SEND_SIGNALED));
		print_completions(cq, 1);
	}
	print_whether_more_follow(cq);
	print_buffers();
	for (u32 i = 0; i < CROWD; i++)
		pair_close(pairs[i]);
	MUST(!ibv_destroy_cq(cq));
}

/* The program fills all of the size that it asked for, and only then polls. */
static void brimful_cq(void)
{
	struct ibv_cq *cq = ibv_create_cq(sender.context, 20, NULL, NULL, 0);
	struct pair pair;

	MUST(cq && cq->cqe >= 20);
	pair = pair_open((struct shape){ .depth = 20, .cq = cq });
	for (u32 i = 0; i < 20; i++)
		MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, i, i * 20000, 20000,
				  IBV_SEND_SIGNALED));
	pause_quietly();
	print_completions(cq, 20);
	print_whether_more_follow(cq);
	pair_close(pair);
	MUST(!ibv_destroy_cq(cq));
}

static void reset_and_destroy(void)
{
	struct shape shape = { .depth = 8 };
	struct pair pair = open_stuck(shape), other = open_stuck(shape);

	for (int i = 0; i < 4; i++) {
		MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, i, LONG_BYTES, LONG_BYTES,
				  IBV_SEND_SIGNALED));
		MUST(!post_simple(other.qp, IBV_WR_RDMA_WRITE, i, LONG_BYTES, LONG_BYTES,
				  IBV_SEND_SIGNALED));
	}
	set_state(pair.qp, IBV_QPS_RESET);
	pair_close(other);
	print_whether_more_follow(sender.cq);

	set_state(pair.peer, IBV_QPS_RESET);
	pair_connect(pair, shape);
	for (int i = 0; i < 8; i++)
		MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, 10 + i, 0, 10000, IBV_SEND_SIGNALED));
	print_completions(sender.cq, 8);
	print_buffers();
	pair_close(pair);
}

/* One completion has come, one is due, and the rest waits. Soft-RoCE would keep the first. */
static void destroy_with_completions(void)
{
	struct shape shape = { .depth = 8 };
	struct pair pair = pair_open(shape), other = pair_open(shape);

	MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, 1, 0, 8, IBV_SEND_SIGNALED));
	MUST(!post_simple(other.qp, IBV_WR_RDMA_WRITE, 2, 0, 8, IBV_SEND_SIGNALED));
	pause_quietly();
	MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, 3, 0, 8, IBV_SEND_SIGNALED));
	write_long(pair.qp, 4, IBV_SEND_SIGNALED);
	write_long(other.qp, 5, IBV_SEND_SIGNALED);
	pair_close(pair);
	print_completions(sender.cq, 2);
	print_whether_more_follow(sender.cq);
	pair_close(other);
}

static void drain(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });

	write_long(pair.qp, 1, IBV_SEND_SIGNALED);
	print_completions(sender.cq, 1);
	set_state(pair.qp, IBV_QPS_SQD);
	MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, 2, LONG_BYTES, LONG_BYTES,
			  IBV_SEND_SIGNALED));
	print_whether_more_follow(sender.cq);
	print_buffers();
	set_state(pair.qp, IBV_QPS_ERR);
	print_completions(sender.cq, 1);
	pair_close(pair);
}

/* Whichever request the drain stops at, it has written all of its bytes or none. */
static void drain_amid_requests(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });
	int torn = 0;

	for (u32 i = 0; i < 4; i++)
		MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, i, i * LONG_BYTES, LONG_BYTES,
				  IBV_SEND_SIGNALED));
	while (memcmp(sender.buffer, receiver.buffer, 8) != 0)
		usleep(1);
	set_state(pair.qp, IBV_QPS_SQD);
	pause_quietly();
	for (u32 at = 0; at < 4 * LONG_BYTES; at += LONG_BYTES)
		torn += !memcmp(sender.buffer + at, receiver.buffer + at, 8) &&
			memcmp(sender.buffer + at, receiver.buffer + at, LONG_BYTES) != 0;
	printf("requests that stopped in the middle: %d\n", torn);

	set_state(pair.qp, IBV_QPS_RTS);
	print_completions(sender.cq, 4);
	print_buffers();
	pair_close(pair);
}

/* Returns what ibv_wr_complete() does, or aborts the batch unless it @completes. */
static int post_batch(struct ibv_qp *verbs, u32 first_id, u32 count, bool completes)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(verbs);

	ibv_wr_start(qp);
	for (u32 id = first_id; id < first_id + count; id++) {
		qp->wr_id = id;
		qp->wr_flags = IBV_SEND_SIGNALED;
		ibv_wr_rdma_write(qp, receiver.mr->rkey, (uintptr_t)receiver.buffer + 9000 * id);
		ibv_wr_set_sge(qp, sender.mr->lkey, (uintptr_t)sender.buffer, 9000);
	}
	if (completes)
		return ibv_wr_complete(qp);
	ibv_wr_abort(qp);
	return 0;
}

static void aborted_batch(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 63, .extended = true });

	post_batch(pair.qp, 1, 1, false);
	MUST(!post_batch(pair.qp, 10, 5, true));
	printf("too many requests: %s\n",
	       post_batch(pair.qp, 20, 200, true) ? "refused" : "posted");
	print_completions(sender.cq, 5);
	print_whether_more_follow(sender.cq);
	print_buffers();
	pair_close(pair);
}

/* mlx5 writes its own wr_complete back into the QP at RESET and at RTS. */
static void batch_after_reset(void)
{
	struct shape shape = { .depth = 8, .extended = true };
	struct pair pair = pair_open(shape);

	for (u32 round = 0; round < 2; round++) {
		MUST(!post_batch(pair.qp, 10 * round, 5, true));
		print_completions(sender.cq, 5);
		set_state(pair.qp, IBV_QPS_RESET);
		set_state(pair.peer, IBV_QPS_RESET);
		pair_connect(pair, shape);
	}
	print_buffers();
	pair_close(pair);
}

static void shared_receive_queue(void)
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = 16, .max_sge = 1 } };
	struct pair pairs[3];

	receiver.srq = ibv_create_srq(receiver.pd, &attr);
	MUST(receiver.srq);
	for (u32 i = 0; i < ARRAY_SIZE(pairs); i++) {
		pairs[i] = pair_open((struct shape){ .depth = 8 });
		post_receive(pairs[i].peer, i, (i + 1) * LONG_BYTES, LONG_BYTES);
	}
	for (u32 i = 0; i < ARRAY_SIZE(pairs); i++) {
		write_long(pairs[i].qp, 1, 0);
		MUST(!post_simple(pairs[i].qp, IBV_WR_SEND, 2, 0, 20000 + i, IBV_SEND_SIGNALED));
		print_completions(receiver.cq, 1);
		print_completions(sender.cq, 1);
	}
	print_buffers();
	for (u32 i = 0; i < ARRAY_SIZE(pairs); i++)
		pair_close(pairs[i]);
}

static void unreliable_qps(void)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_UD, IBV_QPT_UC };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		struct ibv_qp_init_attr_ex attr =
			qp_attributes(&sender, (struct shape){ .depth = 8 });
		struct ibv_qp *qp;

		attr.qp_type = types[i];
		qp = ibv_create_qp_ex(sender.context, &attr);
		MUST(qp);
		printf("type %d, depth %u\n", qp->qp_type, attr.cap.max_send_wr);
		MUST(!ibv_destroy_qp(qp));
	}
}

const struct test_case queue_cases[] = {
	CASE(full_queue),
	CASE(post_after_error),
	CASE(post_until_refused),
	CASE(bad_requests),
	CASE(refused_opcodes),
	CASE(error_in_the_middle),
	CASE(error_after_unsignalled),
	CASE(flush_of_waiting_requests),
	CASE(tiny_cq),
	CASE(brimful_cq),
	CASE(reset_and_destroy),
	CASE(destroy_with_completions),
	CASE(drain),
	CASE(drain_amid_requests),
	CASE(aborted_batch),
	CASE(batch_after_reset),
	CASE(shared_receive_queue),
	CASE(unreliable_qps),
	{},
};
