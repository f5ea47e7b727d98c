/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_REQUESTS_H
#define SOFTROCE_REQUESTS_H

#include "flow.h"

enum softroce_verdict softroce_flow_send(struct softroce_flow *flow, struct sk_buff *skb,
					 const struct powercc_roce *request);

#endif
