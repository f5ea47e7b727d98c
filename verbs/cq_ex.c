// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Each completion is copied out, and the program reads the copy. So the provider's lock is not held
 * while the program runs, which may post and so take the context's lock.
 */
#include <stdlib.h>

#include "cq_ex.h"

#define KNOWN_FLAGS (2 * IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK - 1)

struct cq_ex {
	struct ibv_cq_ex provider; /* for its functions */
	u64 wc_flags;

	/* Held from the start of a poll to its end, and taken before the context's lock. */
	pthread_mutex_t reader;
	struct ibv_wc wc;
	u64 ticks;
	u64 wallclock_ns;
	u32 flow_tag;
	u16 cvlan;
	struct ibv_wc_tm_info tm_info;
};

static struct cq *cq_from(struct ibv_cq_ex *verbs)
{
	return cq_of(context_of(verbs->context), ibv_cq_ex_to_cq(verbs));
}

static struct cq_ex *state_of(struct ibv_cq_ex *verbs)
{
	return cq_from(verbs)->extended;
}

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *verbs)
{
	return state_of(verbs)->wc.opcode;
}

static uint32_t read_vendor_err(struct ibv_cq_ex *verbs)
{
	return state_of(verbs)->wc.vendor_err;
}

static unsigned int read_wc_flags(struct ibv_cq_ex *verbs)
{
	return state_of(verbs)->wc.wc_flags;
}

static uint32_t read_byte_len(struct ibv_cq_ex *verbs)
{
	return state_of(verbs)->wc.byte_len;
}

static __be32 read_imm_data(struct ibv_cq_ex *verbs)
{
	return state_of(verbs)->wc.imm_data;
}

static uint32_t read_qp_num(struct ibv_cq_ex *verbs)
{
	return state_of(verbs)->wc.qp_num;
}

static uint32_t read_src_qp(struct ibv_cq_ex *verbs)
{
	return state_of(verbs)->wc.src_qp;
}

static uint32_t read_slid(struct ibv_cq_ex *verbs)
{
	return state_of(verbs)->wc.slid;
}

static uint8_t read_sl(struct ibv_cq_ex *verbs)
{
	return state_of(verbs)->wc.sl;
}

static uint8_t read_dlid_path_bits(struct ibv_cq_ex *verbs)
{
	return state_of(verbs)->wc.dlid_path_bits;
}

static uint64_t read_completion_ts(struct ibv_cq_ex *verbs)
{
	return state_of(verbs)->ticks;
}

static uint16_t read_cvlan(struct ibv_cq_ex *verbs)
{
	return state_of(verbs)->cvlan;
}

static uint32_t read_flow_tag(struct ibv_cq_ex *verbs)
{
	return state_of(verbs)->flow_tag;
}

static uint64_t read_completion_wallclock_ns(struct ibv_cq_ex *verbs)
{
	return state_of(verbs)->wallclock_ns;
}

static void read_tm_info(struct ibv_cq_ex *verbs, struct ibv_wc_tm_info *tm_info)
{
	*tm_info = state_of(verbs)->tm_info;
}

/* A provider sets a reader if the program has asked for its field, and some set more. */
#define READ(reader) (provider->reader ? provider->reader(verbs) : 0)

/* A provider_poll_fn for one completion, which has to be the CQ's own copy. */
static int poll_provider(struct ibv_cq *plain, int most, struct ibv_wc *wc)
{
	struct ibv_cq_ex *verbs = (struct ibv_cq_ex *)plain;
	struct cq_ex *state = state_of(verbs);
	const struct ibv_cq_ex *provider = &state->provider;
	struct ibv_poll_cq_attr attr = {};
	int err = provider->start_poll(verbs, &attr);

	if (err)
		return err == ENOENT ? 0 : -abs(err);

	wc->wr_id = verbs->wr_id;
	wc->status = verbs->status;
	wc->opcode = READ(read_opcode);
	wc->vendor_err = READ(read_vendor_err);
	wc->wc_flags = READ(read_wc_flags);
	wc->byte_len = READ(read_byte_len);
	wc->imm_data = READ(read_imm_data);
	wc->qp_num = READ(read_qp_num);
	wc->src_qp = READ(read_src_qp);
	wc->slid = READ(read_slid);
	wc->sl = READ(read_sl);
	wc->dlid_path_bits = READ(read_dlid_path_bits);
	state->ticks = READ(read_completion_ts);
	state->cvlan = READ(read_cvlan);
	state->flow_tag = READ(read_flow_tag);
	state->wallclock_ns = READ(read_completion_wallclock_ns);
	if (provider->read_tm_info)
		provider->read_tm_info(verbs, &state->tm_info);
	provider->end_poll(verbs);
	return most;
}

static int next_poll(struct ibv_cq_ex *verbs)
{
	struct cq *cq = cq_from(verbs);
	struct cq_ex *state = cq->extended;
	int count = cq_merge(cq, poll_provider, 1, &state->wc, &state->ticks);

	if (count < 1)
		return count ? -count : ENOENT;
	verbs->wr_id = state->wc.wr_id;
	verbs->status = state->wc.status;
	return 0;
}

static int start_poll(struct ibv_cq_ex *verbs, struct ibv_poll_cq_attr *attr)
{
	struct cq_ex *state = state_of(verbs);
	int err;

	if (attr->comp_mask)
		return EINVAL;

	pthread_mutex_lock(&state->reader);
	err = next_poll(verbs);
	if (err)
		pthread_mutex_unlock(&state->reader);
	return err;
}

static void end_poll(struct ibv_cq_ex *verbs)
{
	pthread_mutex_unlock(&state_of(verbs)->reader);
}

int cq_ex_init(struct cq *cq, u64 wc_flags)
{
	struct ibv_cq_ex *verbs = (struct ibv_cq_ex *)cq->verbs;

	/* A later libibverbs may have fields that would not be copied. */
	if (wc_flags & ~(u64)KNOWN_FLAGS)
		return EOPNOTSUPP;

	cq->extended = calloc(1, sizeof(*cq->extended));
	if (!cq->extended)
		return ENOMEM;

	cq->extended->provider = *verbs;
	cq->extended->wc_flags = wc_flags;
	pthread_mutex_init(&cq->extended->reader, NULL);
	verbs->start_poll = start_poll;
	verbs->next_poll = next_poll;
	verbs->end_poll = end_poll;
	verbs->read_tm_info = read_tm_info;
	verbs->read_opcode = read_opcode;
	verbs->read_vendor_err = read_vendor_err;
	verbs->read_wc_flags = read_wc_flags;
	verbs->read_byte_len = read_byte_len;
	verbs->read_imm_data = read_imm_data;
	verbs->read_qp_num = read_qp_num;
	verbs->read_src_qp = read_src_qp;
	verbs->read_slid = read_slid;
	verbs->read_sl = read_sl;
	verbs->read_dlid_path_bits = read_dlid_path_bits;
	verbs->read_completion_ts = read_completion_ts;
	verbs->read_cvlan = read_cvlan;
	verbs->read_flow_tag = read_flow_tag;
	verbs->read_completion_wallclock_ns = read_completion_wallclock_ns;
	return 0;
}

bool cq_ex_is_reproducible(const struct cq *cq)
{
	u64 flags = cq->extended ? cq->extended->wc_flags : 0;

	return !(flags & IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK) &&
	       (!(flags & IBV_WC_EX_WITH_COMPLETION_TIMESTAMP) ||
		cq->context->private_cqs.clock.khz);
}
