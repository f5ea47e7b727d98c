// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* For Soft-RoCE, where the library cuts no WRITE while a long READ from the same peer is in flight. */
#include <unistd.h>

#include "case.h"

/* Clear of what write_long() copies. */
#define READ_OFFSET LONG_BYTES

/* The timeout is hours. */
static const struct shape shape = { .depth = 64, .timeout = 31 };

static struct pair start_read(struct pair pair, unsigned int flags)
{
	MUST(!post_simple(pair.qp, IBV_WR_RDMA_READ, 1, READ_OFFSET, LONG_BYTES, flags));
	return pair;
}

/* Only its QP's error, reset or destruction ends it. */
static struct pair start_endless_read(void)
{
	return start_read(open_stuck(shape), IBV_SEND_SIGNALED);
}

static void write_and_wait(struct pair writer)
{
	write_long(writer.qp, 2, IBV_SEND_SIGNALED);
	print_completions(sender.cq, 1);
}

static void write_beside_read(void)
{
	struct pair writer = pair_open(shape);
	struct pair reader = start_endless_read();

	write_and_wait(writer);
	pair_close(reader);
	pair_close(writer);
}

/* One WRITE after each of the six ways in which a READ can end. */
static void writes_after_reads(void)
{
	struct pair writer = pair_open(shape);
	struct pair reader = pair_open(shape);
	struct request request;

	start_read(reader, 0);
	while (memcmp(sender.buffer + READ_OFFSET, receiver.buffer + READ_OFFSET, LONG_BYTES) != 0)
		usleep(1000);
	print_whether_more_follow(sender.cq);
	write_and_wait(writer);

	start_read(reader, IBV_SEND_SIGNALED);
	print_completions(sender.cq, 1);
	write_and_wait(writer);

	fill_request(&request, IBV_WR_RDMA_READ, 1, READ_OFFSET, LONG_BYTES, 0);
	request.wr.wr.rdma.rkey ^= 1;
	MUST(!post_requests(reader.qp, &request, 1));
	print_completions(sender.cq, 1);
	write_and_wait(writer);
	pair_close(reader);

	reader = start_endless_read();
	set_state(reader.qp, IBV_QPS_ERR);
	print_completions(sender.cq, 1);
	write_and_wait(writer);
	pair_close(reader);

	reader = start_endless_read();
	set_state(reader.qp, IBV_QPS_RESET);
	write_and_wait(writer);
	pair_close(reader);

	pair_close(start_endless_read());
	write_and_wait(writer);
	pair_close(writer);
}

const struct test_case read_cases[] = {
	CASE(write_beside_read),
	CASE(writes_after_reads),
	{},
};
