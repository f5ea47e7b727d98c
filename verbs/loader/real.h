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

struct real {
	__typeof__(ibv_open_device) *ibv_open_device;
	__typeof__(ibv_close_device) *ibv_close_device;
	__typeof__(ibv_query_gid) *ibv_query_gid;
	__typeof__(ibv_dealloc_pd) *ibv_dealloc_pd;
	__typeof__(ibv_create_comp_channel) *ibv_create_comp_channel;
	__typeof__(ibv_destroy_comp_channel) *ibv_destroy_comp_channel;
	__typeof__(ibv_get_cq_event) *ibv_get_cq_event;
	__typeof__(ibv_ack_cq_events) *ibv_ack_cq_events;
	__typeof__(ibv_create_cq) *ibv_create_cq;
	__typeof__(ibv_resize_cq) *ibv_resize_cq;
	__typeof__(ibv_destroy_cq) *ibv_destroy_cq;
	__typeof__(ibv_create_qp) *ibv_create_qp;
	__typeof__(ibv_modify_qp) *ibv_modify_qp;
	__typeof__(ibv_query_qp) *ibv_query_qp;
	__typeof__(ibv_destroy_qp) *ibv_destroy_qp;
	__typeof__(ibv_qp_to_qp_ex) *ibv_qp_to_qp_ex;
	__typeof__(ibv_create_ah) *ibv_create_ah;
};

/* Of the copy of libibverbs that @device belongs to. This is slow. */
struct real real_find(const struct ibv_device *device);

/* The definition that the program would get without this library, for the provider at @path. */
void *real_symbol(const char *path, const char *name, const char *version);

/* The path of the provider's library, or "". */
const char *real_provider_path(const struct ibv_device *device);

#endif
