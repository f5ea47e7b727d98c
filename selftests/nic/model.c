// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * usage: nic-model CASE...
 * The model NIC's link, transport and clock, against figures worked out by hand. It runs with
 * tools/nic/run's default settings.
 */
#include <poll.h>
#include <pthread.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tools/nic/model_nic.h>
#include <util/clock.h>

#include "../verbs/cases/case.h"

#define US NSEC_PER_USEC
#define MS NSEC_PER_MSEC
#define GBIT 1000000000ULL
#define MB (1U << 20)
#define SIGNALED IBV_SEND_SIGNALED
#define TIMEOUT_NS(code) (4096ULL << (code))

#define BETWEEN(value, low, high) between(#value, value, low, high, __LINE__)
#define EQUAL(value, expected) BETWEEN(value, expected, expected)

#define SET(name, value)                        \
	do {                                    \
		struct model_nic_settings link; \
		nic->get_settings(&link);       \
		link.name = (value);            \
		nic->set_settings(&link);       \
	} while (0)

static const struct model_nic *nic;

static void between(const char *what, u64 value, u64 low, u64 high, int line)
{
	if (value < low || value > high)
		errx(EXIT_FAILURE, "line %d: %s is %llu, not from %llu to %llu", line, what, value,
		     low, high);
}

static struct model_nic_stats counted(void)
{
	struct model_nic_stats stats;

	nic->get_stats(&stats);
	return stats;
}

static enum ibv_wc_status run_request(struct pair pair, enum ibv_wr_opcode opcode, u32 bytes)
{
	MUST(!post_simple(pair.qp, opcode, 0, 0, bytes, SIGNALED));
	return next_completion(sender.cq).status;
}

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 1) == 1;
}

static enum ibv_event_type next_event(const struct host *host)
{
	struct ibv_async_event event;

	MUST(is_readable(host->context->async_fd) && !ibv_get_async_event(host->context, &event));
	ibv_ack_async_event(&event);
	return event.event_type;
}

/* 1,024 packets of 1,106 bytes take 906 us at 10G, and arrive ten times as fast. */
static void link_rate(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 1 });
	u64 start = nic->now_ns();

	SET(rate_bps, 10 * GBIT);
	SET(delay_ns, 50 * US);
	EQUAL(run_request(pair, IBV_WR_RDMA_WRITE, MB), IBV_WC_SUCCESS);
	BETWEEN(nic->now_ns() - start, 1006 * US, 1008 * US);
	BETWEEN(counted().longest_queue_bytes, 1017000, 1020000);
	EQUAL(counted().packets, 1024 + 1024 / 8);

	SET(buffer_bytes, 900000);
	nic->clear_stats();
	EQUAL(run_request(pair, IBV_WR_RDMA_WRITE, MB), IBV_WC_SUCCESS);
	BETWEEN(counted().longest_queue_bytes, 897000, 900000);
	MUST(counted().drops && counted().retransmitted >= counted().drops);
	pair_close(pair);
}

/* Its output must depend on the seed alone. */
static void losses(void)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
						      IBV_WR_SEND };
	const u32 count = 48, bytes = BUFFER_BYTES / 64;
	struct pair pair = pair_open((struct shape){ .depth = count, .timeout = 10 });
	u64 start = nic->now_ns();

	SET(loss, 0.02);
	for (u32 i = 0; i < count; i++) {
		if (opcodes[i % 3] == IBV_WR_SEND)
			post_receive(pair.peer, i, i * bytes, bytes);
		MUST(!post_simple(pair.qp, opcodes[i % 3], i, i * bytes, bytes, SIGNALED));
	}
	for (u32 i = 0; i < count; i++) {
		struct ibv_wc wc = next_completion(sender.cq);

		MUST(wc.status == IBV_WC_SUCCESS && wc.wr_id == i);
	}
	MUST(!memcmp(sender.buffer, receiver.buffer, (size_t)count * bytes));
	MUST(counted().naks && counted().drops);
	printf("%lu packets in %llu ns\n", counted().packets, nic->now_ns() - start);
	pair_close(pair);
}

static void timeouts(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 1, .timeout = 20 });
	u64 start = nic->now_ns();

	nic->outage(MS);
	EQUAL(run_request(pair, IBV_WR_RDMA_WRITE, 100), IBV_WC_SUCCESS);
	BETWEEN(nic->now_ns() - start, TIMEOUT_NS(20), TIMEOUT_NS(20) + 10 * US);
	EQUAL(counted().timeouts, 1);

	start = nic->now_ns();
	nic->outage(UINT64_MAX);
	MUST(!ibv_req_notify_cq(sender.cq, 0));
	MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, 0, 0, 100, 0));
	MUST(poll(&(struct pollfd){ .fd = sender.channel->fd, .events = POLLIN }, 1, -1) == 1);
	BETWEEN(nic->now_ns() - start, 8 * TIMEOUT_NS(20), 8 * TIMEOUT_NS(20) + 10 * US);
	EQUAL(next_completion(sender.cq).status, IBV_WC_RETRY_EXC_ERR);
	pair_close(pair);
}

/* The pair's RNR timer is 1.28 ms. */
static void receiver_not_ready(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 1 });

	MUST(!post_simple(pair.qp, IBV_WR_SEND, 0, 0, 5000, SIGNALED));
	nic->advance(10 * MS);
	EQUAL(counted().rnr_naks, 8);
	post_receive(pair.peer, 0, 0, 5000);
	EQUAL(next_completion(receiver.cq).byte_len, 5000);
	EQUAL(next_completion(sender.cq).status, IBV_WC_SUCCESS);
	pair_close(pair);
}

static void post_reads(struct pair pair)
{
	for (u32 i = 0; i < 8; i++)
		MUST(!post_simple(pair.qp, IBV_WR_RDMA_READ, i, 0, 65536, i == 7 ? SIGNALED : 0));
}

static void read_depths(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8, .reads_max = 4 });

	post_reads(pair);
	EQUAL(next_completion(sender.cq).status, IBV_WC_SUCCESS);
	EQUAL(counted().most_reads_in_flight, 4);
	pair_close(pair);

	pair = pair_open((struct shape){ .depth = 8, .reads_max = 4, .responder_reads = 2 });
	post_reads(pair);
	EQUAL(next_completion(sender.cq).status, IBV_WC_REM_INV_REQ_ERR);
	EQUAL(next_event(&receiver), IBV_EVENT_QP_REQ_ERR);
	pair_close(pair);
}

/* Without a fence, a WRITE changes the end of what the READ before it returns. */
static void fences(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 2 });
	struct request requests[2];

	for (int fenced = 0; fenced < 2; fenced++) {
		receiver.buffer[MB - 1] = 'a';
		sender.buffer[MB] = 'b';
		fill_request(&requests[0], IBV_WR_RDMA_READ, 0, 0, MB, 0);
		fill_request(&requests[1], IBV_WR_RDMA_WRITE, 1, MB, 1,
			     SIGNALED | (fenced ? IBV_SEND_FENCE : 0));
		requests[1].wr.wr.rdma.remote_addr--;
		MUST(!post_requests(pair.qp, requests, 2));
		EQUAL(next_completion(sender.cq).status, IBV_WC_SUCCESS);
		EQUAL(sender.buffer[MB - 1], fenced ? 'a' : 'b');
	}
	pair_close(pair);
}

/* The NIC reaches memory by its IOVA, but ConnectX leaves 32 bytes for the CPU to copy. */
static void iovas(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 1, .signals_all = true });
	u8 *real = sender.buffer + MB;
	struct ibv_mr *mr = ibv_reg_mr_iova(sender.pd, real, 4096, (uintptr_t)sender.buffer,
					    IBV_ACCESS_LOCAL_WRITE);
	struct request request;

	MUST(mr);
	for (u32 bytes = 32; bytes <= 33; bytes++) {
		fill_request(&request, IBV_WR_RDMA_READ, 0, 0, bytes, 0);
		request.sge.lkey = mr->lkey;
		MUST(!post_requests(pair.qp, &request, 1));
		EQUAL(next_completion(sender.cq).status, IBV_WC_SUCCESS);
		EQUAL(!memcmp(real, receiver.buffer, bytes), bytes == 33);
		EQUAL(!memcmp(sender.buffer, receiver.buffer, bytes), bytes == 32);
	}
	request.sge.length = 4097;
	MUST(!post_requests(pair.qp, &request, 1));
	EQUAL(next_completion(sender.cq).status, IBV_WC_LOC_PROT_ERR);
	MUST(!ibv_dereg_mr(mr));
	pair_close(pair);
}

static void kernel_rules(void)
{
	struct ibv_qp *qp = create_qp(&sender, (struct shape){ .depth = 1 });
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	const int mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;

	EQUAL(ibv_modify_qp(qp, &attr, mask & ~IBV_QP_PORT), EINVAL);
	EQUAL(ibv_modify_qp(qp, &attr, mask | IBV_QP_TIMEOUT), EINVAL);
	EQUAL(ibv_modify_qp(qp, &attr, mask), 0);
	attr.qp_state = IBV_QPS_RTS;
	EQUAL(ibv_modify_qp(qp, &attr, IBV_QP_STATE), EINVAL);
	EQUAL(ibv_destroy_cq(sender.cq), EBUSY);
	EQUAL(ibv_dealloc_pd(sender.pd), EBUSY);
	MUST(!ibv_destroy_qp(qp));
}

/* Destroying the CQ takes its unread event back. */
static void overrun(void)
{
	struct ibv_cq *cq = ibv_create_cq(sender.context, 3, NULL, sender.channel, 0);
	struct pair pair = pair_open((struct shape){ .depth = 16, .cq = cq });

	MUST(!ibv_req_notify_cq(cq, 0));
	for (u32 i = 0; i < 16; i++)
		MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, i, 0, 8, SIGNALED));
	EQUAL(next_event(&sender), IBV_EVENT_CQ_ERR);
	EQUAL(next_event(&sender), IBV_EVENT_QP_FATAL);
	MUST(is_readable(sender.channel->fd));
	pair_close(pair);
	MUST(!ibv_destroy_cq(cq) && !is_readable(sender.channel->fd));
}

/* ConnectX: a CQE that waits raises an event on arming, but only one. */
static void late_arming(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 1 });
	struct ibv_cq *cq;
	void *context;

	MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, 0, 0, 8, SIGNALED));
	MUST(!is_readable(sender.channel->fd) && !ibv_req_notify_cq(sender.cq, 0));
	MUST(is_readable(sender.channel->fd) && !ibv_get_cq_event(sender.channel, &cq, &context));
	ibv_ack_cq_events(cq, 1);
	MUST(!ibv_req_notify_cq(cq, 0) && !is_readable(sender.channel->fd));
	pair_close(pair);
}

static void drain(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 2 });
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };

	for (u32 i = 0; i < 2; i++)
		MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, i, 0, MB, SIGNALED));
	nic->advance(US);
	MUST(!ibv_modify_qp(pair.qp, &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
	EQUAL(next_event(&sender), IBV_EVENT_SQ_DRAINED);
	nic->advance(MS);
	EQUAL(counted().cqes, 1);
	set_state(pair.qp, IBV_QPS_RTS);
	nic->advance(MS);
	EQUAL(counted().cqes, 2);
	pair_close(pair);
}

static void shared_receives(void)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 7, .max_sge = 1 } };
	struct pair pair;

	receiver.srq = ibv_create_srq(receiver.pd, &init);
	MUST(receiver.srq);
	pair = pair_open((struct shape){ .depth = 1 });
	MUST(!ibv_modify_srq(receiver.srq, &(struct ibv_srq_attr){ .srq_limit = 2 },
			     IBV_SRQ_LIMIT));
	for (u32 i = 0; i < 3; i++)
		post_receive(pair.peer, i, 0, 100);
	for (u32 i = 0; i < 20; i++) {
		EQUAL(is_readable(receiver.context->async_fd), i > 1);
		EQUAL(run_request(pair, IBV_WR_SEND, 100), IBV_WC_SUCCESS);
		EQUAL(next_completion(receiver.cq).wr_id, i);
		if (i)
			post_receive(pair.peer, i + 2, 0, 100);
	}
	EQUAL(next_event(&receiver), IBV_EVENT_SRQ_LIMIT_REACHED);
	set_state(pair.peer, IBV_QPS_ERR);
	EQUAL(next_event(&receiver), IBV_EVENT_QP_LAST_WQE_REACHED);
	pair_close(pair);
}

static u64 stamp_of_a_write(struct pair pair, struct ibv_cq_ex *cq)
{
	u64 stamp;

	MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, 0, 0, 8, SIGNALED));
	nic->advance(NSEC_PER_SEC);
	MUST(!ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}));
	stamp = ibv_wc_read_completion_ts(cq);
	ibv_end_poll(cq);
	return stamp;
}

/* The NIC's clock counts nanoseconds, and gains 20 in a million. */
static void timestamps(void)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = 4,
					    .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP };
	struct ibv_cq_ex *cq = ibv_create_cq_ex(sender.context, &attr);
	struct pair pair = pair_open((struct shape){ .depth = 1, .cq = ibv_cq_ex_to_cq(cq) });
	u64 first = stamp_of_a_write(pair, cq);
	struct ibv_device_attr_ex device;

	BETWEEN(stamp_of_a_write(pair, cq) - first, NSEC_PER_SEC + 20 * US, NSEC_PER_SEC + 21 * US);
	pair_close(pair);
	MUST(!ibv_destroy_cq(ibv_cq_ex_to_cq(cq)));
	SET(timestamps, false);
	MUST(!ibv_query_device_ex(sender.context, NULL, &device));
	EQUAL(device.completion_timestamp_mask, 0);
}

static void *write_at_a_set_time(void *qp)
{
	struct itimerspec setting = { .it_value.tv_sec = 3 };
	int fd = timerfd_create(CLOCK_MONOTONIC, 0);
	u64 ticks;

	MUST(!timerfd_settime(fd, 0, &setting, NULL) && read(fd, &ticks, sizeof(ticks)) > 0);
	MUST(!post_simple(qp, IBV_WR_RDMA_WRITE, 0, 0, 8, SIGNALED) && !close(fd));
	return NULL;
}

/* A thread's timer is on time while the first thread polls, sleeps, or waits unseen. */
static void threads(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 1 });

	for (int way = 0; way < 3; way++) {
		u64 start = clock_ns();
		pthread_t thread;

		MUST(!pthread_create(&thread, NULL, write_at_a_set_time, pair.qp));
		if (way == 1)
			sleep(3);
		if (way == 2)
			MUST(!pthread_join(thread, NULL));
		EQUAL(next_completion(sender.cq).status, IBV_WC_SUCCESS);
		BETWEEN(clock_ns() - start, 3 * NSEC_PER_SEC, 3 * NSEC_PER_SEC + 200 * US);
		MUST(way == 2 || !pthread_join(thread, NULL));
	}
	pair_close(pair);
}

/* Parent and child each have a NIC that works while they only watch memory. */
static void spinning(void)
{
	pid_t child = fork();
	struct pair pair;
	int status;

	MUST(child >= 0);
	if (!child)
		open_test_hosts(false);
	pair = pair_open((struct shape){ .depth = 1 });
	sender.buffer[MB - 1] = 1;
	receiver.buffer[MB - 1] = 0;
	MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, 0, 0, MB, 0));
	while (!__atomic_load_n(&receiver.buffer[MB - 1], __ATOMIC_ACQUIRE))
		;
	if (!child)
		_exit(EXIT_SUCCESS);
	MUST(waitpid(child, &status, 0) == child && !status);
	pair_close(pair);
}

static void manual(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 1 });
	struct ibv_wc wc;
	u64 start;

	SET(manual, true);
	SET(copy_data, false);
	start = clock_ns();
	MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, 0, 0, 4096, SIGNALED));
	for (int i = 0; i < 10000; i++)
		EQUAL(ibv_poll_cq(sender.cq, 1, &wc), 0);
	nic->advance(5 * US);
	EQUAL(clock_ns() - start, 5 * US);
	EQUAL(ibv_poll_cq(sender.cq, 1, &wc), 1);
	MUST(memcmp(sender.buffer, receiver.buffer, 4096) != 0);
	pair_close(pair);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		CASE(link_rate),
		CASE(losses),
		CASE(timeouts),
		CASE(receiver_not_ready),
		CASE(read_depths),
		CASE(fences),
		CASE(iovas),
		CASE(kernel_rules),
		CASE(overrun),
		CASE(drain),
		CASE(late_arming),
		CASE(shared_receives),
		CASE(timestamps),
		CASE(threads),
		CASE(spinning),
		CASE(manual),
		{},
	};

	nic = model_nic();
	MUST(nic);
	return run_cases((const struct test_case *const[]){ cases, NULL }, argc, argv);
}
