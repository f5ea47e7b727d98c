/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* InfiniBand's link rates, by the nominal figures that ibstat prints. */
#ifndef POWERCC_IBCC_RATES_H
#define POWERCC_IBCC_RATES_H

#include <iba/ib_types.h>

#include <util/types.h>

#define A_LINK_SPEED "a link's speed, such as 100G or EDR"

/* XDR on eight lanes. */
#define FASTEST_LINK_BPS 1600000000000ULL

/* From an IB_PATH_RECORD_RATE_* code. An unknown code counts as the slowest rate. */
u64 rate_from_code(u8 code);

struct link_end {
	const ib_port_info_t *port;
	const ib_port_info_t *capable; /* has the capability masks: on a switch, it is port 0 */
};

/* If both ends hide the link's speed, it takes the best that they share and sets @assumed. */
u64 rate_of_link(struct link_end near, struct link_end far, bool *assumed);

/* Reads "100G" or, for a 4x link, "EDR". Returns 0 if no link has such a rate. */
u64 rate_from_text(const char *text);

#endif
