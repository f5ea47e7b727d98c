// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fcntl.h>
#include <stdlib.h>

#include "context.h"
#include "real.h"

/* The first CQ has this many entries, and each further one twice as many as the last. */
#define FIRST_ENTRIES 1024

static struct ibv_cq *create_stamped(struct context *context, u32 entries, void *owner)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = entries,
		.cq_context = owner,
		.channel = context->private_cqs.channel,
		.wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_QP_NUM |
			    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP,
	};

	return ibv_cq_ex_to_cq(context->create_cq_ex(context->verbs, &attr));
}

int private_cqs_open(struct context *context)
{
	struct private_cqs *cqs = &context->private_cqs;
	struct ibv_device_attr_ex attr;
	int err;

	if (cqs->channel)
		return 0;

	err = ibv_query_device_ex(context->verbs, NULL, &attr);
	if (err)
		return err;
	cqs->entries_max = attr.orig_attr.max_cqe;
	cqs->clock.mask = attr.completion_timestamp_mask;
	cqs->clock.khz = attr.completion_timestamp_mask ? attr.hca_core_clock : 0;

	cqs->channel = ibv_create_comp_channel(context->verbs);
	if (!cqs->channel)
		return errno;
	fcntl(cqs->channel->fd, F_SETFL, O_NONBLOCK);
	return 0;
}

/* A child only closes its copy of the context. What is in it stays the parent's. */
void private_cqs_free(struct context *context)
{
	struct private_cqs *cqs = &context->private_cqs;

	while (cqs->first) {
		struct private_cq *cq = cqs->first;

		cqs->first = cq->next;
		if (!context->engine.inherited)
			real()->ibv_destroy_cq(cq->verbs);
		free(cq);
	}
	if (cqs->channel) {
		cqs->channel->refcnt = 0;
		ibv_destroy_comp_channel(cqs->channel);
	}
}

static struct private_cq *private_cq_create(struct context *context, u32 least)
{
	struct private_cqs *cqs = &context->private_cqs;
	u64 wanted = cqs->first ? 2ULL * cqs->first->verbs->cqe : FIRST_ENTRIES;
	u32 entries = powercc_clamp(wanted, least, cqs->entries_max);
	struct private_cq *cq = entries >= least ? calloc(1, sizeof(*cq)) : NULL;

	if (!cq)
		return NULL;

	if (cqs->clock.khz)
		cq->verbs = create_stamped(context, entries, cq);
	/* A device may report a clock, and still refuse to stamp. */
	if (!cq->verbs && !cqs->first)
		cqs->clock.khz = 0;
	if (!cqs->clock.khz)
		cq->verbs =
			real()->ibv_create_cq(context->verbs, (int)entries, cq, cqs->channel, 0);
	if (!cq->verbs) {
		free(cq);
		return NULL;
	}

	cq->room = entries;
	cq->next = cqs->first;
	cqs->first = cq;
	cqs->unarmed++;
	return cq;
}

struct private_cq *private_cq_reserve(struct context *context, u32 entries)
{
	struct private_cq *cq = context->private_cqs.first;

	while (cq && cq->room < entries)
		cq = cq->next;
	cq = cq ?: private_cq_create(context, entries);
	if (cq)
		cq->room -= entries;
	return cq;
}

int private_cq_poll_stamped(struct private_cq *cq, int most, struct ibv_wc *wcs, u64 *ticks)
{
	struct ibv_cq_ex *verbs = (struct ibv_cq_ex *)cq->verbs;
	struct ibv_poll_cq_attr attr = {};
	int count = 0;

	if (ibv_start_poll(verbs, &attr))
		return 0;
	do {
		struct ibv_wc *wc = &wcs[count];

		*wc = (struct ibv_wc){
			.wr_id = verbs->wr_id,
			.status = verbs->status,
			.vendor_err = verbs->status ? ibv_wc_read_vendor_err(verbs) : 0,
			.qp_num = ibv_wc_read_qp_num(verbs),
		};
		if (!wc->status) {
			wc->opcode = ibv_wc_read_opcode(verbs);
			wc->byte_len = ibv_wc_read_byte_len(verbs);
			wc->wc_flags = ibv_wc_read_wc_flags(verbs);
		}
		ticks[count] = ibv_wc_read_completion_ts(verbs);
	} while (++count < most && !ibv_next_poll(verbs));
	ibv_end_poll(verbs);
	return count;
}

void private_cqs_arm(struct context *context)
{
	for (struct private_cq *cq = context->private_cqs.first; cq; cq = cq->next) {
		if (!cq->armed)
			context->provider.req_notify_cq(cq->verbs, 0);
		cq->armed = true;
	}
	context->private_cqs.unarmed = 0;
}

void private_cqs_take_event(struct context *context)
{
	struct private_cq *cq;
	struct ibv_cq *verbs;
	void *owner;

	if (ibv_get_cq_event(context->private_cqs.channel, &verbs, &owner))
		return;
	ibv_ack_cq_events(verbs, 1);
	cq = owner;
	context->private_cqs.unarmed += cq->armed;
	cq->armed = false;
}

void private_cqs_disarm(struct private_cqs *cqs)
{
	for (struct private_cq *cq = cqs->first; cq; cq = cq->next) {
		cqs->unarmed += cq->armed;
		cq->armed = false;
	}
}
