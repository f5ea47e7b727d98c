// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Each completion is copied out, and the program reads the copy. So the provider's lock is not held
 * while the program runs, which may post and so take the context's lock.
 */
#include <stdlib.h>

#include "cq_ex.h"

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

/* X(flag, reader, member of struct cq_ex, type) */
#define OPTIONAL_FIELDS(X)                                                 \
	X(BYTE_LEN, read_byte_len, wc.byte_len, uint32_t)                  \
	X(IMM, read_imm_data, wc.imm_data, __be32)                         \
	X(QP_NUM, read_qp_num, wc.qp_num, uint32_t)                        \
	X(SRC_QP, read_src_qp, wc.src_qp, uint32_t)                        \
	X(SLID, read_slid, wc.slid, uint32_t)                              \
	X(SL, read_sl, wc.sl, uint8_t)                                     \
	X(DLID_PATH_BITS, read_dlid_path_bits, wc.dlid_path_bits, uint8_t) \
	X(COMPLETION_TIMESTAMP, read_completion_ts, ticks, uint64_t)       \
	X(CVLAN, read_cvlan, cvlan, uint16_t)                              \
	X(FLOW_TAG, read_flow_tag, flow_tag, uint32_t)                     \
	X(COMPLETION_TIMESTAMP_WALLCLOCK, read_completion_wallclock_ns, wallclock_ns, uint64_t)

#define FIELDS(X)                                       \
	X(, read_opcode, wc.opcode, enum ibv_wc_opcode) \
	X(, read_vendor_err, wc.vendor_err, uint32_t)   \
	X(, read_wc_flags, wc.wc_flags, unsigned int)   \
	OPTIONAL_FIELDS(X)

#define DEFINE_READER(flag, reader, member, type)   \
	static type reader(struct ibv_cq_ex *verbs) \
	{                                           \
		return state_of(verbs)->member;     \
	}

FIELDS(DEFINE_READER)

static void read_tm_info(struct ibv_cq_ex *verbs, struct ibv_wc_tm_info *tm_info)
{
	*tm_info = state_of(verbs)->tm_info;
}

#define FLAG_OF(flag, reader, member, type) IBV_WC_EX_WITH_##flag |
#define KNOWN_FLAGS (OPTIONAL_FIELDS(FLAG_OF) IBV_WC_EX_WITH_TM_INFO)

/* A provider sets a reader if the program has asked for its field, and some set more. */
#define COPY(flag, reader, member, type) \
	state->member = provider->reader ? provider->reader(verbs) : 0;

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
	FIELDS(COPY)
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

#define REPLACE(flag, reader, member, type) verbs->reader = reader;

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
	FIELDS(REPLACE)
	return 0;
}

bool cq_ex_is_reproducible(const struct cq *cq)
{
	u64 flags = cq->extended ? cq->extended->wc_flags : 0;

	return !(flags & IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK) &&
	       (!(flags & IBV_WC_EX_WITH_COMPLETION_TIMESTAMP) ||
		cq->context->private_cqs.clock.khz);
}
