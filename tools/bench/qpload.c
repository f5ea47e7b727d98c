// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Makes RDMA traffic between the VM's hosts, and prints as JSON what it measured. Unlike perftest
 * it sleeps while it waits, and a thread counts the instructions that are left over. That thread
 * also keeps the instruction clock from following the real one.
 */
#include <err.h>
#include <getopt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include <util/types.h>

#include "connection.h"
#include "program.h"
#include "spin.h"

static const char usage[] =
	"usage: qpload [OPTION...] [stream|rounds|first|job]\n"
	"  stream  keeps QPs to host 0 busy, for -w and then for -m milliseconds (the default)\n"
	"  rounds  all hosts send a message to each other, and pause; times that for -m ms\n"
	"  first   times the first message of a new QP from each sender in turn\n"
	"  job     times -b messages on each QP to host 0, and gives up after -m ms; with -R,\n"
	"          then pauses and does it again, so many times\n"
	"  -q QPS  -s BYTES  -d DEPTH  -t TIMEOUT  -y RETRIES  -f FIRST_SENDER  -n SENDERS\n"
	"  -o write|send|immediate|nccl  the last two are WRITEs with immediate data, but nccl\n"
	"          obeys NCCL_IB_ADAPTIVE_ROUTING\n"
	"  -a N    max_rd_atomic\n"
	"  -l N    stream: so many of the QPs SEND to a slow receiver, and their bytes do not count\n"
	"  -e BYTES  stream: host 0 READs so much at a time on the first QP, whose bytes do not\n"
	"          count, and WRITEs the other way on the others\n"
	"  -v      checks the data of each message\n"
	"  -P N    stream: in so many processes, which start together and print a line each\n"
	"  -g MS   the pause after a round or a job, or before a first message\n"
	"  -u N    stream: each QP first sends N messages alone; first: an earlier QP does\n"
	"  -c      counts the packets that the receiver accepted, and not whole messages\n"
	"  -r READs for WRITEs; -p polls and never sleeps; -k keeps the QPs until it is killed";

#define BATCH 16
#define TIMES_MAX 65536
/* As queuemon's. Nothing sets the guest's clock. */
#define CLOCK CLOCK_REALTIME
/* A slow receiver posts one buffer in each such time. */
#define SLOW_RECEIVE_NS (20 * NSEC_PER_MSEC)
#define SLOW_BYTES 4096
/* NCCL_IB_AR_THRESHOLD's default. */
#define NCCL_ROUTING_BYTES 8192

/* One for each message that may be under way. The first ones belong to one QP each. */
struct slot {
	struct connection *connection;
	u64 posted_ns;
};

struct totals {
	u64 time_ns, idle_ns, packets;
};

static struct connection_setup setup = {
	.rd_atomic = 128, .count = 1, .bytes = 65536, .depth = 1, .timeout = 14, .retries = 7
};

static struct {
	long first_sender, senders, warm_up_ms, measured_ms, gap_ms, alone, processes;
	long job_messages, repeats, slow_qps;
	bool counts_packets, polls, stays;
} options = {
	.first_sender = 1, .senders = 1, .processes = 1, .measured_ms = 1000, .job_messages = 1
};

static struct connection *connections;
static struct slot *slots;
static u64 idle_turns, under_way, failed_qps, timed, times_ns[TIMES_MAX];
/* A QP posts no message beyond this one. */
static u64 last_message = UINT64_MAX;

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

static void allocate(long count)
{
	setup.count = count;
	connections_init(&setup);
	connections = calloc(count, sizeof(*connections));
	slots = calloc(count * setup.depth, sizeof(*slots));
	MUST(!connections || !slots);
	for (long slot = 0; slot < count * setup.depth; slot++)
		slots[slot].connection = &connections[slot % count];
}

static void connect_incast(long count)
{
	allocate(count);
	for (long i = 0; i < count; i++) {
		long sender = options.first_sender + i % options.senders;

		if (i < options.slow_qps)
			connection_open_slow(&connections[i], sender, 0, SLOW_BYTES);
		else if (setup.reader_bytes && !i)
			connection_open_reader(&connections[i], sender, 0);
		else if (setup.reader_bytes)
			connection_open(&connections[i], 0, sender);
		else
			connection_open(&connections[i], sender, 0);
	}
}

static void connect_all_to_all(void)
{
	long opened = 0;

	allocate((options.senders + 1) * options.senders);
	for (long from = 0; from <= options.senders; from++) {
		for (long to = 0; to <= options.senders; to++) {
			if (from != to)
				connection_open(&connections[opened++], from, to);
		}
	}
}

/* Not before the set-up has ended: with the thread, time races while the guest reads a file. */
static void steady_clock(void)
{
	pthread_t idler;

	MUST(pthread_create(&idler, NULL, count_idle_time, NULL));
}

static void pause_for_gap(void)
{
	MUST(usleep(options.gap_ms * 1000));
}

static void note_time(u64 since_ns)
{
	times_ns[timed++ % TIMES_MAX] = now_ns(CLOCK) - since_ns;
}

static void post(u64 slot)
{
	under_way++;
	slots[slot].posted_ns = now_ns(CLOCK);
	connection_post(slots[slot].connection, slot);
}

static void post_all(void)
{
	for (long slot = 0; slot < setup.count * setup.depth; slot++) {
		const struct connection *connection = slots[slot].connection;

		if (connection->posted < last_message && slot / setup.count < connection->depth)
			post(slot);
	}
}

/* With @again, each message that has ended is timed, and followed by another. */
static void serve(u64 timeout_ns, bool again)
{
	struct ibv_wc done[BATCH];
	int count = options.polls ? completions_poll(done, BATCH) :
				    completions_wait(done, BATCH, timeout_ns);

	for (int i = 0; i < count; i++) {
		const struct slot *slot = &slots[done[i].wr_id];

		under_way--;
		if (done[i].status) {
			/* A QP reports one error, and flushes the rest. */
			failed_qps += done[i].status != IBV_WC_WR_FLUSH_ERR;
			continue;
		}
		connection_finish(slot->connection);
		if (again && !slot->connection->background)
			note_time(slot->posted_ns);
		if (again && slot->connection->posted < last_message)
			post(done[i].wr_id);
	}
}

/* Returns when to call it again. */
static u64 serve_slow_receivers(u64 time_ns)
{
	static u64 due_ns;

	if (!options.slow_qps)
		return UINT64_MAX;
	if (time_ns >= due_ns) {
		for (long qp = 0; qp < options.slow_qps; qp++)
			connection_offer(&connections[qp]);
		due_ns = time_ns + SLOW_RECEIVE_NS;
	}
	return due_ns;
}

static u64 finished_by_first(long qps)
{
	u64 messages = 0;

	for (long qp = 0; qp < qps; qp++)
		messages += connections[qp].finished;
	return messages;
}

static void serve_for(long milliseconds)
{
	u64 end_ns = now_ns(CLOCK) + milliseconds * NSEC_PER_MSEC;

	for (u64 time_ns = now_ns(CLOCK); time_ns < end_ns; time_ns = now_ns(CLOCK)) {
		u64 due_ns = serve_slow_receivers(time_ns);

		serve(MIN(due_ns, end_ns) - time_ns, true);
	}
}

static void drain(void)
{
	while (under_way)
		serve(NSEC_PER_SEC, false);
}

static void send_alone(long qp, long messages)
{
	for (long i = 0; i < messages; i++) {
		post(qp);
		drain();
	}
}

/* Of the packets accepted since the last call. Returns their number, and sets Jain's index. */
static u64 count_accepted(double *jain)
{
	double sum = 0, squares = 0;

	for (long i = 0; i < setup.count; i++) {
		double share = connection_accepted(&connections[i]);

		sum += share;
		squares += share * share;
	}
	*jain = sum ? sum * sum / ((double)setup.count * squares) : 0;
	return (u64)sum;
}

/* Returns in each process, with its number and a barrier that they share. */
static pthread_barrier_t *fork_processes(long *process)
{
	pthread_barrier_t *barrier = mmap(NULL, sizeof(*barrier), PROT_READ | PROT_WRITE,
					  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_barrierattr_t attr;

	MUST(barrier == MAP_FAILED || pthread_barrierattr_init(&attr));
	MUST(pthread_barrierattr_setpshared(&attr, PTHREAD_PROCESS_SHARED));
	MUST(pthread_barrier_init(barrier, &attr, options.processes));
	for (*process = options.processes - 1; *process; --*process) {
		pid_t pid = fork();

		MUST(pid < 0);
		if (!pid)
			break;
	}
	return barrier;
}

/* Destroying a QP waits for its work, which a collapse of the others would starve. */
static void stop_all(void)
{
	for (long qp = 0; qp < setup.count; qp++)
		connection_stop(&connections[qp]);
}

static void run_stream(void)
{
	long process;
	pthread_barrier_t *barrier = fork_processes(&process);
	struct totals first, last;
	u64 start_ns, bytes;
	double jain = 0;

	connect_incast(setup.count);
	pthread_barrier_wait(barrier);
	steady_clock();
	for (long turn = 0; options.alone && turn < options.processes; turn++) {
		for (long qp = 0; turn == process && qp < setup.count; qp++)
			send_alone(qp, options.alone);
		pthread_barrier_wait(barrier);
	}

	start_ns = now_ns(CLOCK);
	post_all();
	serve_for(options.warm_up_ms);

	timed = 0;
	if (options.counts_packets)
		count_accepted(&jain);
	first = totals_now();
	serve_for(options.measured_ms);
	last = totals_now();
	bytes = options.counts_packets ? count_accepted(&jain) * MTU_BYTES : timed * setup.bytes;

	if (!options.stays)
		stop_all();

	printf("{\"start_ns\": %llu, \"from_ns\": %llu, \"time_ns\": %llu, ", start_ns,
	       first.time_ns, last.time_ns - first.time_ns);
	printf("\"idle_ns\": %llu, \"packets\": %llu, \"bytes\": %llu, ",
	       last.idle_ns - first.idle_ns, last.packets - first.packets, bytes);
	if (options.counts_packets)
		printf("\"jain\": %.4f, ", jain);
	if (options.slow_qps)
		printf("\"slow_messages\": %llu, ", finished_by_first(options.slow_qps));
}

/* Returns the time that it took, which is over -m if messages are still under way. */
static u64 send_job(void)
{
	u64 start_ns = now_ns(CLOCK), limit_ns = options.measured_ms * NSEC_PER_MSEC, taken_ns = 0;

	last_message = connections[0].posted + options.job_messages;
	post_all();
	while (under_way && taken_ns <= limit_ns) {
		serve(limit_ns - taken_ns, true);
		taken_ns = now_ns(CLOCK) - start_ns;
	}
	return taken_ns;
}

static void run_job(void)
{
	u64 later_ns = 0;

	connect_incast(setup.count);
	steady_clock();
	printf("{\"time_ns\": %llu, ", send_job());
	printf("\"bytes\": %llu, ", finished_by_first(setup.count) * setup.bytes);
	for (long i = 0; i < options.repeats && !under_way; i++) {
		pause_for_gap();
		later_ns += send_job();
	}
	if (options.repeats)
		printf("\"later_ns\": %llu, ", later_ns / options.repeats);
	printf("\"unfinished\": %llu, ", under_way);
	stop_all();
}

static void send_round(void)
{
	for (long qp = 0; qp < setup.count; qp++)
		post(qp);
	drain();
}

static void run_rounds(void)
{
	u64 end_ns;

	connect_all_to_all();
	steady_clock();
	/* The first round is that of new QPs, which "first" measures. */
	send_round();

	end_ns = now_ns(CLOCK) + options.measured_ms * NSEC_PER_MSEC;
	do {
		pause_for_gap();
		send_round();
		note_time(slots[0].posted_ns);
	} while (now_ns(CLOCK) < end_ns);
	printf("{");
}

/* Only the first sender's time includes page faults, so the median does not. */
static void run_first(void)
{
	connect_incast(2 * options.senders);
	steady_clock();
	for (long earlier = 0; earlier < options.senders; earlier++) {
		long qp = options.senders + earlier;

		send_alone(earlier, options.alone);
		connection_close(&connections[earlier]);
		pause_for_gap();
		send_alone(qp, 1);
		note_time(slots[qp].posted_ns);
	}
	printf("{");
}

static int by_value(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

/* Ends the object that the run has begun. */
static void print_times(void)
{
	u64 count = timed < TIMES_MAX ? timed : TIMES_MAX, sum_ns = 0;

	qsort(times_ns, count, sizeof(*times_ns), by_value);
	for (u64 i = 0; i < count; i++)
		sum_ns += times_ns[i];
	printf("\"median_ns\": %llu, \"mean_ns\": %llu, \"failed_qps\": %llu}\n",
	       count ? times_ns[count / 2] : 0, count ? sum_ns / count : 0, failed_qps);
	fflush(stdout);
}

static enum operation operation_named(const char *name)
{
	const char *routing = getenv("NCCL_IB_ADAPTIVE_ROUTING") ?: "0";

	if (!strcmp(name, "write"))
		return OPERATION_WRITE;
	if (!strcmp(name, "read"))
		return OPERATION_READ;
	if (!strcmp(name, "send"))
		return OPERATION_SEND;
	if (!strcmp(name, "immediate"))
		return OPERATION_IMMEDIATE;
	if (strcmp(name, "nccl") != 0)
		errx(2, "%s", usage);
	if (strtol(routing, NULL, 0) && setup.bytes > NCCL_ROUTING_BYTES)
		return OPERATION_WRITE_THEN_IMMEDIATE;
	return OPERATION_IMMEDIATE;
}

static void parse_options(int argc, char **argv)
{
	static const char letters[] = "qsdtyfnwmguaPbRle";
	long *const numbers[] = { &setup.count,	      &setup.bytes,	     &setup.depth,
				  &setup.timeout,     &setup.retries,	     &options.first_sender,
				  &options.senders,   &options.warm_up_ms,   &options.measured_ms,
				  &options.gap_ms,    &options.alone,	     &setup.rd_atomic,
				  &options.processes, &options.job_messages, &options.repeats,
				  &options.slow_qps,  &setup.reader_bytes };
	const char *operation = "write";
	int option;

	while ((option = getopt(argc, argv, "rpkcvo:q:s:d:t:y:f:n:w:m:g:u:a:P:b:R:l:e:")) != -1) {
		if (option == 'r')
			operation = "read";
		else if (option == 'o')
			operation = optarg;
		else if (option == 'v')
			setup.checks_data = true;
		else if (option == 'p')
			options.polls = true;
		else if (option == 'k')
			options.stays = true;
		else if (option == 'c')
			options.counts_packets = true;
		else if (strchr(letters, option))
			*numbers[strchr(letters, option) - letters] = strtol(optarg, NULL, 0);
		else
			errx(2, "%s", usage);
	}
	setup.operation = operation_named(operation);
	if (options.slow_qps && (options.slow_qps > setup.count || setup.bytes < SLOW_BYTES))
		errx(2, "-l takes at most -q, with messages of %d bytes or more", SLOW_BYTES);
	if (setup.reader_bytes && (setup.checks_data || options.counts_packets))
		errx(2, "-e goes with neither -v nor -c");
	if (setup.checks_data && setup.bytes % sizeof(u64))
		errx(2, "-v takes messages of whole words");
	if (setup.count < 1 || setup.depth < 1 || options.senders < 1 || options.processes < 1)
		errx(2, "-q, -d, -n and -P take a positive number");
	if (options.counts_packets && setup.bytes % MTU_BYTES)
		errx(2, "-c takes messages of whole packets");
}

int main(int argc, char **argv)
{
	const char *pattern;
	int status;

	parse_options(argc, argv);
	pattern = optind < argc ? argv[optind] : "stream";
	if (!strcmp(pattern, "stream"))
		run_stream();
	else if (!strcmp(pattern, "rounds"))
		run_rounds();
	else if (!strcmp(pattern, "first"))
		run_first();
	else if (!strcmp(pattern, "job"))
		run_job();
	else
		errx(2, "%s", usage);

	print_times();
	if (options.stays)
		pause();
	while (wait(&status) > 0)
		MUST(status);
	return 0;
}
