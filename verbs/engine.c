// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <poll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <util/clock.h>

#include "context.h"
#include "send_queue.h"
#include "thread.h"

/* Completions in one poll of a private CQ. */
#define BATCH 16

u64 engine_now_ns(struct engine *engine)
{
	engine->now_ns = clock_ns();
	return engine->now_ns;
}

static bool needs_clock(const struct engine *engine)
{
	return engine->waiting_qps || engine->timed_segments;
}

static int reap_batch(struct context *context, struct private_cq *cq)
{
	struct ibv_wc wcs[BATCH];
	u64 ticks[BATCH];
	bool stamped = context->private_cqs.clock.khz;
	int count = stamped ? private_cq_poll_stamped(cq, BATCH, wcs, ticks) :
			      context->provider.poll_cq(cq->verbs, BATCH, wcs);

	if (count <= 0)
		return 0;

	/* After the poll, or a completion might seem to have come before it did. */
	if (needs_clock(&context->engine))
		engine_now_ns(&context->engine);
	send_queue_complete(context, wcs, stamped ? ticks : NULL, count);
	return count;
}

void engine_reap(struct context *context)
{
	struct engine *engine = &context->engine;
	int found = 0, count;

	for (struct private_cq *cq = context->private_cqs.first; cq; cq = cq->next) {
		do {
			count = cq->segments ? reap_batch(context, cq) : 0;
			found += count;
		} while (count == BATCH);
	}
	if (!found && needs_clock(engine))
		engine_now_ns(engine);
	engine->reaped_ns = engine->now_ns;
}

/* It follows engine_reap(), which has read the clock. A post may take long on Soft-RoCE. */
static void release(struct context *context)
{
	struct peer *peer;

	while ((peer = peers_first(&context->peers)) && peer->due_ns <= context->engine.now_ns) {
		send_queue_release(peer);
		engine_now_ns(&context->engine);
	}
}

static void wake_by(struct engine *engine, u64 time_ns)
{
	/* A time of 0 would stop the timer. */
	const struct itimerspec timer = {
		.it_value = { (time_t)(time_ns / NSEC_PER_SEC),
			      (long)(time_ns % NSEC_PER_SEC) ?: 1 },
	};

	if (time_ns >= engine->timer_ns)
		return;
	engine->timer_ns = time_ns;
	timerfd_settime(engine->timer_fd, TFD_TIMER_ABSTIME, &timer, NULL);
}

static bool must_watch(const struct engine *engine)
{
	return engine->armed_cqs ||
	       (engine->waiting_qps && engine->now_ns - engine->polled_ns >= ENGINE_POLL_GAP_NS);
}

static void plan(struct context *context)
{
	struct engine *engine = &context->engine;
	const struct peer *first;

	if (!engine->running && engine_start(context))
		return;

	if (must_watch(engine) && context->private_cqs.unarmed) {
		private_cqs_arm(context);
		/* What came before the arming raises no event. */
		engine_reap(context);
		release(context);
	}
	engine->watching = must_watch(engine) && !context->private_cqs.unarmed;

	first = peers_first(&context->peers);
	if (engine->watching && first)
		wake_by(engine, first->due_ns);
	else if (!engine->watching && engine->waiting_qps)
		wake_by(engine, engine->polled_ns + ENGINE_POLL_GAP_NS);
}

static void follow_up(struct context *context)
{
	struct engine *engine = &context->engine;

	if (engine->waiting_qps || engine->armed_cqs) {
		release(context);
		plan(context);
	} else {
		engine->watching = false;
	}
}

void engine_run(struct context *context)
{
	engine_reap(context);
	follow_up(context);
}

void engine_poll(struct context *context)
{
	struct engine *engine = &context->engine;

	engine_reap(context);
	if (engine->waiting_qps)
		engine->polled_ns = engine->now_ns;
	follow_up(context);
}

static void *run_thread(void *argument)
{
	struct context *context = argument;
	struct engine *engine = &context->engine;
	struct pollfd fds[] = {
		{ .fd = engine->timer_fd, .events = POLLIN },
		{ .fd = context->private_cqs.channel->fd, .events = POLLIN },
	};
	bool stopping = false;
	u64 expirations;

	while (!stopping) {
		poll(fds, ARRAY_SIZE(fds), -1);

		context_lock(context);
		if (fds[0].revents && read(fds[0].fd, &expirations, sizeof(expirations)) > 0)
			engine->timer_ns = U64_MAX;
		/* The channel of a device that has been removed stays readable. */
		if (fds[1].revents & ~POLLIN)
			fds[1].fd = -1;
		else if (fds[1].revents)
			private_cqs_take_event(context);
		stopping = engine->stopping;
		if (!stopping)
			engine_run(context);
		context_unlock(context);
	}
	return NULL;
}

int engine_start(struct context *context)
{
	struct engine *engine = &context->engine;
	int err;

	if (engine->running)
		return 0;

	private_cqs_disarm(&context->private_cqs);
	engine->timer_ns = U64_MAX;
	engine->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (engine->timer_fd < 0)
		return errno;
	err = thread_start(&engine->thread, "powercc-pacer", run_thread, context);
	if (err)
		close(engine->timer_fd);
	engine->running = !err;
	return err;
}

void engine_stop(struct context *context)
{
	struct engine *engine = &context->engine;

	if (!engine->running)
		return;

	context_lock(context);
	engine->stopping = true;
	wake_by(engine, 0);
	context_unlock(context);
	pthread_join(engine->thread, NULL);
	close(engine->timer_fd);
}

void engine_forked(struct context *context)
{
	struct engine *engine = &context->engine;

	if (engine->running)
		close(engine->timer_fd);
	engine->running = false;
	engine->watching = false;
	engine->inherited = true;
}
