/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Shell patterns that may also have the ranges of Slurm's host lists, as in gpu[05-08,12]. */
#ifndef POWERCC_IBCC_HOSTLIST_H
#define POWERCC_IBCC_HOSTLIST_H

#include <util/types.h>

/* The length of the first name in @list: up to a comma outside brackets, or a line's end. */
size_t hostlist_item_length(const char *list);

/* Whether the @length bytes at @pattern match all of @name, in any letter case. */
bool hostlist_item_matches(const char *pattern, size_t length, const char *name);

#endif
