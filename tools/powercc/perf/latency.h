/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One end of the ring's connection. The client sends small messages and times the server's
 * echoes. Each end polls in a thread of its own, so that bulk messages do not delay it.
 */
#ifndef POWERCC_PERF_LATENCY_H
#define POWERCC_PERF_LATENCY_H

#include <pthread.h>
#include <stdatomic.h>

#include "connection.h"
#include "histogram.h"
#include "ring.h"

/* With this many CPUs the ring is busy-polled: two ends, each with two threads. */
#define POWERCC_PERF_SPIN_CPUS_MIN 4

/* The sleep between polls with fewer CPUs, which leaves most of one free; and --nap's limit. */
#define POWERCC_PERF_SLEEP_NS (50ULL * NSEC_PER_USEC)
#define POWERCC_PERF_SLEEP_MAX_NS (100ULL * NSEC_PER_MSEC)

struct latency_pace {
	u64 sleep_ns; /* between two polls of the ring; 0 to spin */
	u64 gap_ns; /* between messages, on average; 0 for one at a time */
	u64 end_ns; /* when the client stops sending, by clock_ns() */
};

/* The thread owns it from latency_start() to latency_stop(), except worst_ns and ended_fd. */
struct latency {
	struct connection connection;
	const struct run_plan *plan; /* borrowed */
	bool is_client;
	struct ibv_cq *cq; /* owned */
	struct ring ring;
	struct remote_memory peers_inbox;
	struct latency_pace pace;

	u64 sent;
	u64 received;
	u64 due_ns;
	bool held_up; /* the message that is due has had to wait for room */
	u64 started_ns[POWERCC_PERF_RING_SLOTS];
	struct histogram round_trips;
	atomic_ullong worst_ns; /* since a reader last zeroed it */

	bool running;
	pthread_t thread;
	int ended_fd; /* while running: readable once the thread has finished or failed */
	atomic_bool stop;
	struct message problem;
};

/* These fail with -1 and the @problem. */
int latency_equip(struct latency *latency, struct ibv_pd *pd, struct message *problem);
int latency_start(struct latency *latency, struct latency_pace pace, struct message *problem);

/* Joins the thread, if it runs, and fails if that has. */
int latency_stop(struct latency *latency, struct message *problem);

/* After latency_stop(). */
void latency_close(struct latency *latency);

struct remote_memory latency_inbox(const struct latency *latency);

/* Spinning needs CPUs to spare: Soft-RoCE and maybe the other end run on them too. */
u64 latency_default_sleep_ns(u32 processes);

#endif
