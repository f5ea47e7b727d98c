/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The parts of the differential test. Each needs the hosts open, does something that a program may
 * do, and prints what it sees. That must be the same with the library as without.
 */
#ifndef POWERCC_DIFFERENTIAL_PARTS_H
#define POWERCC_DIFFERENTIAL_PARTS_H

#include "transcript.h"

/* The library cuts a new connection's WRITE of this size, and holds what follows it. */
#define LONG_BYTES (96U << 10)

void write_long(struct ibv_qp *qp, u64 id, unsigned int flags);

/* Both are for the sender's CQ. The second returns whether one came; -1 waits for ever. */
void arm_empty_cq(bool solicited_only);
bool take_event(int wait_ms);

/* @count on each of four QPs; through ibv_wr_*() if @extended and the provider has that. */
void random_requests(u64 seed, u32 count, bool extended);

void error_in_the_middle(void);
void flush_of_waiting_requests(void);
void completion_events(void);

#endif
