// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <util/fixed.h>

#include "keys.h"

#define REMOTE_ACCESS (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)

static struct region *find(const struct qp *qp, enum object_kind kind, u32 key)
{
	struct region *region = object_find(NULL, kind, key >> KEY_TAG_BITS);

	/* The receives of an SRQ are in its PD. */
	if (region && region->pd != qp->pd &&
	    !(qp->base.srq && region->pd == to_srq(qp->base.srq)->pd))
		return NULL;
	return region;
}

static bool covers(const struct region *region, u64 address, u64 length)
{
	return address >= region->iova && length <= region->base.length &&
	       address - region->iova <= region->base.length - length;
}

static bool is_open_to(const struct region *window, const struct qp *qp)
{
	return window->bound_to &&
	       (window->window_type == IBV_MW_TYPE_1 || window->bound_by == qp->base.object.handle);
}

bool key_copy(const struct qp *qp, u32 key, u64 address, unsigned int access, void *data,
	      u32 length, enum direction direction)
{
	struct region *region;
	void *memory;

	if (!length)
		return true;
	if (is_ideal(qp)) {
		if (data && direction == FROM_MEMORY)
			memset(data, 0, length);
		return true;
	}

	region = find(qp, OBJECT_MR, key);
	if (!region && access & REMOTE_ACCESS) {
		region = find(qp, OBJECT_WINDOW, key);
		if (region && !is_open_to(region, qp))
			return false;
	}
	if (!region || region->key != key || access & ~region->access ||
	    !covers(region, address, length))
		return false;

	memory = user_pointer(region->base.start + (address - region->iova));
	if (data && direction == FROM_MEMORY)
		memcpy(data, memory, length);
	else if (data)
		memcpy(memory, data, length);
	return true;
}

bool sge_copy(const struct qp *qp, const struct ibv_sge *sge, u32 count, u64 offset, void *data,
	      u32 length, enum direction direction)
{
	unsigned int access = direction == TO_MEMORY ? IBV_ACCESS_LOCAL_WRITE : 0;

	for (; length && count; sge++, count--) {
		u32 part = powercc_min(powercc_excess(sge->length, offset), length);

		if (!key_copy(qp, sge->lkey, sge->addr + offset, access, data, part, direction))
			return false;
		offset = powercc_excess(offset, sge->length);
		length -= part;
		if (data)
			data = (u8 *)data + part;
	}
	return !length;
}

u64 sge_length(const struct ibv_sge *sge, u32 count)
{
	u64 length = 0;

	for (u32 i = 0; i < count; i++)
		length += sge[i].length;
	return length;
}

static void unbind(struct region *window)
{
	object_put(window->bound_to);
	window->bound_to = NULL;
}

static bool may_bind(const struct region *mr, const struct nic_send *send)
{
	bool writes = send->bind.access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC);

	return mr && mr->key == send->bind.lkey && mr->access & IBV_ACCESS_MW_BIND &&
	       (!writes || mr->access & IBV_ACCESS_LOCAL_WRITE) &&
	       covers(mr, send->bind.addr, send->bind.length);
}

bool window_bind(const struct qp *qp, const struct nic_send *send)
{
	const u32 tag_mask = (1 << KEY_TAG_BITS) - 1;
	struct region *window = find(qp, OBJECT_WINDOW, send->bind.rkey);
	struct region *mr = find(qp, OBJECT_MR, send->bind.lkey);

	if (!window || (window->window_type == IBV_MW_TYPE_2 && window->bound_to) ||
	    (send->bind.length && !may_bind(mr, send)))
		return false;
	unbind(window);
	window->key = (window->key & ~tag_mask) | (send->bind.new_rkey & tag_mask);
	if (!send->bind.length)
		return true;

	object_get(mr);
	window->bound_to = mr;
	window->bound_by = qp->base.object.handle;
	window->access = send->bind.access;
	window->iova = send->bind.access & IBV_ACCESS_ZERO_BASED ? 0 : send->bind.addr;
	window->base.start = mr->base.start + (send->bind.addr - mr->iova);
	window->base.length = send->bind.length;
	return true;
}

/* A region that ibv_reg_mr() made cannot be invalidated. */
bool window_invalidate(const struct qp *qp, u32 rkey)
{
	struct region *window;

	if (is_ideal(qp))
		return true;
	window = find(qp, OBJECT_WINDOW, rkey);
	if (!window || window->window_type != IBV_MW_TYPE_2 ||
	    (window->bound_to && (window->key != rkey || !is_open_to(window, qp))))
		return false;
	unbind(window);
	return true;
}
