/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The functions of libibverbs, as libibverbs has them. This library does not link it: the loader
 * would then take the system's copy in place of one that the program brings along.
 */
#ifndef VERBS_REAL_H
#define VERBS_REAL_H

#include <infiniband/verbs.h>

/* For a replacement. exports.map gives it the version of the original. */
#define EXPORT __attribute__((visibility("default")))

/* X(name, version) */
#define REAL_FUNCTIONS(X)                  \
	X(ibv_open_device, "1.1")          \
	X(ibv_close_device, "1.1")         \
	X(ibv_query_gid, "1.1")            \
	X(ibv_dealloc_pd, "1.1")           \
	X(ibv_create_comp_channel, "1.0")  \
	X(ibv_destroy_comp_channel, "1.0") \
	X(ibv_get_cq_event, "1.1")         \
	X(ibv_ack_cq_events, "1.1")        \
	X(ibv_create_cq, "1.1")            \
	X(ibv_resize_cq, "1.1")            \
	X(ibv_destroy_cq, "1.1")           \
	X(ibv_create_qp, "1.1")            \
	X(ibv_modify_qp, "1.1")            \
	X(ibv_query_qp, "1.1")             \
	X(ibv_destroy_qp, "1.1")           \
	X(ibv_qp_to_qp_ex, "1.6")

#define REAL_MEMBER(name, version) __typeof__(name) *(name);

struct real {
	REAL_FUNCTIONS(REAL_MEMBER)
};

/* Of the copy of libibverbs that @device belongs to. This is slow. */
struct real real_find(const struct ibv_device *device);

/* The definition that the program would get without this library, for the provider at @path. */
void *real_symbol(const char *path, const char *name, const char *version);

/* The path of the provider's library, or "". */
const char *real_provider_path(const struct ibv_device *device);

#endif
