// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include <util/array.h>

#include "qp.h"
#include "status.h"

static enum powercc_limit pacing_limit(const struct qp *qp)
{
	const struct powercc_scheduler *scheduler = &qp->peer->scheduler;

	if (qp->choices.given[POWERCC_QP_cap_bps] &&
	    scheduler->law.rate_bps >= scheduler->params.line_rate_bps)
		return POWERCC_LIMIT_CAP;
	return POWERCC_LIMIT_RATE;
}

static enum powercc_limit present_limit(const struct qp *qp)
{
	if (!qp->sq.held)
		return POWERCC_LIMIT_APPLICATION;
	return qp->peer->full_since_ns ? POWERCC_LIMIT_WINDOW : pacing_limit(qp);
}

static void describe(const struct qp *qp, struct process_flow *flow, u64 now_ns)
{
	const struct powercc_scheduler *scheduler = &qp->peer->scheduler;
	const struct powercc_law *law = &scheduler->law;
	u64 held_ns = qp->traffic.totals[POWERCC_TOTAL_held_ns];

	/* Also the padding, as this leaves the process. */
	memset(flow, 0, sizeof(*flow));
	memcpy(flow->device, qp->context->device->sums.name, sizeof(flow->device));
	memcpy(flow->local, qp->route.local, sizeof(flow->local));
	memcpy(flow->remote, qp->route.key.gid, sizeof(flow->remote));
	memcpy(flow->choices.values, qp->choices.values, sizeof(flow->choices.values));
	memcpy(flow->choices.given, qp->choices.given, sizeof(flow->choices.given));
	memcpy(flow->totals, qp->traffic.totals, sizeof(flow->totals));
	flow->id = qp->id;
	flow->qpn = qp->verbs->qp_num;
	flow->remote_qpn = qp->route.remote_qpn;
	flow->dscp = qp->route.key.dscp;
	flow->profile = scheduler->params.profile;
	flow->paced = !scheduler->params.observe_only;
	flow->limit = present_limit(qp);
	flow->rate_bps = law->rate_bps;
	flow->rtt_ns = law->last_rtt_ns;
	flow->base_rtt_ns = law->last_rtt_ns ? law->base_rtt_ns : 0;
	flow->power_permille = powercc_mul_div(law->power, POWERCC_PERMILLE, POWERCC_ONE);
	flow->window_bytes = scheduler->window_bytes;
	flow->inflight_bytes = send_queue_inflight_bytes(&qp->sq);
	flow->held_requests = qp->sq.held;
	flow->sent_bytes = qp->sent_bytes;
	flow->limited_ns[POWERCC_LIMIT_APPLICATION] = powercc_excess(now_ns - qp->born_ns, held_ns);
	flow->limited_ns[POWERCC_LIMIT_WINDOW] = qp->window_ns;
	flow->limited_ns[qp->choices.given[POWERCC_QP_cap_bps] ? POWERCC_LIMIT_CAP :
								 POWERCC_LIMIT_RATE] =
		powercc_excess(held_ns, qp->window_ns);
	flow->rtts = qp->rtts;
}

/* As the module does, it lists the QPs that have sent. Those that the module paces are its to list. */
static bool is_listed(const struct qp *qp)
{
	return qp->route.link_bps && qp->traffic.segments && !qp->context->module_paces;
}

/* The lock is dropped after each QP, so that the traffic goes on. */
static int add_qps(struct status *status, struct process_device *sums, struct context *context)
{
	for (u32 key = 0;;) {
		struct process_flow *flows =
			array_grow(status->flows, status->flow_count, sizeof(*flows));
		struct qp *qp;

		if (!flows)
			return ENOMEM;
		status->flows = flows;

		context_lock(context);
		qp = qp_next(context, &key);
		if (qp) {
			send_queue_account(qp, engine_now_ns(&context->engine));
			traffic_add(&sums->traffic, &qp->traffic);
			if (is_listed(qp))
				describe(qp, &flows[status->flow_count++], context->engine.now_ns);
		}
		context_unlock(context);
		if (!qp)
			return 0;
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
		if (context->device == device && !context->engine.inherited)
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
	bool locked = lock_briefly(&context->lock);
	const struct qp *qp;

	for (u32 key = 0; (qp = qp_next(context, &key));)
		traffic_add(&sums->traffic, &qp->traffic);
	if (locked)
		pthread_mutex_unlock(&context->lock);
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
		if (context->device == device && !context->engine.inherited)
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
