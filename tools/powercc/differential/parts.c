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

static void print_event(int epoll_fd, int wait_ms)
{
	struct epoll_event event;
	struct ibv_cq *cq;
	void *owner;

	if (epoll_wait(epoll_fd, &event, 1, wait_ms) != 1) {
		puts("no event");
		return;
	}
	MUST(!ibv_get_cq_event(sender.channel, &cq, &owner));
	printf("an event, of its CQ: %d\n", cq == sender.cq);
	ibv_ack_cq_events(cq, 1);
}

void completion_events(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });
	struct epoll_event event = { .events = EPOLLIN };
	int fd = epoll_create1(0);

	MUST(!epoll_ctl(fd, EPOLL_CTL_ADD, sender.channel->fd, &event));
	MUST(!fcntl(sender.channel->fd, F_SETFL, O_NONBLOCK));

	/* One event for one arming, and none for what is not signalled. */
	MUST(!ibv_req_notify_cq(sender.cq, 0));
	write_long(pair.qp, 1, 0);
	print_event(fd, QUIET_MS);
	write_long(pair.qp, 2, IBV_SEND_SIGNALED);
	write_long(pair.qp, 3, IBV_SEND_SIGNALED);
	print_event(fd, -1);
	print_completions(sender.cq, 2);
	print_event(fd, QUIET_MS);

	/* A send is not solicited. */
	MUST(!ibv_req_notify_cq(sender.cq, 1));
	write_long(pair.qp, 4, IBV_SEND_SIGNALED);
	print_completions(sender.cq, 1);
	print_event(fd, QUIET_MS);

	/* An error needs no signal. */
	MUST(!ibv_req_notify_cq(sender.cq, 0));
	MUST(!post_simple(pair.qp, IBV_WR_RDMA_READ, 5, BUFFER_BYTES, 4, 0));
	print_event(fd, -1);
	print_completions(sender.cq, 1);
	print_whether_more_follow(sender.cq);
	close(fd);
	pair_close(pair);
}
