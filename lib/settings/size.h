/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Sizes as people type them: 512, 64K, 1.5MiB. A K is 1,024 bytes. */
#ifndef POWERCC_SIZE_H
#define POWERCC_SIZE_H

#include "quantity.h"

/* Returns 0, or -1 with the @problem. */
int parse_size(const char *text, u64 min, u64 max, u64 *bytes, struct message *problem);

/* Exact, in the largest unit that divides it. */
struct quantity format_size(u64 bytes);

#endif
