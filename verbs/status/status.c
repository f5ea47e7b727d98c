// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include <util/array.h>
#include <util/clock.h>

#include "status.h"
#include "status_qp.h"

/* For a pacer's lock, as the process exits: about a tenth of a second. */
#define EXIT_TRIES 1000

/* As the module does, it lists the QPs that have sent. Those that the module paces are its to list. */
static bool is_listed(const struct qp *qp)
{
	return qp->route.link_bps && qp->traffic.segments && !qp->context->module_paces;
}

/* The lock is dropped after each QP, so that the traffic goes on. */
static int add_qps(struct status *status, struct process_device *sums, struct context *context)
{
	for (u32 key = 0;;) {
		struct flow *flows = array_grow(status->flows, status->flow_count, sizeof(*flows));
		struct qp *qp;

		if (!flows)
			return ENOMEM;
		status->flows = flows;

		qp = qp_next(context, &key);
		if (!qp)
			return 0;

		pacer_lock(qp->pacer);
		send_queue_account(qp, pacer_now_ns(qp->pacer));
		status_add_qp(sums, qp, qp->pacer->now_ns);
		if (is_listed(qp))
			status_describe_qp(&flows[status->flow_count++], qp, qp->pacer->now_ns);
		pacer_unlock(qp->pacer);
	}
}

/* A child leaves the QPs that it has inherited to its parent. */
static int add_device(struct status *status, const struct device *device)
{
	struct process_device *list =
		array_grow(status->devices, status->device_count, sizeof(*list));
	struct process_device *sums;
	struct context *context;
	int err = 0;

	if (!list)
		return ENOMEM;
	status->devices = list;
	sums = &list[status->device_count++];
	*sums = device->sums;
	for (u32 key = 0; !err && (context = table_next(&contexts, &key));) {
		if (context->device == device && !context->inherited)
			err = add_qps(status, sums, context);
	}
	return err;
}

int status_take(struct status *status)
{
	int err = 0;

	*status = (struct status){};
	pthread_mutex_lock(&registry_lock);
	for (const struct device *device = devices; device && !err; device = device->next)
		err = add_device(status, device);
	pthread_mutex_unlock(&registry_lock);
	return err;
}

void status_free(struct status *status)
{
	free(status->devices);
	free(status->flows);
}

/* A signal handler may call exit() in a thread that holds the lock. */
static bool lock_briefly(pthread_mutex_t *lock)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec++;
	return !pthread_mutex_timedlock(lock, &deadline);
}

/* No QP is freed without registry_lock, so its counters can be read even without the other lock. */
static void add_context(struct process_device *sums, struct context *context)
{
	unsigned long tries = EXIT_TRIES;
	const struct qp *qp;

	for (u32 key = 0; (qp = qp_next(context, &key));) {
		bool locked = lock_wait(&qp->pacer->lock, tries);

		status_add_qp(sums, qp, clock_ns());
		if (locked)
			lock_drop(&qp->pacer->lock);
		else
			tries = 1;
	}
}

bool status_sums_at_exit(u32 index, struct process_device *sums)
{
	const struct device *device;
	struct context *context;

	if (!lock_briefly(&registry_lock))
		return false;
	for (device = devices; device && index; index--)
		device = device->next;
	if (device)
		*sums = device->sums;
	for (u32 key = 0; (context = table_next(&contexts, &key));) {
		if (context->device == device && !context->inherited)
			add_context(sums, context);
	}
	pthread_mutex_unlock(&registry_lock);
	return device;
}

bool status_has_context(void)
{
	u32 key = 0;

	return table_next(&contexts, &key);
}
