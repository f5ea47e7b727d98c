// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Keeps QPs between rxe1 and rxe0 busy, with both ends in this process, and prints as JSON what
 * it measured after a warm-up. The data always flows to rxe0: a READ is asked for from there.
 * Unlike perftest it sleeps while it waits, and a thread counts the instructions that are left
 * over. On the instruction clock, the rest of the time is the traffic's cost.
 */
#include <err.h>
#include <getopt.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <powercc/types.h>

#include "../vm/program.h"
#include "../vm/spin.h"

#define USAGE                                                                                    \
	"usage: qpload [-r] [-p] [-k] [-q QPS] [-s BYTES] [-d DEPTH] [-t TIMEOUT] [-f SENDER]\n" \
	"              [-w WARM_UP_MS] [-m MEASURED_MS]\n"                                       \
	"  -r READs for WRITEs; -p polls and never sleeps; -k keeps the QPs until it is killed"

#define GID_INDEX 1
#define BATCH 16
#define TIMES_MAX 65536
#define CLOCK CLOCK_MONOTONIC
#define ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)

struct end {
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	union ibv_gid gid;
};

/* One for each message under way. */
struct slot {
	struct ibv_qp *qp;
	u64 posted_ns;
};

struct totals {
	u64 time_ns, idle_ns, packets;
};

static struct {
	long qps, bytes, depth, timeout, sender, warm_up_ms, measured_ms;
	bool reads, polls, stays;
} options = {
	.qps = 1, .bytes = 65536, .depth = 1, .timeout = 14, .sender = 1, .measured_ms = 1000
};

static struct end requester, responder;
static struct slot *slots; /* and an empty one at the end */
static u64 idle_turns, messages, times_ns[TIMES_MAX];

static void *count_idle_time(void *unused)
{
	spin(&idle_turns);
	return unused;
}

static struct totals totals_now(void)
{
	FILE *file = fopen("/sys/class/infiniband/rxe0/ports/1/hw_counters/rcvd_pkts", "r");
	char packets[32];

	MUST(!file || !fgets(packets, sizeof(packets), file) || fclose(file));
	return (struct totals){
		.time_ns = now_ns(CLOCK),
		.idle_ns = __atomic_load_n(&idle_turns, __ATOMIC_RELAXED) * SPIN_INSTRUCTIONS,
		.packets = strtoull(packets, NULL, 10),
	};
}

static void open_end(struct end *end, long host)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;
	struct ibv_pd *pd;
	char name[32];

	snprintf(name, sizeof(name), "rxe%ld", host);
	for (int i = 0; devices && devices[i]; i++) {
		if (!strcmp(ibv_get_device_name(devices[i]), name))
			context = ibv_open_device(devices[i]);
	}
	if (!context)
		errx(1, "cannot open %s", name);

	pd = ibv_alloc_pd(context);
	end->channel = ibv_create_comp_channel(context);
	MUST(!pd || !end->channel);
	end->cq = ibv_create_cq(context, (int)(options.qps * options.depth), NULL, end->channel, 0);
	end->mr = ibv_reg_mr(pd, calloc(1, options.bytes), options.bytes, ACCESS);
	MUST(!end->cq || !end->mr);
	MUST(ibv_query_gid(context, 1, GID_INDEX, &end->gid));
}

static struct ibv_qp *create_qp(const struct end *end)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { options.depth, 1, 1, 1, 0 },
		.sq_sig_all = 1,
		.send_cq = end->cq,
		.recv_cq = end->cq,
	};
	struct ibv_qp *qp = ibv_create_qp(end->mr->pd, &attr);

	MUST(!qp);
	return qp;
}

static void connect_qp(struct ibv_qp *qp, const struct ibv_qp *peer, union ibv_gid peer_gid)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qp_access_flags = ACCESS,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.max_rd_atomic = options.depth,
		.max_dest_rd_atomic = options.depth,
		.timeout = options.timeout,
		.retry_cnt = 7,
		.ah_attr = { .grh = { peer_gid, .sgid_index = GID_INDEX, .hop_limit = 64 },
			     .is_global = 1,
			     .port_num = 1 },
	};

	MUST(ibv_modify_qp(qp, &attr,
			   IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	MUST(ibv_modify_qp(qp, &attr,
			   IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				   IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				   IBV_QP_MIN_RNR_TIMER));
	attr.qp_state = IBV_QPS_RTS;
	MUST(ibv_modify_qp(qp, &attr,
			   IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				   IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
}

static void connect_all(void)
{
	open_end(&requester, options.reads ? 0 : options.sender);
	open_end(&responder, options.reads ? options.sender : 0);
	slots = calloc(options.qps * options.depth + 1, sizeof(*slots));
	MUST(!slots);

	for (long i = 0; i < options.qps; i++) {
		struct ibv_qp *qp = create_qp(&requester), *peer = create_qp(&responder);

		connect_qp(peer, qp, requester.gid);
		connect_qp(qp, peer, responder.gid);
		for (long turn = 0; turn < options.depth; turn++)
			slots[turn * options.qps + i].qp = qp;
	}
}

static void post(u64 slot)
{
	struct ibv_sge sge = { (uintptr_t)requester.mr->addr, options.bytes, requester.mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.wr_id = slot,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = options.reads ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
		.wr.rdma = { (uintptr_t)responder.mr->addr, responder.mr->rkey },
	};

	slots[slot].posted_ns = now_ns(CLOCK);
	MUST(ibv_post_send(slots[slot].qp, &wr, &bad));
}

/* Returns how many messages have ended. Each is followed by another. */
static int serve(void)
{
	struct ibv_wc done[BATCH];
	int count = ibv_poll_cq(requester.cq, BATCH, done);

	for (int i = 0; i < count; i++) {
		if (done[i].status)
			errx(1, "%s", ibv_wc_status_str(done[i].status));
		times_ns[messages++ % TIMES_MAX] = now_ns(CLOCK) - slots[done[i].wr_id].posted_ns;
		post(done[i].wr_id);
	}
	return count;
}

static void run_for(long milliseconds)
{
	struct pollfd events = { .fd = requester.channel->fd, .events = POLLIN };
	u64 end_ns = now_ns(CLOCK) + milliseconds * NSEC_PER_MSEC;
	struct ibv_cq *cq;
	void *context;

	for (u64 time_ns = now_ns(CLOCK); time_ns < end_ns; time_ns = now_ns(CLOCK)) {
		if (serve() || options.polls)
			continue;
		MUST(ibv_req_notify_cq(requester.cq, 0));
		if (!serve() &&
		    poll(&events, 1, (int)((end_ns - time_ns) / NSEC_PER_MSEC) + 1) > 0) {
			MUST(ibv_get_cq_event(requester.channel, &cq, &context));
			ibv_ack_cq_events(cq, 1);
		}
	}
}

static int by_value(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static void parse_options(int argc, char **argv)
{
	static const char letters[] = "qsdtfwm";
	long *const numbers[] = { &options.qps,	       &options.bytes,	&options.depth,
				  &options.timeout,    &options.sender, &options.warm_up_ms,
				  &options.measured_ms };
	int option;

	while ((option = getopt(argc, argv, "rpkq:s:d:t:f:w:m:")) != -1) {
		if (option == 'r')
			options.reads = true;
		else if (option == 'p')
			options.polls = true;
		else if (option == 'k')
			options.stays = true;
		else if (strchr(letters, option))
			*numbers[strchr(letters, option) - letters] = strtol(optarg, NULL, 0);
		else
			errx(2, USAGE);
	}
}

int main(int argc, char **argv)
{
	struct totals first, last;
	pthread_t idler;
	size_t timed;

	parse_options(argc, argv);
	connect_all();
	MUST(pthread_create(&idler, NULL, count_idle_time, NULL));
	for (long slot = 0; slots[slot].qp; slot++)
		post(slot);

	run_for(options.warm_up_ms);
	messages = 0;
	first = totals_now();
	run_for(options.measured_ms);
	last = totals_now();

	timed = messages < TIMES_MAX ? messages : TIMES_MAX;
	qsort(times_ns, timed, sizeof(*times_ns), by_value);
	printf("{\"time_ns\": %llu, \"idle_ns\": %llu, \"packets\": %llu, \"bytes\": %llu, \"median_ns\": %llu}\n",
	       last.time_ns - first.time_ns, last.idle_ns - first.idle_ns,
	       last.packets - first.packets, messages * options.bytes, times_ns[timed / 2]);
	fflush(stdout);
	if (options.stays)
		pause();
	return 0;
}
