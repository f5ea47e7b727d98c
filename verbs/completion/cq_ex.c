// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Each completion is copied out, and the program reads the copy. So the provider's lock is not held
 * while the program runs, which may post and so take the pacer's lock.
 */
#include <stdlib.h>

#include "cq_ex.h"
#include "polling.h"

static struct cq *cq_from(struct ibv_cq_ex *verbs)
{
	return cq_of(context_of(verbs->context), ibv_cq_ex_to_cq(verbs));
}

static const struct completion *current_of(struct ibv_cq_ex *verbs)
{
	return &cq_from(verbs)->extended->current;
}

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *verbs)
{
	return current_of(verbs)->wc.opcode;
}

static uint32_t read_vendor_err(struct ibv_cq_ex *verbs)
{
	return current_of(verbs)->wc.vendor_err;
}

static unsigned int read_wc_flags(struct ibv_cq_ex *verbs)
{
	return current_of(verbs)->wc.wc_flags;
}

static uint32_t read_byte_len(struct ibv_cq_ex *verbs)
{
	return current_of(verbs)->wc.byte_len;
}

static __be32 read_imm_data(struct ibv_cq_ex *verbs)
{
	return current_of(verbs)->wc.imm_data;
}

static uint32_t read_qp_num(struct ibv_cq_ex *verbs)
{
	return current_of(verbs)->wc.qp_num;
}

static uint32_t read_src_qp(struct ibv_cq_ex *verbs)
{
	return current_of(verbs)->wc.src_qp;
}

static uint32_t read_slid(struct ibv_cq_ex *verbs)
{
	return current_of(verbs)->wc.slid;
}

static uint8_t read_sl(struct ibv_cq_ex *verbs)
{
	return current_of(verbs)->wc.sl;
}

static uint8_t read_dlid_path_bits(struct ibv_cq_ex *verbs)
{
	return current_of(verbs)->wc.dlid_path_bits;
}

static uint64_t read_completion_ts(struct ibv_cq_ex *verbs)
{
	return current_of(verbs)->extras.ticks;
}

static uint16_t read_cvlan(struct ibv_cq_ex *verbs)
{
	return current_of(verbs)->extras.cvlan;
}

static uint32_t read_flow_tag(struct ibv_cq_ex *verbs)
{
	return current_of(verbs)->extras.flow_tag;
}

static uint64_t read_completion_wallclock_ns(struct ibv_cq_ex *verbs)
{
	return current_of(verbs)->extras.wallclock_ns;
}

static void read_tm_info(struct ibv_cq_ex *verbs, struct ibv_wc_tm_info *tm_info)
{
	*tm_info = current_of(verbs)->extras.tm_info;
}

/* A provider sets a reader if the program has asked for its field, and some set more. */
#define READ(reader) (provider->reader ? provider->reader(verbs) : 0)

static void read_extras(const struct ibv_cq_ex *provider, struct ibv_cq_ex *verbs,
			struct completion_extras *extras)
{
	extras->cvlan = READ(read_cvlan);
	extras->flow_tag = READ(read_flow_tag);
	extras->wallclock_ns = READ(read_completion_wallclock_ns);
	if (provider->read_tm_info)
		provider->read_tm_info(verbs, &extras->tm_info);
}

static void read_fields(const struct ibv_cq_ex *provider, struct ibv_cq_ex *verbs,
			struct ibv_wc *wc)
{
	*wc = (struct ibv_wc){ .wr_id = verbs->wr_id,
			       .status = verbs->status,
			       .qp_num = READ(read_qp_num) };
	if (wc->status) {
		wc->vendor_err = READ(read_vendor_err);
		return;
	}
	wc->opcode = READ(read_opcode);
	wc->wc_flags = READ(read_wc_flags);
	wc->byte_len = READ(read_byte_len);
	if (wc->opcode == IBV_WC_RDMA_WRITE || wc->opcode == IBV_WC_RDMA_READ)
		return;
	wc->imm_data = READ(read_imm_data);
	wc->src_qp = READ(read_src_qp);
	wc->slid = READ(read_slid);
	wc->sl = READ(read_sl);
	wc->dlid_path_bits = READ(read_dlid_path_bits);
}

static int poll_once(struct cq *cq, int most, struct ibv_wc *wcs, struct completion_extras *extras)
{
	struct ibv_cq_ex *verbs = (struct ibv_cq_ex *)cq->verbs;
	const struct ibv_cq_ex *provider = &cq->extended->provider;
	struct ibv_poll_cq_attr attr = {};
	int count = 0, err = provider->start_poll(verbs, &attr);

	if (err)
		return err == ENOENT ? 0 : -abs(err);

	do {
		read_fields(provider, verbs, &wcs[count]);
		extras[count].ticks = READ(read_completion_ts);
		if (cq->polls_extended)
			read_extras(provider, verbs, &extras[count]);
	} while (++count < most && !provider->next_poll(verbs));
	provider->end_poll(verbs);
	return count;
}

static void show_current(const struct cq *cq)
{
	struct ibv_cq_ex *verbs = (struct ibv_cq_ex *)cq->verbs;

	verbs->wr_id = cq->extended->current.wc.wr_id;
	verbs->status = cq->extended->current.wc.status;
}

/* In rxe's provider, an ibv_next_poll() that finds nothing damages the CQ. */
int cq_ex_poll(struct cq *cq, int most, struct ibv_wc *wcs, struct completion_extras *extras)
{
	int step = cq->pacer->context->device->provider->software ? 1 : most;
	int count = 0, found;

	do {
		found = poll_once(cq, step, wcs + count, extras + count);
		count += found > 0 ? found : 0;
	} while (found == step && count < most);

	/* The program may post in the middle of its poll, and read these after that. */
	if (cq->polls_extended)
		show_current(cq);
	return count ?: found;
}

void cq_ex_show(struct cq *cq, const struct completion *completion)
{
	struct cq_ex *extended = cq->extended;

	extended->current = *completion;
	extended->reading_thread = pthread_self();
	extended->is_read = true;
	show_current(cq);
}

static int next_poll(struct ibv_cq_ex *verbs)
{
	int count = poll_one(cq_from(verbs));

	if (count < 1)
		return count ? -count : ENOENT;
	return 0;
}

static int start_poll(struct ibv_cq_ex *verbs, struct ibv_poll_cq_attr *attr)
{
	struct cq_ex *extended = cq_from(verbs)->extended;
	int err;

	if (attr->comp_mask)
		return EINVAL;

	lock_take(&extended->reader);
	err = next_poll(verbs);
	if (err)
		lock_drop(&extended->reader);
	return err;
}

static void end_poll(struct ibv_cq_ex *verbs)
{
	struct cq *cq = cq_from(verbs);

	poll_end(cq);
	lock_drop(&cq->extended->reader);
}

int cq_ex_init(struct cq *cq, bool for_program, bool stamps)
{
	struct ibv_cq_ex *verbs = (struct ibv_cq_ex *)cq->verbs;

	cq->extended = calloc(1, sizeof(*cq->extended));
	if (!cq->extended)
		return ENOMEM;

	cq->extended->provider = *verbs;
	cq->extended->stamps = stamps;
	cq->polls_extended = for_program;
	if (!for_program)
		return 0;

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
