/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_REWRITE_H
#define SOFTROCE_REWRITE_H

#include <transport/responses.h>

#include "packet.h"

/* In all of these, skb->data is the IP header. */
bool softroce_request_ack(struct sk_buff *skb);
void softroce_narrow_read(struct sk_buff *skb, u32 psn, u32 rest_bytes, u32 bytes);
bool softroce_clear_checksum(struct sk_buff *skb);
bool softroce_rewrite_response(struct sk_buff *skb, const struct powercc_ruling *ruling);

#endif
