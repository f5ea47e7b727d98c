/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A snapshot as JSON: for each attribute's name, its blocks in hex, without trailing zeros. */
#ifndef POWERCC_IBCC_SNAPSHOT_JSON_H
#define POWERCC_IBCC_SNAPSHOT_JSON_H

#include <jansson.h>

#include "snapshot.h"

/* @key stands in place of the snapshot's key. Returns NULL if memory is short. */
json_t *snapshot_to_json(const struct snapshot *snapshot, u64 key);

/* Fills an empty @snapshot. Returns 0, or an error and leaves it empty. */
int snapshot_from_json(struct snapshot *snapshot, const json_t *json);

#endif
