// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "bell.h"
#include "context.h"
#include "real.h"

/* A program that takes more events without polling gets the rest slowly. */
#define DEPTH_MAX 1024

static int fail_qp(struct ibv_qp *qp)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };

	return real()->ibv_modify_qp(qp, &attr, IBV_QP_STATE);
}

/* A QP cannot go from RESET to ERR. */
static int create_qp(struct bell *bell, struct ibv_cq *cq)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	struct ibv_qp_init_attr init = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = bell->depth,
			 .max_recv_wr = bell->depth,
			 .max_send_sge = 1,
			 .max_recv_sge = 1 },
		.qp_type = IBV_QPT_RC,
	};

	bell->qp = real()->ibv_create_qp(bell->pd, &init);
	if (!bell->qp)
		return errno;
	return real()->ibv_modify_qp(bell->qp, &attr,
				     IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
					     IBV_QP_ACCESS_FLAGS);
}

int bell_open(struct bell *bell, struct context *context, struct ibv_cq *cq)
{
	int err;

	if (bell->pd)
		return 0;

	bell->depth = powercc_clamp(cq->cqe, 1, DEPTH_MAX);
	bell->pd = ibv_alloc_pd(context->verbs);
	if (!bell->pd)
		return errno;
	err = create_qp(bell, cq) ?: fail_qp(bell->qp);
	if (err)
		bell_close(bell);
	return err;
}

void bell_close(struct bell *bell)
{
	if (bell->qp)
		real()->ibv_destroy_qp(bell->qp);
	if (bell->pd)
		ibv_dealloc_pd(bell->pd);
	bell->qp = NULL;
	bell->pd = NULL;
}

/* siw takes none without an SGE. */
static int post_receive(struct bell *bell)
{
	struct ibv_sge sge = {};
	struct ibv_recv_wr *bad, wr = { .wr_id = (uintptr_t)bell, .sg_list = &sge, .num_sge = 1 };

	return ibv_post_recv(bell->qp, &wr, &bad);
}

/* mlx5 takes no send on a QP that has never been ready to send, and rxe flushes no late receive. */
static int flush_at_once(struct bell *bell, struct context *context)
{
	struct ibv_send_wr *bad, wr = {
		.wr_id = (uintptr_t)bell,
		.opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_SIGNALED,
	};

	if (context->device->iwarp || !bell->qp)
		return EOPNOTSUPP;
	return context->device->software ? context->provider.post_send(bell->qp, &wr, &bad) :
					   post_receive(bell);
}

/* This is slow, but every device flushes a receive as its QP enters the error state. */
static int flush_new_qp(struct bell *bell, struct ibv_cq *cq)
{
	if (bell->qp)
		real()->ibv_destroy_qp(bell->qp);
	return create_qp(bell, cq) ?: post_receive(bell) ?: fail_qp(bell->qp);
}

void bell_ring(struct bell *bell, struct context *context, struct ibv_cq *cq)
{
	if (!flush_at_once(bell, context) || !flush_new_qp(bell, cq))
		bell->rung = true;
}

int bell_hide(struct bell *bell, struct ibv_wc *wcs, int count)
{
	int kept = 0;

	for (int i = 0; i < count; i++) {
		if (wcs[i].status && wcs[i].wr_id == (uintptr_t)bell)
			bell->rung = false;
		else
			wcs[kept++] = wcs[i];
	}
	return kept;
}
