// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Programs that sleep until an event comes. */
#include <pthread.h>
#include <unistd.h>

#include "case.h"

/* It polls after arming, as the manual of libibverbs asks. */
struct ibv_wc sleep_for_completion(const struct host *host)
{
	struct ibv_wc wc = {};
	struct ibv_cq *cq;
	void *owner;

	for (;;) {
		MUST(!ibv_req_notify_cq(host->cq, 0));
		if (ibv_poll_cq(host->cq, 1, &wc) == 1)
			return wc;
		MUST(!ibv_get_cq_event(host->channel, &cq, &owner) && cq == host->cq);
		ibv_ack_cq_events(cq, 1);
	}
}

static void one_event_for_one_arming(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });

	arm_empty_cq(false);
	write_long(pair.qp, 1, IBV_SEND_SIGNALED);
	write_long(pair.qp, 2, IBV_SEND_SIGNALED);
	MUST(take_event(-1));
	print_completions(sender.cq, 2);
	printf("a second event: %d\n", take_event(QUIET_MS));

	arm_empty_cq(true);
	write_long(pair.qp, 3, IBV_SEND_SIGNALED);
	print_completions(sender.cq, 1);
	printf("a solicited event for a send: %d\n", take_event(QUIET_MS));
	pair_close(pair);
}

/* The completion is there before the arming, which raises the event on ConnectX. */
static void arm_after_completion(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });

	for (u32 bytes = 8; bytes <= 80000; bytes *= 100) {
		MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, bytes, 0, bytes, IBV_SEND_SIGNALED));
		pause_quietly();
		MUST(!ibv_req_notify_cq(sender.cq, 0) && take_event(QUIET_MS));
		print_completions(sender.cq, 1);
		printf("a second event: %d\n", take_event(QUIET_MS));
	}
	pair_close(pair);
}

static void write_and_poll(struct ibv_qp *qp, u64 id)
{
	MUST(!post_simple(qp, IBV_WR_RDMA_WRITE, id, 0, 8, IBV_SEND_SIGNALED));
	print_completions(sender.cq, 1);
}

static void arm_before_the_last_event_is_taken(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });

	arm_empty_cq(false);
	write_and_poll(pair.qp, 2);
	arm_empty_cq(false);
	MUST(take_event(QUIET_MS));
	write_and_poll(pair.qp, 3);
	printf("the second arming's event: %d\n", take_event(QUIET_MS));
	write_long(pair.qp, 4, IBV_SEND_SIGNALED);
	print_completions(sender.cq, 1);
	pair_close(pair);
}

/* The SEND waits for the READ, whose event the program never takes. */
static void armed_cq_is_left_alone(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });
	struct ibv_wc wc;

	post_receive(pair.peer, 2, 0, 8000);
	arm_empty_cq(false);
	MUST(!post_simple(pair.qp, IBV_WR_RDMA_READ, 3, LONG_BYTES, 64, IBV_SEND_SIGNALED));
	MUST(!post_simple(pair.qp, IBV_WR_SEND, 4, 0, 8000, IBV_SEND_SIGNALED | IBV_SEND_FENCE));
	usleep(10000);
	printf("messages that have arrived: %d\n", ibv_poll_cq(receiver.cq, 1, &wc));
	MUST(take_event(QUIET_MS));
	write_long(pair.qp, 5, IBV_SEND_SIGNALED);
	print_completions(sender.cq, 3);
	pair_close(pair);
}

#define EXCHANGES 20
#define EXCHANGE_BYTES 20000

/* Answers each message, which a WRITE goes before. Returns at the last completion. */
static void *answer_messages(void *verbs)
{
	struct ibv_qp *qp = verbs;
	const struct host *host = qp->context == sender.context ? &sender : &receiver;
	const struct host *other = host == &sender ? &receiver : &sender;
	struct ibv_sge sge = sge_at(host, 0, EXCHANGE_BYTES);
	struct ibv_send_wr *bad, wrs[] = {
		{ .next = &wrs[1],
		  .sg_list = &sge,
		  .num_sge = 1,
		  .opcode = IBV_WR_RDMA_WRITE,
		  .wr.rdma = { (uintptr_t)other->buffer + LONG_BYTES, other->mr->rkey } },
		{ .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED },
	};
	int sent = 1;

	MUST(!ibv_post_send(qp, wrs, &bad));
	for (int completions = 0; completions < 2 * EXCHANGES; completions++) {
		struct ibv_wc wc = sleep_for_completion(host);

		MUST(!wc.status);
		if (wc.opcode & IBV_WC_RECV && sent++ < EXCHANGES)
			MUST(!ibv_post_send(qp, wrs, &bad));
	}
	return NULL;
}

/* Sends and receives share each CQ, and neither thread ever spins. */
static void events_in_both_directions(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 64 });
	pthread_t thread;

	for (int i = 0; i < EXCHANGES; i++) {
		post_receive(pair.qp, i, 2 * LONG_BYTES, 8);
		post_receive(pair.peer, i, 2 * LONG_BYTES, 8);
	}
	MUST(!pthread_create(&thread, NULL, answer_messages, pair.peer));
	answer_messages(pair.qp);
	MUST(!pthread_join(thread, NULL));
	print_whether_more_follow(sender.cq);
	print_buffers();
	pair_close(pair);
}

const struct test_case event_cases[] = {
	CASE(completion_events),
	CASE(one_event_for_one_arming),
	CASE(arm_after_completion),
	CASE(arm_before_the_last_event_is_taken),
	CASE(armed_cq_is_left_alone),
	CASE(events_in_both_directions),
	{},
};
