// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands for QPs, of which the model has only RC. */
#include "../settings.h"
#include "commands.h"

#define ACCESS_AND_PORT (IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS)
#define RETRIES (IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY)
#define WHILE_SENDING \
	(IBV_QP_ALT_PATH | IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER | IBV_QP_PATH_MIG_STATE)
#define PSN_MASK 0xffffff

/* As in the kernel's ib_modify_qp_is_ok(), but for the ways to RESET and to ERR. */
static const struct transition {
	enum ibv_qp_state from, to;
	u32 required, optional;
} transitions[] = {
	{ IBV_QPS_RESET, IBV_QPS_INIT, ACCESS_AND_PORT, 0 },
	{ IBV_QPS_INIT, IBV_QPS_INIT, 0, ACCESS_AND_PORT },
	{ IBV_QPS_INIT, IBV_QPS_RTR,
	  IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		  IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
	  IBV_QP_ALT_PATH | IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX },
	{ IBV_QPS_RTR, IBV_QPS_RTS, RETRIES | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC,
	  IBV_QP_CUR_STATE | WHILE_SENDING },
	{ IBV_QPS_RTS, IBV_QPS_RTS, 0, IBV_QP_CUR_STATE | WHILE_SENDING },
	{ IBV_QPS_RTS, IBV_QPS_SQD, 0, IBV_QP_EN_SQD_ASYNC_NOTIFY },
	{ IBV_QPS_SQD, IBV_QPS_RTS, 0, IBV_QP_CUR_STATE | WHILE_SENDING },
	{ IBV_QPS_SQD, IBV_QPS_SQD, 0,
	  IBV_QP_PKEY_INDEX | IBV_QP_PORT | RETRIES | WHILE_SENDING | IBV_QP_AV |
		  IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_MAX_DEST_RD_ATOMIC },
};

static bool transition_is_valid(enum ibv_qp_state from, enum ibv_qp_state to, u32 mask)
{
	mask &= ~IBV_QP_STATE;
	if (to == IBV_QPS_RESET || (to == IBV_QPS_ERR && from != IBV_QPS_RESET))
		return !mask;
	if (to == IBV_QPS_SQD && !options.provider->has_sqd)
		return false;
	for (const struct transition *way = transitions;
	     way < transitions + ARRAY_SIZE(transitions); way++) {
		if (way->from == from && way->to == to)
			return (mask & ~way->optional) == way->required;
	}
	return false;
}

static bool values_are_valid(const struct ib_uverbs_modify_qp *attr,
			     const struct ib_uverbs_query_device_resp *limits)
{
	u32 mask = attr->attr_mask;

	/* RoCE needs a GRH. */
	if (mask & IBV_QP_AV && (!attr->dest.is_global || attr->dest.port_num != 1 ||
				 attr->dest.sgid_index >= GID_TABLE_LENGTH))
		return false;
	if (mask & IBV_QP_PATH_MTU &&
	    (attr->path_mtu < IBV_MTU_256 || attr->path_mtu > IBV_MTU_4096))
		return false;
	return !(mask & IBV_QP_PORT && attr->port_num != 1) &&
	       !(mask & IBV_QP_PKEY_INDEX && attr->pkey_index) &&
	       !(mask & IBV_QP_MAX_QP_RD_ATOMIC &&
		 attr->max_rd_atomic > limits->max_qp_init_rd_atom) &&
	       !(mask & IBV_QP_MAX_DEST_RD_ATOMIC &&
		 attr->max_dest_rd_atomic > limits->max_qp_rd_atom);
}

int create_qp(struct command *command)
{
	const struct ib_uverbs_ex_create_qp *in = command->in;
	struct ib_uverbs_ex_create_qp_resp *out = command->out;
	struct context *context = command->context;
	struct nic_pd *pd = object_find(context, OBJECT_PD, in->pd_handle);
	struct nic_cq *send_cq = object_find(context, OBJECT_CQ, in->send_cq_handle);
	struct nic_cq *recv_cq = object_find(context, OBJECT_CQ, in->recv_cq_handle);
	struct nic_srq *srq = in->is_srq ? object_find(context, OBJECT_SRQ, in->srq_handle) : NULL;
	struct ib_uverbs_query_device_resp limits;
	struct ibv_qp_cap *cap;
	struct qp *qp;
	int error;

	if (in->qp_type != IBV_QPT_RC || in->comp_mask || in->create_flags)
		return -EOPNOTSUPP;
	device_limits(context, &limits);
	if (!pd || !send_cq || !recv_cq || (in->is_srq && !srq) ||
	    in->max_send_wr > limits.max_qp_wr || in->max_inline_data > NIC_MAX_INLINE ||
	    in->max_send_sge > NIC_MAX_SGE || (!srq && in->max_recv_sge > NIC_MAX_SGE))
		return -EINVAL;
	qp = object_new(context, OBJECT_QP, sizeof(*qp));
	if (!qp)
		return -ENOMEM;
	LIST_INSERT_HEAD(&context->base.qps, &qp->base, link);
	qp->pd = pd;
	qp->base.send_cq = send_cq;
	qp->base.recv_cq = recv_cq;
	qp->base.srq = srq;
	object_get(pd);
	object_get(send_cq);
	object_get(recv_cq);
	object_get(srq);
	qp->base.sq_sig_all = in->sq_sig_all;
	cap = &qp->base.cap;
	*cap = (struct ibv_qp_cap){ in->max_send_wr, in->max_recv_wr, in->max_send_sge,
				    in->max_recv_sge, in->max_inline_data };
	connection_init(qp, (int)context->base.device);

	error = event_source_attach(&qp->async, context->async_fd, in->user_handle);
	error = error ?: DRIVER(create_qp, &qp->base, &command->udata);
	if (error) {
		object_free(qp);
		return error;
	}
	out->base = (struct ib_uverbs_create_qp_resp){
		.qp_handle = qp->base.object.handle,
		.qpn = qp->base.object.handle,
		.max_send_wr = cap->max_send_wr,
		.max_recv_wr = cap->max_recv_wr,
		.max_send_sge = cap->max_send_sge,
		.max_recv_sge = cap->max_recv_sge,
		.max_inline_data = cap->max_inline_data,
	};
	out->response_length = command->out_length;
	return 0;
}

/* The attributes that a QP keeps, each with its bit. */
#define KEPT_ATTRIBUTES(X)                                        \
	do {                                                      \
		X(IBV_QP_ACCESS_FLAGS, qp_access_flags);          \
		X(IBV_QP_PORT, port_num);                         \
		X(IBV_QP_AV, dest);                               \
		X(IBV_QP_PATH_MTU, path_mtu);                     \
		X(IBV_QP_TIMEOUT, timeout);                       \
		X(IBV_QP_RETRY_CNT, retry_cnt);                   \
		X(IBV_QP_RNR_RETRY, rnr_retry);                   \
		X(IBV_QP_RQ_PSN, rq_psn);                         \
		X(IBV_QP_SQ_PSN, sq_psn);                         \
		X(IBV_QP_MAX_QP_RD_ATOMIC, max_rd_atomic);        \
		X(IBV_QP_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic); \
		X(IBV_QP_MIN_RNR_TIMER, min_rnr_timer);           \
		X(IBV_QP_DEST_QPN, dest_qp_num);                  \
	} while (0)

static void keep_attributes(struct ib_uverbs_modify_qp *kept,
			    const struct ib_uverbs_modify_qp *attr)
{
#define KEEP(bit, name) (kept->name = attr->attr_mask & (bit) ? attr->name : kept->name)
	KEPT_ATTRIBUTES(KEEP);
	kept->rq_psn &= PSN_MASK;
	kept->sq_psn &= PSN_MASK;
	kept->en_sqd_async_notify =
		attr->attr_mask & IBV_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify;
}

int modify_qp(struct command *command)
{
	struct ib_uverbs_modify_qp attr = *(const struct ib_uverbs_modify_qp *)command->in;
	struct qp *qp = object_find(command->context, OBJECT_QP, attr.qp_handle);
	struct ib_uverbs_ex_modify_qp_resp *out = command->out;
	struct ib_uverbs_query_device_resp limits;
	enum ibv_qp_state from;
	int error;

	if (!qp)
		return -EINVAL;
	from = qp->base.state;
	if (!(attr.attr_mask & IBV_QP_STATE))
		attr.qp_state = from;
	device_limits(command->context, &limits);
	if (!transition_is_valid(from, attr.qp_state, attr.attr_mask) ||
	    !values_are_valid(&attr, &limits))
		return -EINVAL;
	error = DRIVER(modify_qp, &qp->base, &attr, &command->udata);
	if (error)
		return error;

	keep_attributes(&qp->attr, &attr);
	if (attr.attr_mask & IBV_QP_AV)
		qp->connection.peer_device = device_with_gid(attr.dest.dgid);
	connection_set_state(qp, attr.qp_state);
	out->response_length = command->out_length;
	return 0;
}

int query_qp(struct command *command)
{
	const struct ib_uverbs_query_qp *in = command->in;
	struct qp *qp = object_find(command->context, OBJECT_QP, in->qp_handle);
	struct ib_uverbs_query_qp_resp *out = command->out;

	if (!qp)
		return -EINVAL;
#define REPORT(bit, name) (out->name = qp->attr.name)
	KEPT_ATTRIBUTES(REPORT);
	if (options.provider->hides_path)
		out->dest = (struct ib_uverbs_qp_dest){};
	out->max_send_wr = qp->base.cap.max_send_wr;
	out->max_recv_wr = qp->base.cap.max_recv_wr;
	out->max_send_sge = qp->base.cap.max_send_sge;
	out->max_recv_sge = qp->base.cap.max_recv_sge;
	out->max_inline_data = qp->base.cap.max_inline_data;
	out->qp_state = qp->base.state;
	out->cur_qp_state = qp->base.state;
	out->sq_draining = qp->connection.requester.draining;
	out->sq_sig_all = qp->base.sq_sig_all;
	return 0;
}

int destroy_qp(struct command *command)
{
	const struct ib_uverbs_destroy_qp *in = command->in;
	struct qp *qp = object_find(command->context, OBJECT_QP, in->qp_handle);
	struct ib_uverbs_destroy_qp_resp *out = command->out;

	if (qp) {
		out->events_reported = qp->async.reported;
		if (options.provider->destroy_qp)
			options.provider->destroy_qp(&qp->base);
	}
	return destroy_unused(qp);
}
