/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The functions of libibverbs that this library replaces, as libibverbs has them. */
#ifndef VERBS_REAL_H
#define VERBS_REAL_H

#include <infiniband/verbs.h>

/* For a replacement. exports.map gives it the version of the original. */
#define EXPORT __attribute__((visibility("default")))

struct real {
	struct ibv_context *(*ibv_open_device)(struct ibv_device *device);
	int (*ibv_close_device)(struct ibv_context *context);
	struct ibv_cq *(*ibv_create_cq)(struct ibv_context *context, int entries, void *owner,
					struct ibv_comp_channel *channel, int vector);
	int (*ibv_resize_cq)(struct ibv_cq *cq, int entries);
	int (*ibv_destroy_cq)(struct ibv_cq *cq);
	struct ibv_qp *(*ibv_create_qp)(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
	int (*ibv_modify_qp)(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask);
	int (*ibv_query_qp)(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
			    struct ibv_qp_init_attr *init);
	int (*ibv_destroy_qp)(struct ibv_qp *qp);
};

const struct real *real(void);

#endif
