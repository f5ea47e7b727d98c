// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands for completion queues and their channels. */
#include "../settings.h"
#include "commands.h"

int create_comp_channel(struct command *command)
{
	struct ib_uverbs_create_comp_channel_resp *out = command->out;
	int fd = event_file_open(false);

	out->fd = fd;
	return fd < 0 ? fd : 0;
}

static bool size_is_valid(struct context *context, u32 cqe)
{
	struct ib_uverbs_query_device_resp limits;

	device_limits(context, &limits);
	return cqe && cqe <= limits.max_cqe;
}

int create_cq(struct command *command)
{
	const struct ib_uverbs_ex_create_cq *in = command->in;
	struct ib_uverbs_ex_create_cq_resp *out = command->out;
	struct context *context = command->context;
	struct cq *cq;
	int error;

	if (!size_is_valid(context, in->cqe) || in->comp_vector >= COMP_VECTORS || in->comp_mask)
		return -EINVAL;
	if (in->flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION && !settings.timestamps)
		return -EOPNOTSUPP;
	cq = object_new(context, OBJECT_CQ, sizeof(*cq));
	if (!cq)
		return -ENOMEM;
	LIST_INSERT_HEAD(&context->base.cqs, &cq->base, link);
	cq->base.cqe = in->cqe;
	cq->base.flags = in->flags;

	error = event_source_attach(&cq->async, context->async_fd, in->user_handle);
	if (!error && in->comp_channel >= 0)
		error = event_source_attach(&cq->completions, in->comp_channel, in->user_handle);
	error = error ?: DRIVER(create_cq, &cq->base, &command->udata);
	if (error) {
		object_free(cq);
		return error;
	}
	out->base.cq_handle = cq->base.object.handle;
	out->base.cqe = cq->base.cqe;
	out->response_length = command->out_length;
	return 0;
}

int resize_cq(struct command *command)
{
	const struct ib_uverbs_resize_cq *in = command->in;
	struct nic_cq *cq = object_find(command->context, OBJECT_CQ, in->cq_handle);
	struct ib_uverbs_resize_cq_resp *out = command->out;
	int error;

	if (!options.provider->resize_cq)
		return -EOPNOTSUPP;
	if (!cq || !size_is_valid(command->context, in->cqe))
		return -EINVAL;
	error = options.provider->resize_cq(cq, in->cqe, &command->udata);
	out->cqe = cq->cqe;
	return error;
}

/* libibverbs then waits until the program has acknowledged as many events as it has read. */
int destroy_cq(struct command *command)
{
	const struct ib_uverbs_destroy_cq *in = command->in;
	struct cq *cq = object_find(command->context, OBJECT_CQ, in->cq_handle);
	struct ib_uverbs_destroy_cq_resp *out = command->out;

	if (cq) {
		out->comp_events_reported = cq->completions.reported;
		out->async_events_reported = cq->async.reported;
	}
	return destroy_unused(cq);
}
