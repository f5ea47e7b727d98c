// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * usage: cases NAME...
 * Each does something that a program may do, and prints what it sees. That must be the same with the
 * library as without. Most begin with a long WRITE, behind which the library holds the rest.
 */
#include <poll.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "devices.h"

/* Its peer never answers, so nothing completes. */
static struct pair open_stuck(u32 depth, bool extended)
{
	struct pair pair = pair_open((struct shape){ .depth = depth, .extended = extended });

	set_state(pair.peer, IBV_QPS_RESET);
	return pair;
}

/* The depth is one that rxe does not round up. */
static void full_queue(void)
{
	struct pair pair = open_stuck(15, false);
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	int count = 0, error;

	while (!(error = post_simple(pair.qp, IBV_WR_RDMA_WRITE, count, 0, 20000,
				     count % 2 ? IBV_SEND_SIGNALED : 0)))
		count++;
	MUST(!ibv_query_qp(pair.qp, &attr, IBV_QP_CAP, &init));
	printf("%d of %u posted, then %s\n", count, init.cap.max_send_wr, strerror(error));
	printf("its CQ: %d; destroying that: %s\n", init.send_cq == sender.cq,
	       ibv_destroy_cq(sender.cq) ? "refused" : "done");

	set_state(pair.qp, IBV_QPS_ERR);
	print_completions(sender.cq, count);
	MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, 99, 0, 20000, 0));
	print_completions(sender.cq, 1);
	print_whether_more_follow(sender.cq);
	pair_close(pair);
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

static void reset_and_destroy(void)
{
	struct pair pair = open_stuck(8, false), other = open_stuck(8, false);

	for (int i = 0; i < 4; i++) {
		MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, i, LONG_BYTES, LONG_BYTES,
				  IBV_SEND_SIGNALED));
		MUST(!post_simple(other.qp, IBV_WR_RDMA_WRITE, i, LONG_BYTES, LONG_BYTES,
				  IBV_SEND_SIGNALED));
	}
	set_state(pair.qp, IBV_QPS_RESET);
	pair_close(other);
	print_whether_more_follow(sender.cq);

	pair_connect(pair, (struct shape){});
	for (int i = 0; i < 8; i++)
		MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, 10 + i, 0, 10000, IBV_SEND_SIGNALED));
	print_completions(sender.cq, 8);
	print_buffers();
	pair_close(pair);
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

static void write_through(struct pair pair, u64 id, u32 rkey)
{
	struct ibv_sge sge = sge_at(&receiver, 2 * LONG_BYTES, 30000);
	struct ibv_send_wr *bad, wr = {
		.wr_id = id,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { (uintptr_t)sender.buffer + 2 * LONG_BYTES, rkey },
	};

	MUST(!ibv_post_send(pair.peer, &wr, &bad));
	print_completions(receiver.cq, 1);
}

static void memory_windows(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8, .extended = true });
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(pair.qp);
	struct ibv_mw *one = ibv_alloc_mw(sender.pd, IBV_MW_TYPE_1);
	struct ibv_mw *two = ibv_alloc_mw(sender.pd, IBV_MW_TYPE_2);
	struct ibv_mw_bind bind = { 2,
				    IBV_SEND_SIGNALED,
				    { sender.mr, (uintptr_t)sender.buffer + 2 * LONG_BYTES,
				      LONG_BYTES, IBV_ACCESS_REMOTE_WRITE } };
	u32 old_key;

	MUST(one && two);
	old_key = one->rkey;
	write_long(pair.qp, 1, 0);
	MUST(!ibv_bind_mw(pair.qp, one, &bind));
	printf("the key has moved on: %d\n", one->rkey == ibv_inc_rkey(old_key));
	ibv_wr_start(qp);
	qp->wr_id = 3;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_bind_mw(qp, two, ibv_inc_rkey(two->rkey), &bind.bind_info);
	MUST(!ibv_wr_complete(qp));
	two->rkey = ibv_inc_rkey(two->rkey);
	print_completions(sender.cq, 2);
	write_through(pair, 4, one->rkey);
	write_through(pair, 5, two->rkey);
	print_buffers();

	write_long(pair.qp, 6, 0);
	ibv_wr_start(qp);
	qp->wr_id = 7;
	ibv_wr_local_inv(qp, two->rkey);
	MUST(!ibv_wr_complete(qp));
	print_completions(sender.cq, 1);
	write_through(pair, 8, two->rkey);
	MUST(!ibv_dealloc_mw(one) && !ibv_dealloc_mw(two));
	pair_close(pair);
}

static void aborted_batch(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 7, .extended = true });
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(pair.qp);

	for (int count = 1; count <= 9; count += 4) {
		ibv_wr_start(qp);
		for (int i = 0; i < count; i++) {
			qp->wr_id = 10 * count + i;
			qp->wr_flags = IBV_SEND_SIGNALED;
			ibv_wr_rdma_write(qp, receiver.mr->rkey,
					  (uintptr_t)receiver.buffer + 9000 * count);
			ibv_wr_set_sge(qp, sender.mr->lkey, (uintptr_t)sender.buffer, 9000);
		}
		if (count == 1)
			ibv_wr_abort(qp);
		else
			printf("%d requests: %s\n", count,
			       ibv_wr_complete(qp) ? "refused" : "posted");
	}
	print_completions(sender.cq, 5);
	print_whether_more_follow(sender.cq);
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

/* No call of the library follows the post. */
static void spin_on_memory(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });
	volatile u8 *last = receiver.buffer + LONG_BYTES - 1;

	*last = ~sender.buffer[LONG_BYTES - 1];
	write_long(pair.qp, 1, 0);
	while (*last != sender.buffer[LONG_BYTES - 1])
		continue;
	print_buffers();
	pair_close(pair);
}

static void forks(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });
	int status;

	write_long(pair.qp, 1, IBV_SEND_SIGNALED);
	fflush(stdout);
	if (!fork()) {
		/* The parent's QPs must outlive this. */
		MUST(!ibv_close_device(sender.context));
		open_test_hosts(false);
		pair = pair_open((struct shape){ .depth = 8 });
		write_long(pair.qp, 2, IBV_SEND_SIGNALED);
		poll(NULL, 0, QUIET_MS);
		print_completions(sender.cq, 1);
		fflush(stdout);
		_exit(0);
	}
	MUST(wait(&status) > 0 && !status);
	write_long(pair.qp, 3, IBV_SEND_SIGNALED);
	print_completions(sender.cq, 2);
	print_buffers();
	pair_close(pair);
}

#define THREADS 4
#define ROUNDS 6

/* Each has a QP and a CQ of its own for a while, and shares one QP with the others. */
static void *run_thread(void *shared)
{
	static u32 threads;
	u32 offset = LONG_BYTES * __atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED);

	for (u32 round = 0; round < ROUNDS; round++) {
		struct ibv_cq *cq = ibv_create_cq(sender.context, 8, NULL, NULL, 0);
		struct pair pair = pair_open((struct shape){ .depth = 4, .cq = cq });

		MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, round, offset, 20000,
				  IBV_SEND_SIGNALED));
		MUST(!post_simple(shared, IBV_WR_RDMA_WRITE, round, offset + 20000, 9000,
				  IBV_SEND_SIGNALED));
		MUST(next_completion(cq).wr_id == round && !next_completion(sender.cq).status);
		pair_close(pair);
		MUST(!ibv_destroy_cq(cq));
	}
	return NULL;
}

static void threads(void)
{
	struct pair shared = pair_open((struct shape){ .depth = 2 * THREADS });
	pthread_t ids[THREADS];

	for (int i = 0; i < THREADS; i++)
		MUST(!pthread_create(&ids[i], NULL, run_thread, shared.qp));
	for (int i = 0; i < THREADS; i++)
		MUST(!pthread_join(ids[i], NULL));
	print_whether_more_follow(sender.cq);
	print_buffers();
	pair_close(shared);
}

#define CASE(name)          \
	{                   \
#name, name \
	}

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	CASE(full_queue),
	CASE(bad_requests),
	CASE(error_in_the_middle),
	CASE(reset_and_destroy),
	CASE(drain),
	CASE(memory_windows),
	CASE(aborted_batch),
	CASE(shared_receive_queue),
	CASE(completion_events),
	CASE(flush_of_waiting_requests),
	CASE(spin_on_memory),
	CASE(forks),
	CASE(threads),
};

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	for (int i = 1; i < argc; i++) {
		size_t at = 0;

		while (strcmp(cases[at].name, argv[i]) != 0)
			MUST(++at < ARRAY_SIZE(cases));
		printf("%s:\n", argv[i]);
		open_test_hosts(false);
		cases[at].run();
		hosts_close();
	}
	return 0;
}
