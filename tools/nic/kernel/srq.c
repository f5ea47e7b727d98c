// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues. */
#include "../settings.h"
#include "commands.h"

int create_srq(struct command *command)
{
	const struct ib_uverbs_create_srq *in = command->in;
	struct ib_uverbs_create_srq_resp *out = command->out;
	struct context *context = command->context;
	struct nic_pd *pd = object_find(context, OBJECT_PD, in->pd_handle);
	struct ib_uverbs_query_device_resp limits;
	struct srq *srq;
	int error;

	if (!options.provider->create_srq)
		return -EOPNOTSUPP;
	device_limits(context, &limits);
	if (!pd || in->max_wr > limits.max_srq_wr || in->max_sge > limits.max_srq_sge)
		return -EINVAL;
	srq = object_new(context, OBJECT_SRQ, sizeof(*srq));
	if (!srq)
		return -ENOMEM;
	object_get(pd);
	srq->pd = pd;
	srq->base.max_wr = in->max_wr;
	srq->base.max_sge = in->max_sge;

	error = event_source_attach(&srq->async, context->async_fd, in->user_handle);
	error = error ?: options.provider->create_srq(&srq->base, &command->udata);
	if (error) {
		object_free(srq);
		return error;
	}
	out->srq_handle = srq->base.object.handle;
	out->max_wr = srq->base.max_wr;
	out->max_sge = srq->base.max_sge;
	return 0;
}

int modify_srq(struct command *command)
{
	const struct ib_uverbs_modify_srq *in = command->in;
	struct nic_srq *srq = object_find(command->context, OBJECT_SRQ, in->srq_handle);

	if (!srq || in->attr_mask != IBV_SRQ_LIMIT || in->srq_limit > srq->max_wr)
		return -EINVAL;
	srq->limit = in->srq_limit;
	return 0;
}

int query_srq(struct command *command)
{
	const struct ib_uverbs_query_srq *in = command->in;
	struct nic_srq *srq = object_find(command->context, OBJECT_SRQ, in->srq_handle);
	struct ib_uverbs_query_srq_resp *out = command->out;

	if (!srq)
		return -EINVAL;
	out->max_wr = srq->max_wr;
	out->max_sge = srq->max_sge;
	out->srq_limit = srq->limit;
	return 0;
}

int destroy_srq(struct command *command)
{
	const struct ib_uverbs_destroy_srq *in = command->in;
	struct srq *srq = object_find(command->context, OBJECT_SRQ, in->srq_handle);
	struct ib_uverbs_destroy_srq_resp *out = command->out;

	if (srq)
		out->events_reported = srq->async.reported;
	return destroy_unused(srq);
}

void nic_srq_level(struct nic_srq *srq, u32 wqes_left)
{
	if (wqes_left >= srq->limit)
		return;
	srq->limit = 0;
	event_raise(&to_srq(srq)->async, IBV_EVENT_SRQ_LIMIT_REACHED);
}
