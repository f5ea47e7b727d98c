/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The module's law, which is C, for one QP of a NIC that hands it every ACK. */
#ifndef POWERCC_SIM_LAW_H
#define POWERCC_SIM_LAW_H

#include <powercc/ack.h>

#include "options.h"

struct law;

/* Exits on failure. The caller frees the result. */
struct law *law_new(const struct options *options, enum control_id profile, u64 longest_rtt_ns);

void law_ack(struct law *law, const struct powercc_ack *ack);
void law_loss(struct law *law, u64 seq, u64 now_ns);

u64 law_rate_bps(const struct law *law);
u64 law_pause_ns(const struct law *law, u64 inflight_bytes, u64 bytes);
u64 law_window_bytes(const struct law *law);

#endif
