/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_BUILD_H
#define SOFTROCE_BUILD_H

#include "packet.h"

bool softroce_send_cnp(struct net *net, int ifindex, const struct softroce_packet *marked,
		       u32 remote_qpn);
struct sk_buff *softroce_build_keepalive(const struct powercc_path *path, u32 qpn, u32 psn);

#endif
