/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The functions of libibverbs that this library replaces, as libibverbs has them. */
#ifndef VERBS_REAL_H
#define VERBS_REAL_H

#include <infiniband/verbs.h>

/* For a replacement. exports.map gives it the version of the original. */
#define EXPORT __attribute__((visibility("default")))

#define REAL_FUNCTIONS(X)   \
	X(ibv_open_device)  \
	X(ibv_close_device) \
	X(ibv_create_cq)    \
	X(ibv_resize_cq)    \
	X(ibv_destroy_cq)   \
	X(ibv_create_qp)    \
	X(ibv_modify_qp)    \
	X(ibv_query_qp)     \
	X(ibv_destroy_qp)

#define REAL_MEMBER(name) __typeof__(name) *(name);

struct real {
	REAL_FUNCTIONS(REAL_MEMBER)
};

const struct real *real(void);

#endif
