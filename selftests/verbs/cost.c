// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * usage: cost THREADS BYTES POSTED LIST SIGNAL_EVERY NS_BETWEEN_POLLS
 * Measures the real time that posts and polls of WRITEs take, for tools/bench/verbs_cost.py.
 *
 * Each thread has its own QP and CQ. In a round all of them at once take their completions and fill
 * their queues again. Then the model NIC works, which is not timed. The result is that of the median
 * slice of rounds, which leaves out the start and the machine's other work.
 */
#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include <util/fixed.h>

#include "load.h"

#define THREADS_MAX 8
#define LIST_MAX 64
#define SLICES 41
#define ROUNDS_IN_A_SLICE 100

struct worker {
	pthread_t thread;
	struct ibv_cq *cq;
	struct pair pair;
	struct request list[LIST_MAX];
	u64 posted, completed;
	double request_ns[SLICES], round_ns[SLICES];
} __attribute__((aligned(128)));

static struct worker workers[THREADS_MAX];
static u32 threads, bytes, depth, list_length, signal_every;

/* The model leaves this clock alone. */
static u64 real_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/* It spins, so that the threads leave it together. */
static void meet(u64 *meetings)
{
	static atomic_ullong arrivals;

	arrivals++;
	*meetings += threads;
	for (u32 spins = 1; arrivals < *meetings; spins++) {
		if (spins % 100000 == 0)
			sched_yield();
	}
}

static void poll_and_post(struct worker *worker)
{
	struct ibv_send_wr *bad;
	struct ibv_wc wcs[16];
	int count;

	do {
		count = ibv_poll_cq(worker->cq, ARRAY_SIZE(wcs), wcs);
		MUST(count == 0 || (count > 0 && !wcs[count - 1].status));
		if (count)
			worker->completed = wcs[count - 1].wr_id;
	} while (count == ARRAY_SIZE(wcs));

	while (worker->posted + list_length - worker->completed <= depth) {
		struct ibv_send_wr *last = &worker->list[list_length - 1].wr;

		worker->posted += list_length;
		last->wr_id = worker->posted;
		last->send_flags = worker->posted & (signal_every - 1) ? 0 : IBV_SEND_SIGNALED;
		MUST(!ibv_post_send(worker->pair.qp, &worker->list->wr, &bad));
	}
}

/* What the clock itself adds to an interval. */
static u64 shortest_interval_ns(void)
{
	u64 shortest_ns = U64_MAX;

	for (int i = 0; i < 1000; i++) {
		u64 start_ns = real_ns();

		shortest_ns = powercc_min(shortest_ns, real_ns() - start_ns);
	}
	return shortest_ns;
}

static void *work(void *argument)
{
	u64 meetings = 0, overhead_ns = shortest_interval_ns();
	struct worker *worker = argument;

	for (int slice = 0; slice < SLICES; slice++) {
		u64 sum_ns = 0, before = worker->completed;

		for (int round = 0; round < ROUNDS_IN_A_SLICE; round++) {
			u64 start_ns;

			meet(&meetings);
			start_ns = real_ns();
			poll_and_post(worker);
			sum_ns += powercc_excess(real_ns() - start_ns, overhead_ns);
			meet(&meetings);
			if (worker == workers)
				nic()->advance(poll_gap_ns);
		}
		worker->request_ns[slice] = (double)sum_ns / (double)(worker->completed - before);
		worker->round_ns[slice] = (double)sum_ns / ROUNDS_IN_A_SLICE;
	}
	return NULL;
}

static void worker_open(struct worker *worker)
{
	worker->cq = ibv_create_cq(sender.context, (int)depth, NULL, NULL, 0);
	MUST(worker->cq);
	worker->pair = pair_open((struct shape){
		.depth = powercc_max(depth, 128), .mtu = IBV_MTU_4096, .cq = worker->cq });
	for (u32 i = 0; i < list_length; i++) {
		fill_request(&worker->list[i], IBV_WR_RDMA_WRITE, 0, 0, bytes, 0);
		worker->list[i].wr.next = i + 1 < list_length ? &worker->list[i + 1].wr : NULL;
	}
}

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median(double *slices)
{
	qsort(slices, SLICES, sizeof(*slices), compare_doubles);
	return slices[SLICES / 2];
}

/* The CPU time of the library's own threads. */
static u64 library_threads_ns(void)
{
	u64 sum_ns = 0;
	glob_t tasks;

	MUST(!glob("/proc/self/task/*", 0, NULL, &tasks));
	for (size_t i = 0; i < tasks.gl_pathc; i++) {
		struct message path;
		char name[16] = "";
		long tid = strtol(basename(tasks.gl_pathv[i]), NULL, 10);
		struct timespec time;
		FILE *file;

		complain(&path, "%s/comm", tasks.gl_pathv[i]);
		file = fopen(path.text, "r");
		MUST(file && fgets(name, sizeof(name), file) && !fclose(file));
		if (strncmp(name, "powercc", strlen("powercc")) != 0)
			continue;
		/* The kernel's number for a thread's clock, as pthread_getcpuclockid() makes it. */
		MUST(!clock_gettime((clockid_t)(~tid * 8 + 6), &time));
		sum_ns += time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
	}
	globfree(&tasks);
	return sum_ns;
}

/* A share of a core is the real time over the virtual time that has passed. */
static void print_figures(u64 library_ns)
{
	double virtual_ns = (double)poll_gap_ns * SLICES * ROUNDS_IN_A_SLICE;
	double rate = 0, cores = (double)library_ns / virtual_ns, completed = 0;

	for (struct worker *worker = workers; worker < workers + threads; worker++) {
		rate += 1 / median(worker->request_ns);
		cores += median(worker->round_ns) / (double)poll_gap_ns;
		completed += (double)worker->completed;
	}
	printf("{\"request_ns\": %.2f, \"cores\": %.4f, \"gbps\": %.1f, \"wqes\": %.3f}\n",
	       1 / rate, cores, completed * bytes * 8 / virtual_ns,
	       (double)nic_stats().wqes / completed);
}

int main(int argc, char **argv)
{
	u32 *const numbers[] = { &threads, &bytes, &depth, &list_length, &signal_every };
	struct model_nic_settings settings;
	u64 library_ns;

	MUST(argc == 2 + ARRAY_SIZE(numbers));
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		*numbers[i] = strtoul(argv[1 + i], NULL, 0);
	poll_gap_ns = strtoull(argv[argc - 1], NULL, 0);
	MUST(threads - 1 < THREADS_MAX && list_length - 1 < LIST_MAX && bytes <= BUFFER_BYTES);
	MUST(!(signal_every & (signal_every - 1)) && signal_every % list_length == 0);

	nic()->get_settings(&settings);
	settings.manual = true;
	nic()->set_settings(&settings);
	open_test_hosts(false);
	for (u32 i = 0; i < threads; i++)
		worker_open(&workers[i]);

	library_ns = library_threads_ns();
	for (u32 i = 1; i < threads; i++)
		MUST(!pthread_create(&workers[i].thread, NULL, work, &workers[i]));
	work(workers);
	for (u32 i = 1; i < threads; i++)
		MUST(!pthread_join(workers[i].thread, NULL));
	print_figures(library_threads_ns() - library_ns);
	return 0;
}
