/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_RESPONSES_H
#define SOFTROCE_RESPONSES_H

#include "flow.h"

bool softroce_flow_receive(struct softroce_flow *flow, struct sk_buff *skb,
			   const struct powercc_roce *response);
void softroce_flow_notify(struct softroce_flow *flow);

#endif
