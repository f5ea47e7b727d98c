// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Protection domains, memory regions and windows. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../hardware/keys.h"
#include "../settings.h"
#include "commands.h"

int alloc_pd(struct command *command)
{
	struct nic_pd *pd = object_new(command->context, OBJECT_PD, sizeof(*pd));
	struct ib_uverbs_alloc_pd_resp *out = command->out;
	int error;

	if (!pd)
		return -ENOMEM;
	out->pd_handle = pd->object.handle;
	error = DRIVER(alloc_pd, pd, &command->udata);
	if (error)
		object_free(pd);
	return error;
}

int dealloc_pd(struct command *command)
{
	const struct ib_uverbs_dealloc_pd *in = command->in;

	return destroy_unused(object_find(command->context, OBJECT_PD, in->pd_handle));
}

static int new_region(struct context *context, enum object_kind kind, u32 pd_handle,
		      struct region **region)
{
	struct nic_pd *pd = object_find(context, OBJECT_PD, pd_handle);

	if (!pd)
		return -EINVAL;
	*region = object_new(context, kind, sizeof(**region));
	if (!*region)
		return -ENOMEM;
	object_get(pd);
	(*region)->pd = pd;
	(*region)->key = (*region)->base.object.handle << KEY_TAG_BITS;
	return 0;
}

int reg_mr(struct command *command)
{
	const struct ib_uverbs_reg_mr *in = command->in;
	struct ib_uverbs_reg_mr_resp *out = command->out;
	u64 in_page = in->start % getpagesize();
	struct region *mr;
	int error;

	if (in_page != in->hca_va % getpagesize() || !in->length ||
	    in->start + in->length < in->start)
		return -EINVAL;
	if (in->access_flags & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) &&
	    !(in->access_flags & IBV_ACCESS_LOCAL_WRITE))
		return -EINVAL;
	if (in->access_flags & IBV_ACCESS_ON_DEMAND)
		return -EOPNOTSUPP;
	/* It fails where pinning would for want of a mapping, and touches no page. */
	if (syscall(SYS_msync, in->start - in_page, in->length + in_page, MS_ASYNC))
		return -EFAULT;

	error = new_region(command->context, OBJECT_MR, in->pd_handle, &mr);
	if (error)
		return error;
	mr->base.start = in->start;
	mr->base.length = in->length;
	mr->iova = in->hca_va;
	mr->access = in->access_flags;
	out->mr_handle = mr->base.object.handle;
	out->lkey = mr->key;
	out->rkey = mr->key;
	error = DRIVER(reg_mr, &mr->base, &command->udata);
	if (error)
		object_free(mr);
	return error;
}

int dereg_mr(struct command *command)
{
	const struct ib_uverbs_dereg_mr *in = command->in;

	return destroy_unused(object_find(command->context, OBJECT_MR, in->mr_handle));
}

int alloc_mw(struct command *command)
{
	const struct ib_uverbs_alloc_mw *in = command->in;
	struct ib_uverbs_alloc_mw_resp *out = command->out;
	struct ib_uverbs_query_device_resp limits;
	struct region *window;
	int error;

	device_limits(command->context, &limits);
	if (!limits.max_mw)
		return -EOPNOTSUPP;
	if (in->mw_type != IBV_MW_TYPE_1 && in->mw_type != IBV_MW_TYPE_2)
		return -EINVAL;
	error = new_region(command->context, OBJECT_WINDOW, in->pd_handle, &window);
	if (error)
		return error;
	window->window_type = in->mw_type;
	out->mw_handle = window->base.object.handle;
	out->rkey = window->key;
	return 0;
}

int dealloc_mw(struct command *command)
{
	const struct ib_uverbs_dealloc_mw *in = command->in;

	return destroy_unused(object_find(command->context, OBJECT_WINDOW, in->mw_handle));
}
