// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../pacing/route.h"
#include "changes.h"

static void renew(struct qp *qp)
{
	route_renew(qp);
	pacer_run(qp->pacer);
}

static void follow_module(struct context *context)
{
	bool paces = device_is_paced_by_module(context->device);
	struct qp *qp;

	if (paces == context->module_paces)
		return;
	__atomic_store_n(&context->module_paces, paces, __ATOMIC_RELAXED);
	for (u32 key = 0; (qp = qp_next(context, &key));) {
		pacer_lock(qp->pacer);
		renew(qp);
		pacer_unlock(qp->pacer);
	}
}

static bool change_qp(struct context *context, const struct process_request *request)
{
	struct qp *qp;

	for (u32 key = 0; (qp = qp_next(context, &key)) && qp->qpn != request->qpn;)
		continue;
	if (!qp || qp->released)
		return false;

	pacer_lock(qp->pacer);
	edits_apply_to_qp(&request->edits, &qp->choices);
	renew(qp);
	pacer_unlock(qp->pacer);
	return true;
}

bool changes_apply(const struct process_request *request)
{
	struct context *context;
	bool found = false;

	pthread_mutex_lock(&registry_lock);
	for (u32 key = 0; !found && (context = table_next(&contexts, &key));) {
		found = !context->inherited &&
			!strncmp(context->device->sums.name, request->device,
				 sizeof(request->device)) &&
			change_qp(context, request);
	}
	pthread_mutex_unlock(&registry_lock);
	return found;
}

void changes_follow_module(void)
{
	struct context *context;

	pthread_mutex_lock(&registry_lock);
	for (u32 key = 0; (context = table_next(&contexts, &key));) {
		if (!context->inherited)
			follow_module(context);
	}
	pthread_mutex_unlock(&registry_lock);
}
