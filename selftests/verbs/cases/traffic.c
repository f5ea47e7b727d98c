// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cases for the model NIC alone. Each prints a line of JSON, with virtual times and the NIC's counts. */
#include <util/fixed.h>

#include "../load.h"
#include "case.h"

#define MEGABYTE (1U << 20)

static void print_bulk_rate(void)
{
	struct load bulk = { .depth = 4, .bytes = MEGABYTE };

	load_open(&bulk);
	load_run(&bulk, 30);
	printf("{\"mbps\": %llu}\n", load_mbps(&bulk, 30, load_run(&bulk, 30)));
	load_close(&bulk);
}

/* Each waits for the one before, and then for @pause_ns. */
static void print_round_trips(u32 bytes, u64 pause_ns)
{
	struct load small = { .opcode = IBV_WR_SEND, .bytes = bytes };
	u64 sum_ns = 0, longest_ns = 0;

	load_open(&small);
	for (int i = 0; i < 100; i++) {
		u64 time_ns = load_run(&small, 1);

		sum_ns += time_ns;
		longest_ns = powercc_max(longest_ns, time_ns);
		nic()->advance(pause_ns);
	}
	printf("{\"mean_ns\": %llu, \"longest_ns\": %llu}\n", sum_ns / 100, longest_ns);
	load_close(&small);
}

/* Another QP to the same peer has stopped answering in mid-flow. */
static void bulk_beside_stuck_qp(void)
{
	struct load stuck = { .depth = 100, .bytes = MEGABYTE };

	load_open(&stuck);
	load_run(&stuck, 4);
	set_state(stuck.pairs->peer, IBV_QPS_ERR);
	load_start(&stuck, 100);
	print_bulk_rate();
	load_close(&stuck);
}

/* The peer's very first request is the one that is stuck. */
static void small_beside_stuck_qp(void)
{
	struct load stuck = { .opcode = IBV_WR_SEND,
			      .bytes = MEGABYTE,
			      .withholds_receives = true };

	load_open(&stuck);
	set_state(stuck.pairs->peer, IBV_QPS_ERR);
	load_start(&stuck, 1);
	print_round_trips(8, 0);
	load_close(&stuck);
}

/* Their receiver is out of buffers, so they get RNR NAKs. */
static void start_refused_sends(struct load *refused)
{
	*refused = (struct load){ .qps = 4, .depth = 64, .opcode = IBV_WR_SEND, .bytes = 16384 };
	load_open(refused);
	load_run(refused, 200);
	refused->withholds_receives = true;
	load_start(refused, 64);
}

static void end_refused_sends(struct load *refused)
{
	MUST(nic_stats().rnr_naks > refused->qps && refused->completed == 200);
	load_close(refused);
}

static void bulk_beside_rnr_naks(void)
{
	struct load refused;

	start_refused_sends(&refused);
	print_bulk_rate();
	end_refused_sends(&refused);
}

static void small_beside_rnr_naks(void)
{
	struct load refused;

	start_refused_sends(&refused);
	print_round_trips(2048, 50 * NSEC_PER_USEC);
	end_refused_sends(&refused);
}

static void poll_for(u64 time_ns)
{
	for (u64 end_ns = nic()->now_ns() + time_ns; nic()->now_ns() < end_ns;)
		loads_poll();
}

/* Polls until the NIC has sent another packet, and renews an outage of @outage_ns meanwhile. */
static void send_a_packet(u64 outage_ns)
{
	u64 before = nic_stats().packets;

	while (nic_stats().packets == before) {
		nic()->outage(outage_ns);
		poll_for(2 * NSEC_PER_USEC);
	}
}

/*
 * A deep queue loses some packets, and then the NAK for them. The responder sends no other, so only
 * the timeout of 67 ms helps. It needs a delay of 10 us.
 */
static void outage(void)
{
	struct load load = { .depth = 256, .bytes = 32768, .shape.timeout = 14 };
	u64 before_ns, start_ns;

	poll_gap_ns = 2 * NSEC_PER_USEC;
	load_open(&load);
	load_run(&load, 300);
	before_ns = load_run(&load, 600);

	nic()->clear_stats();
	start_ns = nic()->now_ns();
	load_start(&load, 600);
	poll_for(before_ns / 4);
	send_a_packet(4 * NSEC_PER_USEC);
	send_a_packet(0);
	nic()->outage(200 * NSEC_PER_USEC);
	load_run(&load, 0);
	printf("{\"timeouts\": %lu, \"lost_ns\": %lld}\n", nic_stats().timeouts,
	       (s64)(nic()->now_ns() - start_ns - before_ns));
	load_close(&load);
}

/* The program keeps to what the responder remembers, which its own QP's attributes do not show. */
static void reads_from_forgetful_responder(void)
{
	struct load load = { .depth = 2,
			     .opcode = IBV_WR_RDMA_READ,
			     .bytes = 256 << 10,
			     .shape = { .reads_max = 16, .responder_reads = 2, .timeout = 8 } };
	struct model_nic_stats stats;

	load_open(&load);
	load_run(&load, 100);
	stats = nic_stats();
	printf("{\"retransmitted\": %lu, \"most_reads\": %lu}\n", stats.retransmitted,
	       stats.most_reads_in_flight);
	load_close(&load);
}

#define LIST_LENGTH 16
#define LISTS_FOR_A_SIGNAL 4

static void post_list(struct ibv_qp *qp, bool signals)
{
	struct ibv_qp_ex *extended = ibv_qp_to_qp_ex(qp);
	struct request requests[LIST_LENGTH];

	for (int i = 0; i < LIST_LENGTH; i++)
		fill_request(&requests[i], IBV_WR_RDMA_WRITE, i, 0, 64,
			     signals && i == LIST_LENGTH - 1 ? IBV_SEND_SIGNALED : 0);
	if (!extended) {
		MUST(!post_requests(qp, requests, LIST_LENGTH));
		return;
	}

	ibv_wr_start(extended);
	for (const struct request *request = requests; request < requests + LIST_LENGTH;
	     request++) {
		extended->wr_flags = request->wr.send_flags;
		ibv_wr_rdma_write(extended, receiver.mr->rkey, request->wr.wr.rdma.remote_addr);
		ibv_wr_set_sge(extended, request->sge.lkey, request->sge.addr, request->sge.length);
	}
	MUST(!ibv_wr_complete(extended));
}

static void post_lists(bool extended)
{
	struct pair pair = pair_open((struct shape){ .depth = 128, .extended = extended });
	struct model_nic_stats stats;

	nic()->clear_stats();
	for (int round = 0; round < 100; round++) {
		for (int i = 1; i <= LISTS_FOR_A_SIGNAL; i++)
			post_list(pair.qp, i == LISTS_FOR_A_SIGNAL);
		MUST(!next_completion(sender.cq).status);
	}
	stats = nic_stats();
	printf("{\"wqes\": %lu, \"doorbells\": %lu, \"signalled\": %lu}\n", stats.wqes,
	       stats.doorbells, stats.signalled);
	pair_close(pair);
}

static void lists(void)
{
	post_lists(false);
}

static void extended_lists(void)
{
	post_lists(true);
}

static void commands_for_events(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });

	nic()->clear_stats();
	for (int id = 0; id < 10; id++) {
		write_long(pair.qp, id, IBV_SEND_SIGNALED);
		MUST(sleep_for_completion(&sender).wr_id == (u64)id);
	}
	printf("{\"commands\": %lu}\n", nic_stats().commands);
	pair_close(pair);
}

const struct test_case traffic_cases[] = {
	CASE(bulk_beside_stuck_qp),
	CASE(small_beside_stuck_qp),
	CASE(bulk_beside_rnr_naks),
	CASE(small_beside_rnr_naks),
	CASE(outage),
	CASE(reads_from_forgetful_responder),
	CASE(lists),
	CASE(extended_lists),
	CASE(commands_for_events),
	{},
};
