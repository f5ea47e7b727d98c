// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Errors, flushes and events, each with requests that the library holds. */
#include <fcntl.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "parts.h"

void write_long(struct ibv_qp *qp, u64 id, unsigned int flags)
{
	MUST(!post_simple(qp, IBV_WR_RDMA_WRITE, id, 0, LONG_BYTES, flags));
}

/* In one post, as irdma does not flush what is posted after the error. */
void error_in_the_middle(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });
	struct request requests[5];

	fill_request(&requests[0], IBV_WR_RDMA_WRITE, 1, 0, LONG_BYTES, 0);
	fill_request(&requests[1], IBV_WR_RDMA_WRITE, 2, 0, LONG_BYTES, IBV_SEND_SIGNALED);
	fill_request(&requests[2], IBV_WR_RDMA_WRITE, 3, LONG_BYTES, LONG_BYTES, 0);
	fill_request(&requests[3], IBV_WR_RDMA_WRITE, 4, LONG_BYTES, LONG_BYTES, 0);
	fill_request(&requests[4], IBV_WR_RDMA_READ, 5, LONG_BYTES, 8, IBV_SEND_SIGNALED);
	requests[2].wr.wr.rdma.rkey ^= 1;
	MUST(!post_requests(pair.qp, requests, ARRAY_SIZE(requests)));
	print_completions(sender.cq, 4);
	print_whether_more_follow(sender.cq);
	print_buffers();
	pair_close(pair);
}

/* The SEND finds no receive, and so nothing behind it completes. */
void flush_of_waiting_requests(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });

	write_long(pair.qp, 1, IBV_SEND_SIGNALED);
	print_completions(sender.cq, 1);
	MUST(!post_simple(pair.qp, IBV_WR_SEND, 2, 0, 100, IBV_SEND_SIGNALED));
	for (u64 id = 3; id <= 7; id++)
		write_long(pair.qp, id, IBV_SEND_SIGNALED);
	print_whether_more_follow(sender.cq);

	set_state(pair.qp, IBV_QPS_ERR);
	print_completions(sender.cq, 6);
	print_whether_more_follow(sender.cq);
	print_buffers();
	pair_close(pair);
}

bool take_event(int wait_ms)
{
	struct epoll_event event = { .events = EPOLLIN };
	int fd = epoll_create1(EPOLL_CLOEXEC), count;
	struct ibv_cq *cq;
	void *owner;

	MUST(fd >= 0 && !epoll_ctl(fd, EPOLL_CTL_ADD, sender.channel->fd, &event));
	count = epoll_wait(fd, &event, 1, wait_ms);
	MUST(count >= 0 && !close(fd));
	if (!count)
		return false;
	MUST(!ibv_get_cq_event(sender.channel, &cq, &owner) && cq == sender.cq);
	ibv_ack_cq_events(cq, 1);
	return true;
}

/* Some providers arm the CQ only at the next poll. */
void arm_empty_cq(bool solicited_only)
{
	struct ibv_wc wc;

	MUST(!ibv_req_notify_cq(sender.cq, solicited_only) && !ibv_poll_cq(sender.cq, 1, &wc));
}

/* Verbs allows more events than armings, and Broadcom's provider raises them. */
static void discard_events(void)
{
	while (take_event(QUIET_MS))
		continue;
}

void completion_events(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });

	MUST(!fcntl(sender.channel->fd, F_SETFL, O_NONBLOCK));
	arm_empty_cq(false);
	write_long(pair.qp, 1, 0);
	printf("an event for what is not signalled: %d\n", take_event(QUIET_MS));
	write_long(pair.qp, 2, IBV_SEND_SIGNALED);
	printf("an event for what is: %d\n", take_event(-1));
	print_completions(sender.cq, 1);
	discard_events();

	arm_empty_cq(false);
	MUST(!post_simple(pair.qp, IBV_WR_RDMA_READ, 3, BUFFER_BYTES, 4, 0));
	printf("an event for an error: %d\n", take_event(-1));
	print_completions(sender.cq, 1);
	print_whether_more_follow(sender.cq);
	pair_close(pair);
}
