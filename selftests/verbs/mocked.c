// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * usage: mocked [OPTION...] MODE
 * A program on the mock NIC, which prints what it and the NIC have seen. "stream" keeps requests
 * posted on its QPs in turn, and prints JSON about the second half of them.
 *
 *   -q QPS  -P PEERS  -d REQUESTS_POSTED  -n REQUESTS  -s BYTES  -o OPCODE  -f SEND_FLAGS
 *   -a MAX_RD_ATOMIC  -b BOTTLENECK_MBPS  -p NS_BETWEEN_POLLS  -t DRIFT_PPM (with timestamps)
 *   -k keeps the QPs until standard input ends, and runs again for each line of it
 */
#include <dlfcn.h>
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <infiniband/mlx5dv.h>

#include <util/fixed.h>

#include "mock.h"
#include <tools/powercc/differential/pair.h>

#define DEPTH 128
#define BATCH 16

static struct {
	long qps, peers, posted, requests, bytes, opcode, flags, reads_max, poll_ns;
	bool stays;
} options = { 1, 1, 4, 1000, 1 << 20, IBV_WR_RDMA_WRITE, 0, 16, 500, false };

static struct ibv_pd pd;
static struct ibv_cq *cq;

static struct ibv_qp *join_qp(struct ibv_qp *qp, long peer)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTS,
		.path_mtu = IBV_MTU_4096,
		.dest_qp_num = 77,
		.max_rd_atomic = options.reads_max,
		.ah_attr = { .is_global = 1,
			     .grh = { .dgid.raw = { [10] = 0xff, 0xff, 10, 1, peer >> 8, peer },
				      .traffic_class = 26 << 2 } },
	};

	MUST(qp && !ibv_modify_qp(qp, &attr, IBV_QP_STATE));
	return qp;
}

static struct ibv_qp *open_qp(enum ibv_qp_type type, long peer)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = cq, .recv_cq = cq, .qp_type = type, .cap = { DEPTH, 1, 1, 1, 0 }
	};

	return join_qp(ibv_create_qp(&pd, &attr), peer);
}

static int post(struct ibv_qp *qp, u64 id, enum ibv_wr_opcode opcode, u32 bytes)
{
	struct ibv_sge sge = { .length = bytes };
	struct ibv_send_wr *bad, wr = {
		.wr_id = id,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED | options.flags,
	};

	return ibv_post_send(qp, &wr, &bad);
}

static int poll_later(struct ibv_wc *wcs)
{
	__atomic_store_n(&mock.now_ns, mock.now_ns + options.poll_ns, __ATOMIC_RELAXED);
	return ibv_poll_cq(cq, BATCH, wcs);
}

/* The benchmark counts the instructions in here. */
static __attribute__((noinline, noclone)) void run_requests(struct ibv_qp **qps, long count)
{
	static long turn;

	for (long posted = 0, done = 0; done < count;) {
		struct ibv_wc wcs[BATCH];

		for (; posted < count && posted - done < options.posted; posted++)
			MUST(!post(qps[turn++ % options.qps], posted, options.opcode,
				   options.bytes));
		for (int i = poll_later(wcs); i--; done++) {
			MUST(!wcs[i].status);
			MUST(wcs[i].byte_len ==
			     (options.opcode == IBV_WR_RDMA_READ ? options.bytes : 0));
		}
	}
}

static void measure(struct ibv_qp **qps)
{
	struct mock before;

	run_requests(qps, options.requests / 2);
	mock.longest_bytes = 0;
	mock.longest_queue_ns = 0;
	before = mock;
	run_requests(qps, options.requests / 2);
	printf("{\"mbps\": %llu, \"posts\": %llu, \"longest_bytes\": %llu, \"longest_queue_ns\": %llu, ",
	       powercc_rate_bps(options.requests / 2 * options.bytes, mock.now_ns - before.now_ns) /
		       1000000,
	       mock.posts, mock.longest_bytes, mock.longest_queue_ns);
	printf("\"fenced\": %llu, \"solicited\": %llu, \"most_reads\": %llu}\n", mock.fenced_posts,
	       mock.solicited_posts, mock.most_reads);
	fflush(stdout);
}

static void stream(void)
{
	struct ibv_qp **qps = calloc(options.qps, sizeof(struct ibv_qp *));
	char line[8];

	for (long i = 0; i < options.qps; i++)
		qps[i] = open_qp(IBV_QPT_RC, 1 + i % options.peers);
	do {
		measure(qps);
	} while (options.stays && fgets(line, sizeof(line), stdin));
	for (long i = 0; i < options.qps; i++)
		MUST(!ibv_destroy_qp(qps[i]));
	free(qps);
}

/* A stream, after another QP to the same peer has stopped answering in mid-flow. */
static void stuck(void)
{
	struct ibv_qp *qp = open_qp(IBV_QPT_RC, 1);

	run_requests(&qp, 4);
	mock.stuck_qpn = qp->qp_num;
	for (int i = 0; i < 100; i++)
		MUST(!post(qp, 0, IBV_WR_RDMA_WRITE, 1 << 20));
	stream();
	MUST(!ibv_destroy_qp(qp));
}

static void print_completions(void)
{
	struct ibv_wc wcs[BATCH];

	for (int polls = 0; polls < 10000; polls++) {
		for (int i = 0, count = poll_later(wcs); i < count; i++)
			printf("%llu: %s\n", (u64)wcs[i].wr_id, ibv_wc_status_str(wcs[i].status));
	}
}

static void refusal(void)
{
	struct ibv_qp *qp = open_qp(IBV_QPT_RC, 1);

	mock.refused_opcode = IBV_WR_SEND_WITH_INV;
	printf("at once: %s\n", strerror(post(qp, 1, IBV_WR_SEND_WITH_INV, 2000)));
	MUST(!post(qp, 2, IBV_WR_RDMA_WRITE, 1 << 20));
	MUST(!post(qp, 3, IBV_WR_SEND_WITH_INV, 2000) && !post(qp, 4, IBV_WR_SEND, 8));
	print_completions();
	MUST(!ibv_destroy_qp(qp));
}

/* One completion has come, one is due, and the rest waits. */
static void destruction(void)
{
	struct ibv_qp *qp = open_qp(IBV_QPT_RC, 1), *other = open_qp(IBV_QPT_RC, 1);

	MUST(!post(qp, 1, IBV_WR_SEND, 8) && !post(other, 2, IBV_WR_SEND, 8));
	mock.now_ns += 2 * mock.rtt_ns;
	MUST(!post(qp, 3, IBV_WR_SEND, 8) && !post(qp, 4, IBV_WR_RDMA_WRITE, 1 << 20));
	MUST(!post(other, 5, IBV_WR_RDMA_WRITE, 1 << 20));
	MUST(!ibv_destroy_qp(qp));
	print_completions();
	MUST(!ibv_destroy_qp(other));
}

static void direct(void)
{
	struct ibv_qp *qps[] = { open_qp(IBV_QPT_RC, 1), open_qp(IBV_QPT_UD, 1),
				 open_qp(IBV_QPT_UC, 1), join_qp(mock_create_qp_directly(cq), 1) };
	struct mlx5dv_obj objects = { .qp.in = qps[0], .cq.in = cq };

	printf("a paced QP: %s\n", strerror(mlx5dv_init_obj(&objects, MLX5DV_OBJ_QP)));
	MUST(!ibv_destroy_qp(qps[0]));
	printf("a CQ with none: %s\n", strerror(mlx5dv_init_obj(&objects, MLX5DV_OBJ_CQ)));
	qps[0] = open_qp(IBV_QPT_RC, 1);
	for (size_t i = 0; i < ARRAY_SIZE(qps); i++)
		MUST(!post(qps[i], i, IBV_WR_RDMA_WRITE, 1 << 20));
	printf("posts: %llu\n", mock.posts);
	print_completions();
	for (size_t i = 0; i < ARRAY_SIZE(qps); i++)
		MUST(!ibv_destroy_qp(qps[i]));
}

static void stuck_first(void)
{
	struct ibv_qp *qp = open_qp(IBV_QPT_RC, 1), *other = open_qp(IBV_QPT_RC, 1);
	u64 start_ns = mock.now_ns;

	mock.stuck_qpn = qp->qp_num;
	MUST(!post(qp, 0, IBV_WR_SEND, 1 << 20));
	run_requests(&other, options.requests);
	printf("%llu\n", (mock.now_ns - start_ns) / NSEC_PER_USEC);
	MUST(!ibv_destroy_qp(qp) && !ibv_destroy_qp(other));
}

/* The completion is there before the arming, which raises the event on ConnectX. */
static void events(void)
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(pd.context);
	struct pollfd event = { .fd = channel->fd, .events = POLLIN };
	struct ibv_qp *qp;
	eventfd_t count;

	MUST(!ibv_destroy_cq(cq));
	cq = ibv_create_cq(pd.context, DEPTH, NULL, channel, 0);
	qp = open_qp(IBV_QPT_RC, 1);
	for (int id = 1; id <= 3; id++) {
		mock.refuses_in_error = id == 3;
		MUST(!post(qp, id, IBV_WR_SEND, 8));
		mock.now_ns += 2 * mock.rtt_ns;
		MUST(!ibv_req_notify_cq(cq, 0));
		MUST(poll(&event, 1, 0) == 1 && !eventfd_read(channel->fd, &count));
		printf("%llu event, %llu QPs, ", (u64)count, mock.qps_created);
		print_completions();
	}
	MUST(!ibv_destroy_qp(qp) && !ibv_destroy_cq(cq) && !ibv_destroy_comp_channel(channel));
	cq = ibv_create_cq(pd.context, DEPTH, NULL, NULL, 0);
}

static void until_refused(void)
{
	struct ibv_qp *qp = open_qp(IBV_QPT_RC, 1);
	int posted = 0;

	for (; posted < 10000 && !post(qp, posted, IBV_WR_SEND, 8); posted++)
		mock.now_ns += mock.rtt_ns / 4;
	print_completions();
	printf("%d\n", posted);
	MUST(!ibv_destroy_qp(qp));
}

static void exit_by_signal(void)
{
	struct ibv_qp *qp = open_qp(IBV_QPT_RC, 1);

	signal(SIGUSR1, exit);
	mock.raises = SIGUSR1;
	post(qp, 0, IBV_WR_SEND, 8);
}

/* As ibv_reg_mr() does after ibv_fork_init(), for buffers that lie between the library's objects. */
static void fork_without_pages(void)
{
	void *buffers[64];
	int status;

	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++) {
		buffers[i] = malloc(2000 + 64 * i);
		MUST(!madvise((void *)((uintptr_t)buffers[i] & -4096UL), 1, MADV_DONTFORK));
		MUST(ibv_open_device(&mock_device));
	}
	if (!fork())
		_exit(0);
	MUST(wait(&status) > 0);
	printf("%d\n", status);
}

/* Only this program's RUNPATH leads to the file. */
static void runpath(void)
{
	puts(dlopen("libfound.so", RTLD_NOW) ? "found" : dlerror());
}

static void parse_options(int argc, char **argv)
{
	static const char letters[] = "qPdnsofap";
	long *const numbers[] = { &options.qps,	     &options.peers,	 &options.posted,
				  &options.requests, &options.bytes,	 &options.opcode,
				  &options.flags,    &options.reads_max, &options.poll_ns };
	int option;

	while ((option = getopt(argc, argv, "kq:P:d:n:s:o:f:a:p:b:t:")) != -1) {
		long number = optarg ? strtol(optarg, NULL, 0) : 0;

		MUST(option != '?');
		options.stays |= option == 'k';
		mock.stamps |= option == 't';
		if (option == 'b')
			mock.bottleneck_bps = number * 1000000;
		else if (option == 't')
			mock.drift_ppm = number;
		else if (option != 'k')
			*numbers[strchr(letters, option) - letters] = number;
	}
	MUST(optind + 1 == argc);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = { { "stream", stream },
		      { "stuck", stuck },
		      { "stuck_first", stuck_first },
		      { "events", events },
		      { "until_refused", until_refused },
		      { "signal", exit_by_signal },
		      { "fork", fork_without_pages },
		      { "refusal", refusal },
		      { "destruction", destruction },
		      { "direct", direct },
		      { "runpath", runpath } };
	size_t mode = 0;

	parse_options(argc, argv);
	while (strcmp(modes[mode].name, argv[optind]) != 0)
		MUST(++mode < ARRAY_SIZE(modes));

	pd.context = ibv_open_device(&mock_device);
	cq = ibv_create_cq(pd.context, (int)options.posted + DEPTH, NULL, NULL, 0);
	modes[mode].run();
	MUST(!ibv_destroy_cq(cq) && !ibv_close_device(pd.context));
	return 0;
}
