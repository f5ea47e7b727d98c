// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* libmlx5's direct verbs. Through them a program makes objects past libibverbs, or takes them over. */
#include <infiniband/mlx5dv.h>

#include "qp.h"

/* MLX5DV_QP_CREATE_OOO_DP, which older headers lack: the NIC may place data out of order. */
#define CREATE_OUT_OF_ORDER (1U << 7)

/* Those with which a QP is plain RC. */
#define PLAIN_FLAGS (MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE | CREATE_OUT_OF_ORDER)

/* NULL, with errno set, if the device is not one of libmlx5's and the program lacks that library. */
#define MLX5(device, name, version) ((__typeof__(name) *)look_up(device, #name, "MLX5_" version))

static void *look_up(const struct ibv_device *device, const char *name, const char *version)
{
	void *symbol =
		real_symbol(device ? real_provider_path(device) : "libmlx5.so.1", name, version);

	if (!symbol)
		errno = EOPNOTSUPP;
	return symbol;
}

EXPORT struct ibv_context *mlx5dv_open_device(struct ibv_device *device,
					      struct mlx5dv_context_attr *attr)
{
	__typeof__(mlx5dv_open_device) *open_device = MLX5(device, mlx5dv_open_device, "1.7");
	struct ibv_context *verbs = open_device ? open_device(device, attr) : NULL;

	if (verbs)
		context_adopt(verbs);
	return verbs;
}

/* Its QPs are not paced, but its channel may be one of the library's. */
EXPORT struct ibv_cq_ex *mlx5dv_create_cq(struct ibv_context *verbs,
					  struct ibv_cq_init_attr_ex *attr,
					  struct mlx5dv_cq_init_attr *direct)
{
	__typeof__(mlx5dv_create_cq) *create = MLX5(verbs->device, mlx5dv_create_cq, "1.1");
	struct context *context = context_of(verbs);
	struct channel *channel = channel_of(context, attr->channel);
	struct ibv_cq_init_attr_ex copy;

	if (!create || !channel)
		return create ? create(verbs, attr, direct) : NULL;

	copy = cq_copy_attributes(attr);
	copy.channel = channel_for_provider(channel);
	return (struct ibv_cq_ex *)cq_adopt(context, ibv_cq_ex_to_cq(create(verbs, &copy, direct)),
					    channel, PROCESS_REASON_direct_verbs);
}

struct direct_maker {
	struct qp_maker maker;
	__typeof__(mlx5dv_create_qp) *create;
	struct mlx5dv_qp_init_attr *direct;
};

static struct ibv_qp *make_direct(struct context *context, struct ibv_qp_init_attr_ex *attr,
				  const struct qp_maker *maker)
{
	const struct direct_maker *direct = (const struct direct_maker *)maker;

	return direct->create(context->verbs, attr, direct->direct);
}

static bool is_plain(const struct mlx5dv_qp_init_attr *direct)
{
	u64 mask = direct ? direct->comp_mask : 0;

	if (mask & MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS &&
	    !(direct->create_flags & ~PLAIN_FLAGS))
		mask &= ~MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS;
	if (mask & MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS && !direct->send_ops_flags)
		mask &= ~MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS;
	return !mask;
}

EXPORT struct ibv_qp *mlx5dv_create_qp(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *attr,
				       struct mlx5dv_qp_init_attr *direct)
{
	struct context *context = context_adopt(verbs);
	const struct direct_maker maker = {
		{ make_direct, is_plain(direct) ? PACED : PROCESS_REASON_direct_verbs },
		MLX5(verbs->device, mlx5dv_create_qp, "1.3"),
		direct,
	};

	if (!maker.create)
		return NULL;
	return context ? qp_create(context, attr, &maker.maker) : maker.create(verbs, attr, direct);
}

static void release_qp(const struct ibv_qp *verbs)
{
	struct qp *qp = qp_of(context_of(verbs->context), verbs);

	if (qp)
		qp_release(qp);
}

static void release_cq(const struct ibv_cq *verbs)
{
	const struct context *context = context_of(verbs->context);
	struct cq *cq = cq_of(context, verbs);
	struct qp *qp;
	bool has_qps;

	if (!cq)
		return;

	pacer_lock(cq->pacer);
	cq->verdict = PROCESS_REASON_direct_verbs;
	has_qps = cq->qp_count;
	pacer_unlock(cq->pacer);
	for (u32 key = 0; has_qps && (qp = qp_next(context, &key));) {
		if (qp->cq == cq)
			qp_release(qp);
	}
}

static const struct ibv_device *device_of(const struct mlx5dv_obj *objects, u64 types)
{
	if (types & MLX5DV_OBJ_QP)
		return objects->qp.in->context->device;
	if (types & MLX5DV_OBJ_CQ)
		return objects->cq.in->context->device;
	return types & MLX5DV_OBJ_PD ? objects->pd.in->context->device : NULL;
}

/* The program may now fill the send queue, or read the CQ's ring, by itself. */
EXPORT int mlx5dv_init_obj(struct mlx5dv_obj *objects, uint64_t types)
{
	__typeof__(mlx5dv_init_obj) *init = MLX5(device_of(objects, types), mlx5dv_init_obj, "1.2");

	if (types & (MLX5DV_OBJ_QP | MLX5DV_OBJ_CQ)) {
		pthread_mutex_lock(&registry_lock);
		if (types & MLX5DV_OBJ_QP)
			release_qp(objects->qp.in);
		if (types & MLX5DV_OBJ_CQ)
			release_cq(objects->cq.in);
		pthread_mutex_unlock(&registry_lock);
	}
	return init ? init(objects, types) : EOPNOTSUPP;
}

/* The library would not see the QP's state, and the provider sets its own ibv_wr_complete() again. */
EXPORT int mlx5dv_devx_qp_modify(struct ibv_qp *verbs, const void *in, size_t in_bytes, void *out,
				 size_t out_bytes)
{
	__typeof__(mlx5dv_devx_qp_modify) *modify =
		MLX5(verbs->context->device, mlx5dv_devx_qp_modify, "1.8");

	pthread_mutex_lock(&registry_lock);
	release_qp(verbs);
	pthread_mutex_unlock(&registry_lock);
	return modify ? modify(verbs, in, in_bytes, out, out_bytes) : EOPNOTSUPP;
}
