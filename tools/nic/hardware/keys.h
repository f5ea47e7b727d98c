/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The NIC's access to memory, by keys. An ideal peer may do anything, and has only zeros. */
#ifndef POWERCC_NIC_KEYS_H
#define POWERCC_NIC_KEYS_H

#include "../kernel/objects.h"

/* A key is a handle and a tag, which binding a window changes. */
#define KEY_TAG_BITS 8

enum direction {
	FROM_MEMORY,
	TO_MEMORY
};

/*
 * Copies @length bytes, or only checks them if @data is NULL. @access is what the key must allow.
 * Returns false for a protection error.
 */
bool key_copy(const struct qp *qp, u32 key, u64 address, unsigned int access, void *data,
	      u32 length, enum direction direction);
/* The same for the part of a list that starts at @offset. */
bool sge_copy(const struct qp *qp, const struct ibv_sge *sge, u32 count, u64 offset, void *data,
	      u32 length, enum direction direction);
u64 sge_length(const struct ibv_sge *sge, u32 count);

bool window_bind(const struct qp *qp, const struct nic_send *send);
bool window_invalidate(const struct qp *qp, u32 rkey);

#endif
