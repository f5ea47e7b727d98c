// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <sched.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <util/clock.h>

#include "latency.h"
#include "pattern.h"

u64 latency_default_sleep_ns(u32 processes)
{
	cpu_set_t cpus;

	if (!sched_getaffinity(0, sizeof(cpus), &cpus) &&
	    CPU_COUNT(&cpus) / processes < POWERCC_PERF_SPIN_CPUS_MIN)
		return POWERCC_PERF_SLEEP_NS;
	return 0;
}

int latency_equip(struct latency *latency, struct ibv_pd *pd, struct message *problem)
{
	struct connection *connection = &latency->connection;
	size_t box_bytes = ring_bytes(latency->plan->small_bytes);
	struct connection_shape shape = {
		.pd = pd,
		.depth = POWERCC_PERF_RING_SLOTS,
		.bytes = 2 * box_bytes,
		.peer_writes = true,
	};

	latency->cq = ibv_create_cq(pd->context, POWERCC_PERF_RING_SLOTS, NULL, NULL, 0);
	if (!latency->cq)
		return connection_complain(connection, problem, "cannot create its CQ: %m");
	shape.cq = latency->cq;
	if (connection_equip(connection, &shape, problem))
		return -1;
	ring_init(&latency->ring, connection->memory, connection->memory + box_bytes,
		  latency->plan->small_bytes);
	return 0;
}

struct remote_memory latency_inbox(const struct latency *latency)
{
	return (struct remote_memory){ (uintptr_t)latency->ring.inbox,
				       latency->connection.mr->rkey };
}

static int reap_writes(struct latency *latency)
{
	struct ibv_wc wc;
	int count;

	while ((count = ibv_poll_cq(latency->cq, 1, &wc)) > 0) {
		if (connection_completed(&latency->connection, &wc, &latency->problem))
			return -1;
	}
	if (count)
		return connection_complain(&latency->connection, &latency->problem,
					   "cannot poll its CQ");
	return 0;
}

static u64 key_of(const struct latency *latency, u64 message)
{
	return pattern_key(latency->plan->token, CONNECTION_RING, message);
}

static int put(struct latency *latency, const u8 *payload)
{
	struct ring_frame frame = ring_put(&latency->ring, payload, latency->plan->small_bytes);
	struct remote_memory target = latency->peers_inbox;

	target.address += frame.offset;
	latency->sent++;
	return connection_write(&latency->connection, latency->ring.outbox + frame.offset,
				frame.length, target, &latency->problem);
}

/* As ring_take(), for a message that is verified. */
static int take(struct latency *latency, u8 *payload)
{
	struct message *problem = &latency->problem;
	u32 length = 0;
	int taken = ring_take(&latency->ring, payload, &length, problem);

	if (taken > 0 && length != latency->plan->small_bytes)
		taken = complain(problem, "%u bytes, not %u", length, latency->plan->small_bytes);
	if (taken > 0 &&
	    pattern_check(payload, length, key_of(latency, latency->received), problem))
		taken = -1;
	if (taken < 0)
		return connection_complain(&latency->connection, problem, "message %llu: %s",
					   latency->received, problem->text);
	latency->received += taken;
	return taken;
}

/* The steps return 1 if they did something, 0 if not, and -1 with the problem. */
static int echo(struct latency *latency)
{
	u8 payload[POWERCC_PERF_SMALL_BYTES_MAX];
	int taken = connection_has_room(&latency->connection) ? take(latency, payload) : 0;

	if (taken <= 0)
		return taken;
	/* This message's slot came with an echo, so the client had to return that echo's credit. */
	if (!latency->ring.credits)
		return connection_complain(&latency->connection, &latency->problem,
					   "the client keeps its credits");
	return put(latency, payload) ?: 1;
}

static int time_echo(struct latency *latency)
{
	u8 payload[POWERCC_PERF_SMALL_BYTES_MAX];
	u64 started_ns = latency->started_ns[latency->received % POWERCC_PERF_RING_SLOTS];
	int taken = latency->received < latency->sent ? take(latency, payload) : 0;
	u64 round_trip_ns;

	if (taken <= 0)
		return taken;
	round_trip_ns = clock_ns() - started_ns;
	histogram_add(&latency->round_trips, round_trip_ns);
	if (round_trip_ns > latency->worst_ns)
		latency->worst_ns = round_trip_ns;
	return 1;
}

/*
 * Messages keep their pace while echoes are late, and one that waits for room is timed from when
 * it was due. Otherwise the periods of high latency would give the fewest samples.
 */
static int send_if_due(struct latency *latency)
{
	const struct latency_pace *pace = &latency->pace;
	u64 window = pace->gap_ns ? POWERCC_PERF_RING_SLOTS : 1;
	u8 payload[POWERCC_PERF_SMALL_BYTES_MAX];
	u64 now_ns = clock_ns(), started_ns;

	if (now_ns < latency->due_ns || now_ns >= pace->end_ns)
		return 0;
	if (latency->sent - latency->received >= window || !latency->ring.credits ||
	    !connection_has_room(&latency->connection)) {
		latency->held_up = pace->gap_ns;
		return 0;
	}

	pattern_fill(payload, latency->plan->small_bytes, key_of(latency, latency->sent));
	started_ns = latency->held_up ? latency->due_ns : clock_ns();
	latency->started_ns[latency->sent % POWERCC_PERF_RING_SLOTS] = started_ns;
	/* At random, so as not to keep step with a timer or with the bulk QPs. */
	latency->due_ns = started_ns + (u64)((0.5 + drand48()) * (double)pace->gap_ns);
	latency->held_up &= latency->due_ns <= now_ns;
	return put(latency, payload) ?: 1;
}

static int step(struct latency *latency)
{
	if (reap_writes(latency))
		return -1;
	if (!latency->is_client)
		return echo(latency);
	return time_echo(latency) ?: send_if_due(latency);
}

static bool finished(const struct latency *latency)
{
	return latency->is_client && latency->received == latency->sent &&
	       clock_ns() >= latency->pace.end_ns;
}

static void *poll_ring(void *argument)
{
	struct latency *latency = argument;
	const struct timespec poll_sleep = { .tv_nsec = (long)latency->pace.sleep_ns };
	int progress = 0;

	/* By default the kernel adds up to 50 us to a sleep. */
	prctl(PR_SET_TIMERSLACK, 1UL);
	while (progress >= 0 && !latency->stop && !finished(latency)) {
		progress = step(latency);
		if (!progress && poll_sleep.tv_nsec)
			nanosleep(&poll_sleep, NULL);
	}
	eventfd_write(latency->ended_fd, 1);
	return NULL;
}

int latency_start(struct latency *latency, struct latency_pace pace, struct message *problem)
{
	int error;

	latency->pace = pace;
	latency->due_ns = clock_ns();
	latency->ended_fd = eventfd(0, EFD_CLOEXEC);
	if (latency->ended_fd < 0)
		return complain(problem, "cannot create an eventfd: %m");
	error = pthread_create(&latency->thread, NULL, poll_ring, latency);
	if (error) {
		close(latency->ended_fd);
		return complain(problem, "cannot start a thread: %s", strerror(error));
	}
	latency->running = true;
	return 0;
}

int latency_stop(struct latency *latency, struct message *problem)
{
	if (!latency->running)
		return 0;
	latency->stop = true;
	pthread_join(latency->thread, NULL);
	close(latency->ended_fd);
	latency->running = false;
	return latency->problem.text[0] ? complain(problem, "%s", latency->problem.text) : 0;
}

void latency_close(struct latency *latency)
{
	connection_close(&latency->connection);
	if (latency->cq)
		ibv_destroy_cq(latency->cq);
}
