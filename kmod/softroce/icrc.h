/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_ICRC_H
#define SOFTROCE_ICRC_H

#include "packet.h"

/* For a packet that has been parsed or built here. skb->data is the IP header. */
bool softroce_icrc_is_right(struct sk_buff *skb);
void softroce_set_icrc(struct sk_buff *skb);

#endif
