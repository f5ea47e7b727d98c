// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * mlx5dv_init_obj() lets a program read a CQ's ring, or fill a send queue's, by itself. The QPs of
 * such a CQ are left alone. A QP that is paced already completes elsewhere, and cannot be given back.
 */
#include <dlfcn.h>
#include <stdio.h>

#include <infiniband/mlx5dv.h>

#include "qp.h"
#include "real.h"

static bool take_cq(const struct ibv_cq *verbs)
{
	struct context *context = context_of(verbs->context);
	struct cq *cq = context ? cq_of(context, verbs) : NULL;
	bool taken;

	if (!cq)
		return true;

	context_lock(context);
	taken = !cq->qp_count;
	cq->direct = taken;
	context_unlock(context);
	return taken;
}

static bool is_paced(const struct ibv_qp *verbs)
{
	const struct context *context = context_of(verbs->context);

	return context && qp_of(context, verbs);
}

static int call_libmlx5(struct mlx5dv_obj *objects, uint64_t types)
{
	/* Not RTLD_NEXT, which misses a library that only a plugin of the program depends on. */
	void *library = dlopen("libmlx5.so.1", RTLD_LAZY | RTLD_NOLOAD);
	__typeof__(mlx5dv_init_obj) *next;
	int err;

	if (!library)
		return EOPNOTSUPP;
	next = dlvsym(library, "mlx5dv_init_obj", "MLX5_1.2");
	err = next ? next(objects, types) : EOPNOTSUPP;
	dlclose(library);
	return err;
}

EXPORT int mlx5dv_init_obj(struct mlx5dv_obj *objects, uint64_t types)
{
	if ((types & MLX5DV_OBJ_QP && is_paced(objects->qp.in)) ||
	    (types & MLX5DV_OBJ_CQ && !take_cq(objects->cq.in))) {
		fputs("powercc: the program wants direct access to a QP that is paced already; run it with enable=0, or without powercc\n",
		      stderr);
		return EOPNOTSUPP;
	}
	return call_libmlx5(objects, types);
}
