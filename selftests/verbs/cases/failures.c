// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * QPs that fail at a moment when the library, but not the program, has left the NIC with little to
 * flush. They need the model's clock, a link of 10 Gbit/s and a cap far below that.
 */
#include <unistd.h>

#include "case.h"

/* Without the library, a WRITE of the whole buffer is then still in flight. */
#define MIDWAY_US 500
#define PATIENCE_MS 2000

/* Polls for one at a time, and passes over the others. */
static void print_completion_of(u64 id)
{
	struct ibv_wc wc;

	for (int i = 0; i < PATIENCE_MS; i++) {
		while (ibv_poll_cq(sender.cq, 1, &wc) == 1) {
			if (wc.wr_id == id) {
				print_completion(stdout, &wc);
				return;
			}
		}
		usleep(1000);
	}
	printf("%llu: never completed\n", id);
}

/* irdma does not flush what is posted after an error that the provider has not been told of. */
static void error_between_segments(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 64 });
	struct ibv_sge too_long = sge_at(&receiver, 0, 200);
	struct ibv_send_wr *bad, wr = { .sg_list = &too_long, .num_sge = 1, .opcode = IBV_WR_SEND };

	post_receive(pair.qp, 1, 0, 100);
	MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, 2, 0, BUFFER_BYTES, IBV_SEND_SIGNALED));
	usleep(MIDWAY_US);
	MUST(!ibv_post_send(pair.peer, &wr, &bad));
	print_completion_of(2);
	pair_close(pair);
}

/* Nor what is posted behind an unsignalled request that is complete. */
static void flush_behind_unsignalled(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 64 });

	post_receive(pair.peer, 1, 0, LONG_BYTES);
	MUST(!post_simple(pair.qp, IBV_WR_SEND, 1, 0, LONG_BYTES, 0));
	MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, 2, 0, BUFFER_BYTES, IBV_SEND_SIGNALED));
	usleep(MIDWAY_US);
	set_state(pair.qp, IBV_QPS_ERR);
	print_completion_of(2);
	pair_close(pair);
}

/* libionic forgets its flushes if the last CQE fills the poll, as that of a segment may. */
static void flush_beside_segment(void)
{
	struct pair busy = pair_open((struct shape){ .depth = 64 });
	struct pair failing = pair_open((struct shape){ .depth = 64 });

	post_receive(failing.qp, 2, 0, 100);
	MUST(!post_simple(busy.qp, IBV_WR_RDMA_WRITE, 1, 0, 8000, 0));
	usleep(10 * MIDWAY_US);
	set_state(failing.qp, IBV_QPS_ERR);
	print_completion_of(2);
	pair_close(failing);
	pair_close(busy);
}

#define MANY_QPS 600

/* With a cap each QP has a law of its own, so none waits for another, and each is timed. */
static void many_unsignalled_qps_on_a_tiny_cq(void)
{
	struct ibv_cq *cq = ibv_create_cq(sender.context, 4, NULL, NULL, 0);
	static struct pair pairs[MANY_QPS];

	for (int i = 0; i < MANY_QPS; i++)
		pairs[i] = pair_open((struct shape){ .depth = 8, .cq = cq });
	for (int i = 0; i < MANY_QPS; i++)
		MUST(!post_simple(pairs[i].qp, IBV_WR_RDMA_WRITE, i, 0, 1024, 0));
	usleep(20 * MIDWAY_US);
	write_long(pairs[0].qp, MANY_QPS, IBV_SEND_SIGNALED);
	print_completions(cq, 1);
	for (int i = 0; i < MANY_QPS; i++)
		pair_close(pairs[i]);
	MUST(!ibv_destroy_cq(cq));
}

const struct test_case failure_cases[] = {
	CASE(many_unsignalled_qps_on_a_tiny_cq),
	CASE(error_between_segments),
	CASE(flush_behind_unsignalled),
	CASE(flush_beside_segment),
	{},
};
