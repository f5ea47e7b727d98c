// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * usage: mistakes [deregistration]
 * Misuses memory regions with requests that the library cuts, and prints how those complete. That
 * must be the same with the library as without.
 */
#include <poll.h>
#include <string.h>

#include "devices.h"

#define UNDER_WAY_MS 5

static void deregister_amid_write(struct pair pair)
{
	struct ibv_mr *source = ibv_reg_mr(sender.pd, sender.buffer, BUFFER_BYTES, 0);
	struct request write;

	MUST(source);
	fill_request(&write, IBV_WR_RDMA_WRITE, 1, 0, BUFFER_BYTES, IBV_SEND_SIGNALED);
	write.sge.lkey = source->lkey;
	MUST(!post_requests(pair.qp, &write, 1));
	poll(NULL, 0, UNDER_WAY_MS);
	MUST(!ibv_dereg_mr(source));
	print_completions(sender.cq, 1);
}

static void write_with_wrong_lkey(struct pair pair)
{
	struct request write;

	fill_request(&write, IBV_WR_RDMA_WRITE, 2, 0, LONG_BYTES, IBV_SEND_SIGNALED);
	write.sge.lkey ^= 1;
	MUST(!post_requests(pair.qp, &write, 1));
	print_completions(sender.cq, 1);
}

static void read_past_the_end(struct pair pair)
{
	struct request read;

	fill_request(&read, IBV_WR_RDMA_READ, 3, 0, LONG_BYTES, IBV_SEND_SIGNALED);
	read.wr.wr.rdma.remote_addr += BUFFER_BYTES - LONG_BYTES / 2;
	MUST(!post_requests(pair.qp, &read, 1));
	print_completions(sender.cq, 1);
}

static void on_new_pair(void (*mistake)(struct pair pair))
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });

	mistake(pair);
	print_whether_more_follow(sender.cq);
	pair_close(pair);
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	open_test_hosts(false);
	if (argc > 1 && !strcmp(argv[1], "deregistration"))
		on_new_pair(deregister_amid_write);
	on_new_pair(write_with_wrong_lkey);
	on_new_pair(read_past_the_end);
	hosts_close();
	return 0;
}
