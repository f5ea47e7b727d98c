/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* InfiniBand's link rates, by the nominal figures that ibstat prints. */
#ifndef POWERCC_IBCC_RATES_H
#define POWERCC_IBCC_RATES_H

#include <util/types.h>

#define A_LINK_SPEED "a link's speed, such as 100G or EDR"

/* From an IB_PATH_RECORD_RATE_* code. An unknown code counts as the slowest rate. */
u64 rate_from_code(u8 code);

/* Reads "100G" or, for a 4x link, "EDR". Returns 0 if no link has such a rate. */
u64 rate_from_text(const char *text);

#endif
