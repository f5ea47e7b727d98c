/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the parts of the differential test print. It depends on no address, number of a QP or time. */
#ifndef POWERCC_DIFFERENTIAL_TRANSCRIPT_H
#define POWERCC_DIFFERENTIAL_TRANSCRIPT_H

#include "pair.h"

/* How long to wait for something that must not come. */
#define QUIET_MS 100

/*
 * byte_len is reliable only for READs and receives, and hardware may put anything there for the
 * rest. Set this for a device that is known to be steady in it.
 */
extern bool prints_every_length;

/* For QUIET_MS, with no call of libibverbs. */
void pause_quietly(void);

void print_completion(FILE *out, const struct ibv_wc *wc);

/* These print on standard output. The first waits for @count completions. */
void print_completions(struct ibv_cq *cq, int count);
void print_whether_more_follow(struct ibv_cq *cq);
void print_buffers(void);

/* Of whole, aligned words. */
u64 hash_bytes(const u8 *bytes, size_t count);

#endif
