/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A snapshot as JSON: for each attribute's name, its blocks in hex, without trailing zeros. */
#ifndef POWERCC_IBCC_SNAPSHOT_JSON_H
#define POWERCC_IBCC_SNAPSHOT_JSON_H

#include <jansson.h>

#include "snapshot.h"

/* Stands for a key that the config does not name. */
#define KEY_NUMBER_UNKNOWN 0xff

/*
 * With a @config, a key is replaced by its number in that: 1 for key, and 2 on for other_keys.
 * Without one, the result holds the key itself. Returns NULL if memory is short.
 */
json_t *snapshot_to_json(const struct snapshot *snapshot, const struct config *config);

/* Fills an empty @snapshot. Returns 0, or an error and leaves it empty. */
int snapshot_from_json(struct snapshot *snapshot, const json_t *json);

/* The key that has this number in @config, or 0. */
u64 key_of_number(const struct config *config, u64 number);

#endif
