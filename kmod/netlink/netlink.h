/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_NETLINK_H
#define POWERCC_NETLINK_H

int powercc_netlink_init(void);
void powercc_netlink_exit(void);

#endif
