/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The bytes that messages carry, which depend on the run, the QP, the message and the offset. */
#ifndef POWERCC_PERF_PATTERN_H
#define POWERCC_PERF_PATTERN_H

#include <util/text.h>

u64 pattern_key(u64 token, u32 stream, u64 message);
void pattern_fill(u8 *bytes, size_t length, u64 key);

/* Returns 0, or -1 with the first wrong byte as the @problem. */
int pattern_check(const u8 *bytes, size_t length, u64 key, struct message *problem);

#endif
