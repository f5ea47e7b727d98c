// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "../completion/cq_ex.h"
#include "../completion/polling.h"
#include "qp.h"

/* Entries for segments: enough for the windows of some peers, and more for a CQ of many QPs. */
#define SPARE_MIN 128
#define SPARE_MAX 4096

/* What the library reads of an extended CQ, and what an ibv_poll_cq() of it would miss most. */
#define NEEDED_FIELDS                                                           \
	(IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_IMM | IBV_WC_EX_WITH_QP_NUM | \
	 IBV_WC_EX_WITH_SRC_QP)

static u32 spare_for(u32 entries)
{
	return powercc_min((u64)SPARE_MIN + entries, SPARE_MAX);
}

/* A CQ of the device's largest size has more than its program can use. */
static u32 enlarged(const struct device *device, u32 entries)
{
	if (!entries || entries > device->cq_entries_max)
		return entries;
	return powercc_min(entries + spare_for(entries), device->cq_entries_max);
}

void cq_free(struct cq *cq)
{
	free(cq->extended);
	free(cq->aside);
	free(cq->qps);
	free(cq);
}

struct ibv_cq *cq_adopt(struct context *context, struct ibv_cq *verbs, struct channel *channel,
			enum process_reason verdict)
{
	struct cq *cq = verbs ? calloc(1, sizeof(*cq)) : NULL;
	int err = ENOMEM;

	if (!verbs)
		return NULL;
	if (channel)
		events_adopt(verbs, channel);
	else if (verbs->channel && verdict == PACED)
		verdict = PROCESS_REASON_resources;

	if (cq) {
		*cq = (struct cq){ .verbs = verbs, .events.channel = channel, .verdict = verdict };
		context_lock(context);
		err = table_set(&context->cqs, verbs->handle, NULL) ?: pacer_attach(context, cq);
		if (!err)
			table_set(&context->cqs, verbs->handle, cq);
		context_unlock(context);
	}
	if (!err)
		return verbs;
	free(cq);
	context->real.ibv_destroy_cq(verbs);
	errno = err;
	return NULL;
}

static struct ibv_cq *provider_create(struct context *context, struct ibv_cq_init_attr_ex attr,
				      bool extended)
{
	struct channel *channel = channel_of(context, attr.channel);
	struct ibv_cq *verbs;

	if (channel)
		attr.channel = channel_for_provider(channel);
	provider_is_creating = true;
	if (extended)
		verbs = ibv_cq_ex_to_cq(context->provider.create_cq_ex(context->verbs, &attr));
	else
		verbs = context->real.ibv_create_cq(context->verbs, (int)attr.cqe, attr.cq_context,
						    attr.channel, (int)attr.comp_vector);
	provider_is_creating = false;
	return verbs;
}

static enum process_reason judge(struct context *context, const struct ibv_cq_init_attr_ex *attr)
{
	/* A later libibverbs may have fields that would not be copied. */
	if (attr->wc_flags & ~CQ_EX_FIELDS ||
	    attr->comp_mask & ~(IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD))
		return PROCESS_REASON_unsupported;
	if (attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD &&
	    context_is_lockless(context, attr->parent_domain))
		return PROCESS_REASON_single_threaded;
	return PACED;
}

struct ibv_cq_init_attr_ex cq_copy_attributes(const struct ibv_cq_init_attr_ex *wanted)
{
	struct ibv_cq_init_attr_ex attr = {};

	memcpy(&attr, wanted, offsetof(struct ibv_cq_init_attr_ex, flags));
	if (wanted->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS)
		attr.flags = wanted->flags;
	if (wanted->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD)
		attr.parent_domain = wanted->parent_domain;
	return attr;
}

/* Larger, with the provider's locks, and with timestamps if the NIC has them. *@extended follows. */
static struct ibv_cq *create_for_pacing(struct context *context, struct ibv_cq_init_attr_ex attr,
					bool *extended, bool *stamps)
{
	struct ibv_cq *verbs = NULL;
	u64 fields = attr.wc_flags | NEEDED_FIELDS;

	attr.cqe = enlarged(context->device, attr.cqe);
	attr.flags &= ~IBV_CREATE_CQ_ATTR_SINGLE_THREADED;
	attr.wc_flags = fields | IBV_WC_STANDARD_FLAGS | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP;
	/* A NIC may keep only one of its two clocks for a CQ. */
	if (context->device->clock.khz && !(fields & IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK))
		verbs = provider_create(context, attr, true);
	*stamps = verbs;
	*extended |= *stamps;
	attr.wc_flags = fields;
	return verbs ?: provider_create(context, attr, *extended);
}

static struct ibv_cq *create(struct context *context, const struct ibv_cq_init_attr_ex *wanted,
			     bool polls_extended)
{
	struct ibv_cq_init_attr_ex attr = cq_copy_attributes(wanted);
	enum process_reason verdict = judge(context, &attr);
	bool extended = polls_extended, stamps = false;
	struct ibv_cq *verbs = NULL;
	struct cq *cq;

	if (verdict == PACED)
		verbs = create_for_pacing(context, attr, &extended, &stamps);
	if (!verbs && verdict == PACED)
		verdict = PROCESS_REASON_resources;
	verbs = cq_adopt(context, verbs ?: provider_create(context, attr, polls_extended),
			 channel_of(context, attr.channel), verdict);
	cq = cq_of(context, verbs);
	if (!cq || cq->verdict != PACED)
		return verbs;

	pacer_lock(cq->pacer);
	cq->spare = spare_for(attr.cqe);
	if (extended && cq_ex_init(cq, polls_extended, stamps))
		cq->verdict = PROCESS_REASON_resources;
	pacer_unlock(cq->pacer);
	return verbs;
}

EXPORT struct ibv_cq *ibv_create_cq(struct ibv_context *verbs, int entries, void *owner,
				    struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = entries, .cq_context = owner, .channel = channel, .comp_vector = vector
	};
	struct context *context = context_adopt(verbs);

	if (!context || context->device->verdict != PACED || provider_is_creating)
		return real_of(verbs).ibv_create_cq(verbs, entries, owner, channel, vector);
	return create(context, &attr, false);
}

struct ibv_cq_ex *cq_create_ex(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr)
{
	struct context *context = context_of(verbs);

	if (provider_is_creating)
		return context->provider.create_cq_ex(verbs, attr);
	return (struct ibv_cq_ex *)create(context, attr, true);
}

/* An event that came meanwhile has been dropped. */
static void revive(struct cq *cq, u32 events)
{
	pacer_lock(cq->pacer);
	cq->dying = false;
	events_restore(cq, events);
	if (!cq->events.nic) {
		events_forget(cq);
		events_raise(cq);
	}
	pacer_unlock(cq->pacer);
}

EXPORT int ibv_destroy_cq(struct ibv_cq *verbs)
{
	struct context *context = context_of(verbs->context);
	struct cq *cq = cq_of(context, verbs);
	u32 events = 0, handle = verbs->handle;
	int err;

	if (!cq)
		return real_of(verbs->context).ibv_destroy_cq(verbs);

	pacer_lock(cq->pacer);
	cq->dying = !cq->qp_count;
	err = cq->dying ? 0 : EBUSY;
	if (!err)
		events = events_withdraw(cq);
	pacer_unlock(cq->pacer);
	if (err) {
		errno = err;
		return err;
	}

	err = context->real.ibv_destroy_cq(verbs);
	if (err) {
		revive(cq, events);
		return err;
	}

	context_lock(context);
	/* Another thread's new CQ may have got the same handle already. */
	if (table_get(&context->cqs, handle) == cq)
		table_set(&context->cqs, handle, NULL);
	events_forget(cq);
	pacer_detach(cq);
	context_unlock(context);
	cq_free(cq);
	return 0;
}

EXPORT int ibv_resize_cq(struct ibv_cq *verbs, int entries)
{
	struct context *context = context_of(verbs->context);
	struct cq *cq = cq_of(context, verbs);
	int err = EINVAL;

	if (!cq || !cq->spare)
		return real_of(verbs->context).ibv_resize_cq(verbs, entries);

	pacer_lock(cq->pacer);
	if (cq->verdict == PACED)
		poll_aside(cq);
	if (entries >= (int)cq_aside_count(cq))
		err = context->real.ibv_resize_cq(verbs, (int)enlarged(context->device, entries));
	else
		errno = err;
	if (!err)
		cq->spare = spare_for(entries);
	pacer_unlock(cq->pacer);
	return err;
}

int cq_add_qp(struct cq *cq, struct qp *qp)
{
	if (cq->qp_count == cq->qp_room) {
		u32 room = 2 * cq->qp_room + 1;
		struct qp **qps = reallocarray(cq->qps, room, sizeof(struct qp *));

		if (!qps)
			return ENOMEM;
		memset(qps + cq->qp_room, 0, (room - cq->qp_room) * sizeof(struct qp *));
		cq->qps = qps;
		cq->qp_room = room;
	}
	while (cq->qps[cq->first_vacancy])
		cq->first_vacancy++;
	qp->index = cq->first_vacancy++;
	cq->qps[qp->index] = qp;
	cq->qp_count++;
	return 0;
}

void cq_remove_qp(struct cq *cq, const struct qp *qp)
{
	cq->qps[qp->index] = NULL;
	cq->qp_count--;
	cq->first_vacancy = powercc_min(cq->first_vacancy, qp->index);
}

int cq_reserve(struct cq *cq, u32 count)
{
	u32 used = cq_aside_count(cq), size = cq->mask + 1;
	struct completion *ring;

	if (cq->aside && used + count <= size)
		return 0;

	while (size < used + count)
		size *= 2;
	ring = reallocarray(NULL, size, sizeof(*ring));
	if (!ring)
		return ENOMEM;
	for (u32 i = 0; cq->aside && i < used; i++)
		ring[i] = cq->aside[(cq->head + i) & cq->mask];
	free(cq->aside);
	cq->aside = ring;
	cq->mask = size - 1;
	cq->head = 0;
	cq->tail = used;
	return 0;
}

void cq_purge(struct cq *cq, u32 qpn)
{
	u32 kept = cq->head;

	for (u32 i = cq->head; i != cq->tail; i++) {
		if (cq->aside[i & cq->mask].wc.qp_num != qpn)
			cq->aside[kept++ & cq->mask] = cq->aside[i & cq->mask];
	}
	cq->tail = kept;
	cq->unannounced = powercc_min(cq->unannounced, cq_aside_count(cq));
}
