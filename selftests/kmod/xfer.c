// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sends messages between two devices, and checks that each arrives once, in order, with its length
 * and its bytes. Both ends are in this process. Prints the bytes moved and the time it took.
 */
#include <arpa/inet.h>
#include <err.h>
#include <getopt.h>
#include <infiniband/verbs.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include <qp/connect.h>
#include <transport/psn.h>

#include <tools/bench/program.h>

static const char usage[] =
	"usage: xfer [OPTION...] SIZE...\n"
	"  -o OPERATION     send (default), write, read, mixed (those in turn), invalidate, atomic,\n"
	"                   or random: the first three and atomics, in an order that depends on -p\n"
	"  -F, -T ADDRESS   from and to; 10.0.1.2 and 10.0.0.2\n"
	"  -n MESSAGES      or -u FILE, to go on until it exists\n"
	"  -b               both ways at once\n"
	"  -p FIRST_PSN, -t TIMEOUT, -r RETRIES, -d DSCP, -m MTU, -k MAX_RD_ATOMIC\n"
	"  -K MAX_DEST_RD_ATOMIC, if it is not the same; -R RNR_RETRIES; -D MESSAGES under way (8)\n"
	"  -M MTU           for every second connection\n"
	"  -c CONNECTIONS   resets and reconnects the QPs\n"
	"  -l               posts receives late, to cause RNR NAKs\n"
	"  -s MICROSECONDS  sleeps between polls\n"
	"  -S SECONDS       fails if a message takes longer (20)\n"
	"  -g FILE          logs the time in microseconds and the size of each finished message\n"
	"  -q QPS           does it all on each of several QPs, lists them and waits\n"
	"  -e               then fails the QP in the middle of one more message, which must not arrive\n"
	"  -x               the same, but has rxe fail it, as its peer writes with a wrong key\n"
	"  -E               the same, but connects the QP to another peer\n"
	"  -a               after a failure, connects again as before\n"
	"  -A               the same, but from a new QP beside the failed one\n"
	"In mid-transfer, SIGUSR1 resets and reconnects, SIGUSR2 destroys the receiver's QP, and\n"
	"SIGHUP sets the timeout again.";

#define CLOCK CLOCK_REALTIME /* that of the shell's EPOCHREALTIME */
#define DEPTH_MAX 64
#define GIDS_MAX 16
#define LATE_NS (20 * NSEC_PER_MSEC)
#define FAR_PSNS 0x300000
#define ACCESS                                                                       \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
	 IBV_ACCESS_REMOTE_ATOMIC)

struct end {
	struct ibv_qp *qp;
	struct ibv_cq *send_cq, *receive_cq;
	struct ibv_mr *mr;
	struct ibv_mw *windows[DEPTH_MAX];
	struct ibv_gid_entry gid;
};

/* One direction of a connection, and how many messages have come how far. */
struct way {
	const struct end *from, *to;
	long first_slot;
	long total, posted, offered, sent, received, atomics;
	u64 progress_ns;
};

static const struct operation {
	const char *name;
	int turns;
	enum ibv_wr_opcode opcodes[4];
	bool shuffled;
} operations[] = {
	{ "send", 1, { IBV_WR_SEND_WITH_IMM }, false },
	{ "write", 1, { IBV_WR_RDMA_WRITE_WITH_IMM }, false },
	{ "read", 1, { IBV_WR_RDMA_READ }, false },
	{ "mixed",
	  3,
	  { IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ },
	  false },
	{ "invalidate", 1, { IBV_WR_SEND_WITH_INV }, false },
	{ "atomic", 1, { IBV_WR_ATOMIC_FETCH_AND_ADD }, false },
	{ "random",
	  4,
	  { IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ,
	    IBV_WR_ATOMIC_FETCH_AND_ADD },
	  true },
};

static struct {
	const struct operation *operation;
	const char *from, *to, *until;
	FILE *log;
	long messages, psn, timeout, retries, connections, dscp, sleep_us, qps, mtu, other_mtu,
		rd_atomic, dest_rd_atomic, rnr_retries, depth, stuck_s;
	bool both, late, fail, leave, misuse, again, new_qp;
	char **sizes;
	int size_count;
} options = {
	.operation = operations,
	.from = "10.0.1.2",
	.to = "10.0.0.2",
	.messages = 1,
	.timeout = 14,
	.retries = 7,
	.connections = 1,
	.mtu = 1024,
	.rd_atomic = 128,
	.rnr_retries = 7,
	.depth = 8,
	.stuck_s = 20,
};

static struct end sender, receiver;
static size_t slot_bytes = sizeof(u64);
static atomic_bool reset_wanted, destroy_wanted, modify_wanted;
static bool failed;

static u32 hash(u32 number)
{
	return number * 2654435761U >> 24;
}

static enum ibv_wr_opcode opcode_of(long message)
{
	const struct operation *operation = options.operation;
	long turn = operation->shuffled ? hash(message * message + options.psn) : message;

	return operation->opcodes[turn % operation->turns];
}

static bool is_atomic(long message)
{
	return opcode_of(message) == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

static u32 size_of(long message)
{
	return is_atomic(message) ? sizeof(u64) :
				    (u32)atol(options.sizes[message % options.size_count]);
}

static bool needs_receive(long message)
{
	return opcode_of(message) != IBV_WR_RDMA_READ && !is_atomic(message);
}

static void *slot_of(const struct way *way, const struct end *end, long message)
{
	return (u8 *)end->mr->addr + (way->first_slot + message % options.depth) * slot_bytes;
}

/* Atomics count up in the word after the slots, so each fetches its own number. */
static u64 *counter_of(const struct end *end)
{
	return (u64 *)((u8 *)end->mr->addr + end->mr->length) - 1;
}

static u8 byte_of(long message, u32 offset)
{
	return hash(offset + (u32)message * 7919);
}

static void fill(u8 *slot, long message)
{
	for (u32 i = 0, size = size_of(message); i < size; i++)
		slot[i] = byte_of(message, i);
}

static void verify(const u8 *slot, long message, u32 length)
{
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
		.cap = { 2 * options.depth, options.depth, 1, 1, 0 },
		.send_cq = end->send_cq,
		.recv_cq = end->receive_cq,
	};

	end->qp = ibv_create_qp(end->mr->pd, &attr);
	MUST(!end->qp);
}

/* Opens the device that has @address, and finds its GID. */
static struct ibv_context *open_device(const char *address, struct ibv_gid_entry *gid)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	u8 wanted[sizeof(gid->gid)] = { [10] = 0xff, [11] = 0xff };

	if (!inet_pton(AF_INET, address, wanted + 12) && !inet_pton(AF_INET6, address, wanted))
		errx(2, "%s is no address", address);

	for (int i = 0; devices && devices[i]; i++) {
		struct ibv_context *context = ibv_open_device(devices[i]);

		MUST(!context);
		for (int index = 0; index < GIDS_MAX; index++) {
			if (!ibv_query_gid_ex(context, 1, index, gid, 0) &&
			    !memcmp(&gid->gid, wanted, sizeof(wanted)))
				return context;
		}
		ibv_close_device(context);
	}
	errx(1, "no device has the address %s", address);
}

static void open_end(struct end *end, const char *address)
{
	struct ibv_context *context = open_device(address, &end->gid);
	struct ibv_pd *pd = ibv_alloc_pd(context);
	size_t bytes = (1 + options.both) * options.depth * slot_bytes + sizeof(u64);

	end->send_cq = ibv_create_cq(context, 2 * DEPTH_MAX, NULL, NULL, 0);
	end->receive_cq = ibv_create_cq(context, DEPTH_MAX, NULL, NULL, 0);
	MUST(!pd || !end->send_cq || !end->receive_cq);
	end->mr = ibv_reg_mr(pd, calloc(1, bytes), bytes, ACCESS | IBV_ACCESS_MW_BIND);
	MUST(!end->mr);
	for (int i = 0; i < options.depth && opcode_of(0) == IBV_WR_SEND_WITH_INV; i++) {
		end->windows[i] = ibv_alloc_mw(pd, IBV_MW_TYPE_2);
		MUST(!end->windows[i]);
	}
}

static void connect_end(const struct end *end, const struct end *peer, u32 psn)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RESET,
		.port_num = 1,
		.qp_access_flags = ACCESS,
		.path_mtu = IBV_MTU_256 + ffsl(options.mtu / 256) - 1,
		.dest_qp_num = peer->qp->qp_num,
		.rq_psn = psn,
		.sq_psn = psn,
		.max_rd_atomic = options.rd_atomic,
		.max_dest_rd_atomic = options.dest_rd_atomic ?: options.rd_atomic,
		.min_rnr_timer = 16,
		.timeout = options.timeout,
		.retry_cnt = options.retries,
		.rnr_retry = options.rnr_retries,
		.ah_attr = { .grh = { peer->gid.gid, .sgid_index = end->gid.gid_index,
				      .hop_limit = 64, .traffic_class = options.dscp << 2 },
			     .is_global = 1,
			     .port_num = 1 },
	};

	MUST(ibv_modify_qp(end->qp, &attr, IBV_QP_STATE));
	MUST(connect_reliable_qp(end->qp, attr));
}

static void connect_ends(u32 psn)
{
	struct ibv_wc stale;

	connect_end(&receiver, &sender, psn & POWERCC_PSN_MASK);
	connect_end(&sender, &receiver, psn & POWERCC_PSN_MASK);
	while (ibv_poll_cq(sender.send_cq, 1, &stale) ||
	       ibv_poll_cq(receiver.receive_cq, 1, &stale))
		;
}

/* Fails the QP unless the slot's last message has invalidated the window. */
static void bind_window(const struct way *way, long message)
{
	struct ibv_mw *window = way->to->windows[message % options.depth];
	struct ibv_send_wr *bad, wr = {
		.opcode = IBV_WR_BIND_MW,
		.bind_mw = { window,
			     ibv_inc_rkey(window->rkey),
			     { way->to->mr, (uintptr_t)slot_of(way, way->to, message), slot_bytes,
			       IBV_ACCESS_REMOTE_WRITE } },
	};

	MUST(ibv_post_send(way->to->qp, &wr, &bad));
	window->rkey = wr.bind_mw.rkey;
}

static void post_receive(const struct way *way, long message)
{
	struct ibv_sge sge = { (uintptr_t)slot_of(way, way->to, message), slot_bytes,
			       way->to->mr->lkey };
	struct ibv_recv_wr wr = { .wr_id = message, .sg_list = &sge, .num_sge = 1 }, *bad;

	if (opcode_of(message) == IBV_WR_SEND_WITH_INV)
		bind_window(way, message);
	if (needs_receive(message))
		MUST(ibv_post_recv(way->to->qp, &wr, &bad));
}

static void post_send(const struct way *way, long message)
{
	struct ibv_sge sge = { (uintptr_t)slot_of(way, way->from, message), size_of(message),
			       way->from->mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.wr_id = message,
		.sg_list = &sge,
		.num_sge = !!sge.length,
		.opcode = opcode_of(message),
		.send_flags = IBV_SEND_SIGNALED,
		.imm_data = htobe32(message),
		.wr.rdma = { (uintptr_t)slot_of(way, way->to, message), way->to->mr->rkey },
	};

	if (wr.opcode == IBV_WR_SEND_WITH_INV)
		wr.invalidate_rkey = way->to->windows[message % options.depth]->rkey;

	if (is_atomic(message)) {
		wr.wr.atomic.remote_addr = (uintptr_t)counter_of(way->to);
		wr.wr.atomic.compare_add = 1;
		wr.wr.atomic.rkey = way->to->mr->rkey;
	} else {
		fill(slot_of(way, needs_receive(message) ? way->from : way->to, message), message);
	}
	MUST(ibv_post_send(way->from->qp, &wr, &bad));
}

/* Takes a completion if there is one, which has to be that of @message. */
static bool completed(struct ibv_cq *cq, long message, struct ibv_wc *wc)
{
	if (ibv_poll_cq(cq, 1, wc) != 1)
		return false;
	if (wc->status && (options.again || options.new_qp)) {
		failed = true;
		return false;
	}
	if (wc->status)
		errx(1, "message %ld: %s", message, ibv_wc_status_str(wc->status));
	if ((long)wc->wr_id != message)
		errx(1, "message %ld is missing or out of order", message);
	return true;
}

static bool was_sent(struct way *way, long message)
{
	const void *slot = slot_of(way, way->from, message);
	struct ibv_wc wc;

	if (!completed(way->from->send_cq, message, &wc))
		return false;
	if (opcode_of(message) == IBV_WR_RDMA_READ)
		verify(slot, message, wc.byte_len);
	if (is_atomic(message) && *(const long *)slot != way->atomics++)
		errx(1, "atomic %ld fetched %ld", message, *(const long *)slot);
	return true;
}

static bool was_received(const struct way *way, long message)
{
	struct ibv_wc wc;

	if (!needs_receive(message))
		return true;
	if (!completed(way->to->receive_cq, message, &wc))
		return false;

	if (opcode_of(message) == IBV_WR_SEND_WITH_INV) {
		/* Not by IBV_WC_WITH_INV: rxe passes on the kernel's flag, which is another bit. */
		if (wc.invalidated_rkey != way->to->windows[message % options.depth]->rkey)
			errx(1, "message %ld did not invalidate its window", message);
	} else if (be32toh(wc.imm_data) != (u32)message) {
		errx(1, "message %ld has the immediate data of %u", message, be32toh(wc.imm_data));
	}
	verify(slot_of(way, way->to, message), message, wc.byte_len);
	return true;
}

static bool is_done(const struct way *way)
{
	return way->sent == way->total && way->received == way->total;
}

/* Returns whether a message has finished, and adds its size to @bytes. */
static bool advance(struct way *way, u64 *bytes)
{
	long limit = MIN(way->total, MIN(way->sent, way->received) + options.depth);
	bool finished;

	if (is_done(way))
		return false;

	while (way->offered < limit &&
	       (!options.late || now_ns(CLOCK) > way->progress_ns + LATE_NS))
		post_receive(way, way->offered++);
	while (way->posted < limit)
		post_send(way, way->posted++);

	finished = was_sent(way, way->sent);
	if (finished) {
		way->progress_ns = now_ns(CLOCK);
		if (options.log)
			fprintf(options.log, "%llu %u\n", way->progress_ns / NSEC_PER_USEC,
				size_of(way->sent));
		*bytes += size_of(way->sent++);
		if (options.until && !access(options.until, F_OK))
			way->total = way->posted;
	}
	if (way->received < way->offered && was_received(way, way->received))
		way->received++;
	if (now_ns(CLOCK) > way->progress_ns + options.stuck_s * NSEC_PER_SEC)
		errx(1, "stuck at message %ld", way->sent);
	return finished;
}

/* Destroys the receiver's QP, and exits with the error that the sender then gets. */
static void outlive_the_receiver(void)
{
	struct ibv_wc wc = {};

	MUST(ibv_destroy_qp(receiver.qp));
	while (ibv_poll_cq(sender.send_cq, 1, &wc) != 1 || !wc.status)
		usleep(options.sleep_us);
	errx(1, "%s", ibv_wc_status_str(wc.status));
}

/* Returns the bytes moved. */
static u64 transfer(void)
{
	long total = options.until ? LONG_MAX : options.messages;
	struct way out = { &sender, &receiver, 0, total, .progress_ns = now_ns(CLOCK) };
	struct way back = { &receiver, &sender, options.depth, options.both ? total : 0,
			    .progress_ns = now_ns(CLOCK) };
	u64 bytes = 0;

	while (!(is_done(&out) && is_done(&back)) && !reset_wanted && !failed) {
		bool busy = advance(&out, &bytes);

		if (!advance(&back, &bytes) && !busy && options.sleep_us)
			usleep(options.sleep_us);
		if (destroy_wanted)
			outlive_the_receiver();
		if (atomic_exchange(&modify_wanted, false))
			MUST(ibv_modify_qp(sender.qp,
					   &(struct ibv_qp_attr){ .timeout = options.timeout },
					   IBV_QP_TIMEOUT));
	}
	return bytes;
}

static void write_with_wrong_key(void)
{
	struct ibv_sge sge = { (uintptr_t)receiver.mr->addr, 1, receiver.mr->lkey };
	struct ibv_send_wr *bad,
		wr = { .sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE };

	MUST(ibv_post_send(receiver.qp, &wr, &bad));
}

/* The message has to take longer than LATE_NS to send, and less than a second. */
static void end_in_mid_message(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };
	struct way way = { .from = &sender, .to = &receiver };
	struct end other = receiver;

	create_qp(&other);
	post_receive(&way, 0);
	post_send(&way, 0);
	usleep(LATE_NS / NSEC_PER_USEC);
	if (options.leave)
		connect_end(&sender, &other, 0);
	else if (options.misuse)
		write_with_wrong_key();
	else
		MUST(ibv_modify_qp(sender.qp, &attr, IBV_QP_STATE));
	sleep(1);
	if (was_received(&way, 0))
		errx(1, "a flushed message arrived");
}

static void hold_many_qps(void)
{
	for (long i = 0; i < options.qps; i++) {
		create_qp(&sender);
		create_qp(&receiver);
		connect_ends(0);
		transfer();
		printf("%u\n", sender.qp->qp_num);
	}
	puts("ready");
	fflush(stdout);
	pause();
}

static const struct operation *operation_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		if (!strcmp(operations[i].name, name))
			return &operations[i];
	}
	errx(2, "%s", usage);
}

static void open_log(const char *path)
{
	options.log = fopen(path, "w");
	MUST(!options.log);
	setlinebuf(options.log);
}

static void parse_options(int argc, char **argv)
{
	static const char letters[] = "nptrcdsqmMkKRDS";
	long *const numbers[] = {
		&options.messages,    &options.psn,	    &options.timeout,
		&options.retries,     &options.connections, &options.dscp,
		&options.sleep_us,    &options.qps,	    &options.mtu,
		&options.other_mtu,   &options.rd_atomic,   &options.dest_rd_atomic,
		&options.rnr_retries, &options.depth,	    &options.stuck_s
	};
	int option;

	while ((option = getopt(argc, argv, "o:F:T:u:g:aAbleExn:p:t:r:c:d:s:q:m:M:k:K:R:D:S:")) !=
	       -1) {
		if (option == 'o')
			options.operation = operation_named(optarg);
		else if (option == 'F')
			options.from = optarg;
		else if (option == 'T')
			options.to = optarg;
		else if (option == 'u')
			options.until = optarg;
		else if (option == 'g')
			open_log(optarg);
		else if (option == 'b')
			options.both = true;
		else if (option == 'l')
			options.late = true;
		else if (option == 'e')
			options.fail = true;
		else if (option == 'x')
			options.misuse = true;
		else if (option == 'E')
			options.leave = true;
		else if (option == 'a')
			options.again = true;
		else if (option == 'A')
			options.new_qp = true;
		else if (strchr(letters, option))
			*numbers[strchr(letters, option) - letters] = strtol(optarg, NULL, 0);
		else
			errx(2, "%s", usage);
	}
	options.sizes = argv + optind;
	options.size_count = argc - optind;
	if (!options.size_count || options.depth < 1 || options.depth > DEPTH_MAX)
		errx(2, "%s", usage);
	for (int i = 0; i < options.size_count; i++)
		slot_bytes =
			MAX(slot_bytes, roundup(strtoul(options.sizes[i], NULL, 10), sizeof(u64)));
}

static void note_signal(int number)
{
	if (number == SIGHUP)
		modify_wanted = true;
	else
		*(number == SIGUSR1 ? &reset_wanted : &destroy_wanted) = true;
}

int main(int argc, char **argv)
{
	u64 bytes = 0, elapsed_ns = 0;

	parse_options(argc, argv);
	signal(SIGHUP, note_signal);
	signal(SIGUSR1, note_signal);
	signal(SIGUSR2, note_signal);
	open_end(&sender, options.from);
	open_end(&receiver, options.to);
	if (options.qps)
		hold_many_qps();

	create_qp(&sender);
	create_qp(&receiver);
	for (long i = 0; i < options.connections; i++) {
		/* The first PSN four times, then one far ahead and one far behind. */
		static const long moves[] = { 0, 0, 0, 0, FAR_PSNS, -FAR_PSNS };

		do {
			if (failed && options.new_qp)
				create_qp(&sender);
			failed = false;
			connect_ends(options.psn + moves[i % ARRAY_SIZE(moves)]);
			elapsed_ns -= now_ns(CLOCK);
			bytes += transfer();
			elapsed_ns += now_ns(CLOCK);
		} while (failed);

		if (options.other_mtu) {
			long mtu = options.mtu;

			options.mtu = options.other_mtu;
			options.other_mtu = mtu;
		}
		/* Packets are still under way, and must not fit the next connection. */
		if (atomic_exchange(&reset_wanted, false)) {
			options.psn += FAR_PSNS;
			options.connections++;
		}
	}
	if (options.fail || options.leave || options.misuse)
		end_in_mid_message();
	printf("%llu %llu\n", bytes, elapsed_ns);
	return 0;
}
