/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Packet sequence numbers have 24 bits on the wire. Everything else counts in 64. */
#ifndef POWERCC_PSN_H
#define POWERCC_PSN_H

#include <util/types.h>

#define POWERCC_PSN_SPACE (1U << 24)
#define POWERCC_PSN_MASK (POWERCC_PSN_SPACE - 1)

/* A QP's number also has 24 bits. */
#define POWERCC_QPN_MAX 0xffffff

/* The number for a flow's first PSN, one wrap up, so that earlier PSNs have numbers too. */
static inline u64 powercc_psn_first_seq(u32 psn)
{
	return POWERCC_PSN_SPACE + (u64)psn;
}

/* The sequence number closest to @near that ends in @psn. */
static inline u64 powercc_psn_to_seq(u32 psn, u64 near)
{
	u32 ahead = (psn - (u32)near) & POWERCC_PSN_MASK;

	return near + ahead - (ahead < POWERCC_PSN_SPACE / 2 ? 0 : POWERCC_PSN_SPACE);
}

#endif
