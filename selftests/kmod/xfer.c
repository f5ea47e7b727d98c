// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sends messages from rxe1 to rxe0, and checks that each arrives once, in order, with its length
 * and its bytes. Both ends are in this process. Prints the bytes moved and the time it took.
 */
#include <err.h>
#include <getopt.h>
#include <infiniband/verbs.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include <powercc/psn.h>

#define USAGE                                                                                       \
	"usage: xfer [-o send|write|mixed] [-n MESSAGES | -u FILE] [-p FIRST_PSN]\n"                \
	"            [-t TIMEOUT] [-r RETRIES] [-c CONNECTIONS] [-d DSCP] [-s MICROSECONDS]\n"      \
	"            [-q QPS] [-l] [-e] SIZE...\n"                                                  \
	"  mixed takes turns of SEND, WRITE and READ; -u goes on until FILE exists;\n"              \
	"  -c resets and reconnects the QPs; -l posts receives late, to cause RNR NAKs;\n"          \
	"  -s sleeps between polls; -q does it all on each of several QPs, lists them and waits;\n" \
	"  -e then fails the QP in the middle of one more message, which must not arrive"

#define DEPTH 8
#define GID_INDEX 1
#define LATE_NS (20 * NSEC_PER_MSEC)
#define STUCK_NS (20 * NSEC_PER_SEC)
#define ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)

#define MUST(call)                           \
	do {                                 \
		if (call)                    \
			err(1, "%s", #call); \
	} while (0)

struct end {
	struct ibv_qp *qp;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	union ibv_gid gid;
};

static struct {
	const char *operation;
	const char *until;
	long messages, psn, timeout, retries, connections, dscp, sleep_us, qps;
	bool late, fail;
	char **sizes;
	int size_count;
} options = { "send", .messages = 1, .timeout = 14, .retries = 7, .connections = 1 };

static struct end sender, receiver;
static size_t slot_bytes = 1;

static u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static u32 size_of(long message)
{
	return atol(options.sizes[message % options.size_count]);
}

static enum ibv_wr_opcode opcode_of(long message)
{
	static const enum ibv_wr_opcode turns[] = { IBV_WR_SEND_WITH_IMM,
						    IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ };

	if (!strcmp(options.operation, "mixed"))
		return turns[message % ARRAY_SIZE(turns)];
	return turns[!strcmp(options.operation, "write")];
}

static u8 *slot_of(const struct end *end, long message)
{
	return (u8 *)end->mr->addr + message % DEPTH * slot_bytes;
}

static u8 byte_of(long message, u32 offset)
{
	return (offset + (u32)message * 7919) * 2654435761U >> 24;
}

static void fill(const struct end *end, long message)
{
	u8 *slot = slot_of(end, message);

	for (u32 i = 0, size = size_of(message); i < size; i++)
		slot[i] = byte_of(message, i);
}

static void verify(const struct end *end, long message, u32 length)
{
	const u8 *slot = slot_of(end, message);

	if (length != size_of(message))
		errx(1, "message %ld has %u bytes, not %u", message, length, size_of(message));
	for (u32 i = 0; i < length; i++) {
		if (slot[i] != byte_of(message, i))
			errx(1, "message %ld differs at byte %u", message, i);
	}
}

static void create_qp(struct end *end)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { DEPTH, DEPTH, 1, 1, 0 },
		.sq_sig_all = 1,
		.send_cq = end->cq,
		.recv_cq = end->cq,
	};

	end->qp = ibv_create_qp(end->mr->pd, &attr);
	MUST(!end->qp);
}

static void open_end(struct end *end, const char *name)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;
	struct ibv_pd *pd;

	for (int i = 0; devices && devices[i]; i++) {
		if (!strcmp(ibv_get_device_name(devices[i]), name))
			context = ibv_open_device(devices[i]);
	}
	if (!context)
		errx(1, "cannot open %s", name);

	pd = ibv_alloc_pd(context);
	end->cq = ibv_create_cq(context, 2 * DEPTH, NULL, NULL, 0);
	MUST(!pd || !end->cq);
	end->mr = ibv_reg_mr(pd, calloc(DEPTH, slot_bytes), DEPTH * slot_bytes, ACCESS);
	MUST(!end->mr);
	MUST(ibv_query_gid(context, 1, GID_INDEX, &end->gid));
}

static void connect_end(const struct end *end, const struct end *peer, u32 psn)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RESET,
		.port_num = 1,
		.qp_access_flags = ACCESS,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp->qp_num,
		.rq_psn = psn,
		.sq_psn = psn,
		.max_rd_atomic = DEPTH,
		.max_dest_rd_atomic = DEPTH,
		.min_rnr_timer = 16,
		.timeout = options.timeout,
		.retry_cnt = options.retries,
		.rnr_retry = 7,
		.ah_attr = { .grh = { peer->gid, .sgid_index = GID_INDEX, .hop_limit = 64,
				      .traffic_class = options.dscp << 2 },
			     .is_global = 1,
			     .port_num = 1 },
	};

	MUST(ibv_modify_qp(end->qp, &attr, IBV_QP_STATE));
	attr.qp_state = IBV_QPS_INIT;
	MUST(ibv_modify_qp(end->qp, &attr,
			   IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	MUST(ibv_modify_qp(end->qp, &attr,
			   IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				   IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				   IBV_QP_MIN_RNR_TIMER));
	attr.qp_state = IBV_QPS_RTS;
	MUST(ibv_modify_qp(end->qp, &attr,
			   IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				   IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
}

static void post_receive(long message)
{
	struct ibv_sge sge = { (uintptr_t)slot_of(&receiver, message), slot_bytes,
			       receiver.mr->lkey };
	struct ibv_recv_wr wr = { .wr_id = message, .sg_list = &sge, .num_sge = 1 }, *bad;

	if (opcode_of(message) != IBV_WR_RDMA_READ)
		MUST(ibv_post_recv(receiver.qp, &wr, &bad));
}

static void post_send(long message)
{
	struct ibv_sge sge = { (uintptr_t)slot_of(&sender, message), size_of(message),
			       sender.mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.wr_id = message,
		.sg_list = &sge,
		.num_sge = !!sge.length,
		.opcode = opcode_of(message),
		.imm_data = htobe32(message),
		.wr.rdma = { (uintptr_t)slot_of(&receiver, message), receiver.mr->rkey },
	};

	fill(wr.opcode == IBV_WR_RDMA_READ ? &receiver : &sender, message);
	MUST(ibv_post_send(sender.qp, &wr, &bad));
}

/* Takes a completion if there is one, which has to be that of @message. */
static bool completed(const struct end *end, long message)
{
	struct ibv_wc wc;

	if (ibv_poll_cq(end->cq, 1, &wc) != 1)
		return false;
	if (wc.status)
		errx(1, "message %ld: %s", message, ibv_wc_status_str(wc.status));
	if ((long)wc.wr_id != message || (end == &receiver && be32toh(wc.imm_data) != (u32)message))
		errx(1, "message %ld is missing or out of order", message);
	if (end == &receiver || wc.opcode == IBV_WC_RDMA_READ)
		verify(end, message, wc.byte_len);
	return true;
}

/* Returns the bytes moved. */
static u64 transfer(void)
{
	long posted = 0, offered = 0, sent = 0, received = 0;
	long total = options.until ? LONG_MAX : options.messages;
	u64 progress_ns = now_ns(), bytes = 0;

	while (sent < total || received < total) {
		long limit = MIN(total, MIN(sent, received) + DEPTH);

		while (offered < limit && (!options.late || now_ns() > progress_ns + LATE_NS))
			post_receive(offered++);
		while (posted < limit)
			post_send(posted++);

		if (completed(&sender, sent)) {
			bytes += size_of(sent++);
			progress_ns = now_ns();
			if (options.until && !access(options.until, F_OK))
				total = posted;
		} else if (options.sleep_us) {
			usleep(options.sleep_us);
		}
		if (received < offered &&
		    (opcode_of(received) == IBV_WR_RDMA_READ || completed(&receiver, received)))
			received++;
		if (now_ns() > progress_ns + STUCK_NS)
			errx(1, "stuck at message %ld", sent);
	}
	return bytes;
}

/* The message has to take longer than LATE_NS to send, and less than a second. */
static void fail_in_mid_message(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };

	post_receive(0);
	post_send(0);
	usleep(LATE_NS / NSEC_PER_USEC);
	MUST(ibv_modify_qp(sender.qp, &attr, IBV_QP_STATE));
	sleep(1);
	if (completed(&receiver, 0))
		errx(1, "a flushed message arrived");
}

static void keep_a_crowd(void)
{
	for (long i = 0; i < options.qps; i++) {
		create_qp(&sender);
		create_qp(&receiver);
		connect_end(&receiver, &sender, 0);
		connect_end(&sender, &receiver, 0);
		transfer();
		printf("%u\n", sender.qp->qp_num);
	}
	puts("ready");
	fflush(stdout);
	pause();
}

static void parse_options(int argc, char **argv)
{
	static const char letters[] = "nptrcdsq";
	long *const numbers[] = { &options.messages, &options.psn,	   &options.timeout,
				  &options.retries,  &options.connections, &options.dscp,
				  &options.sleep_us, &options.qps };
	int option;

	while ((option = getopt(argc, argv, "o:u:len:p:t:r:c:d:s:q:")) != -1) {
		if (option == 'o')
			options.operation = optarg;
		else if (option == 'u')
			options.until = optarg;
		else if (option == 'l')
			options.late = true;
		else if (option == 'e')
			options.fail = true;
		else if (strchr(letters, option))
			*numbers[strchr(letters, option) - letters] = strtol(optarg, NULL, 0);
		else
			errx(2, USAGE);
	}
	options.sizes = argv + optind;
	options.size_count = argc - optind;
	if (!options.size_count)
		errx(2, USAGE);
	for (int i = 0; i < options.size_count; i++)
		slot_bytes = MAX(slot_bytes, size_of(i));
}

int main(int argc, char **argv)
{
	u64 bytes = 0, elapsed_ns = 0;

	parse_options(argc, argv);
	open_end(&sender, "rxe1");
	open_end(&receiver, "rxe0");
	if (options.qps)
		keep_a_crowd();

	create_qp(&sender);
	create_qp(&receiver);
	for (long i = 0; i < options.connections; i++) {
		/* The first PSN four times, then one far ahead and one far behind. */
		static const long moves[] = { 0, 0, 0, 0, 0x300000, -0x300000 };
		u32 psn = (options.psn + moves[i % ARRAY_SIZE(moves)]) & POWERCC_PSN_MASK;

		connect_end(&receiver, &sender, psn);
		connect_end(&sender, &receiver, psn);
		elapsed_ns -= now_ns();
		bytes += transfer();
		elapsed_ns += now_ns();
	}
	if (options.fail)
		fail_in_mid_message();
	printf("%llu %llu\n", bytes, elapsed_ns);
	return 0;
}
