/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_TRANSPORT_H
#define SOFTROCE_TRANSPORT_H

#include <linux/types.h>

/**
 * struct softroce_transport - the attributes of a connection that pacing depends on
 * @timeout_ns: The retransmit timeout, as rxe rounds it, or 0 if there is none.
 * @mtu: The payload of a full packet, or 0 if it is unknown.
 * @max_rd_atomic: As the application set it, or the least that it may have set.
 * @retries: The QP's retry_cnt is not 0.
 * @rnr_retries: Its rnr_retry is not 0.
 */
struct softroce_transport {
	u64 timeout_ns;
	u16 mtu;
	u8 max_rd_atomic;
	bool retries;
	bool rnr_retries;
};

/* Whether the QP sends a lost packet again, even if nothing tells it of the loss. */
static inline bool softroce_retransmits(const struct softroce_transport *transport)
{
	return transport->timeout_ns && transport->retries;
}

#endif
