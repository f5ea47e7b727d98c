/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_HOOKS_H
#define SOFTROCE_HOOKS_H

#include <linux/skbuff.h>

int softroce_hooks_register(void);
void softroce_hooks_unregister(void);
bool softroce_transmit(struct sk_buff *skb, bool ect);

#endif
