/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The module's RTT histograms of flows and devices. */
#ifndef POWERCC_TOOL_RTTS_H
#define POWERCC_TOOL_RTTS_H

#include <process/rtts.h>

#include "netlink.h"

/* From each of the message's attributes of @type. */
void rtts_from_message(struct rtts *rtts, const struct nlmsghdr *message, u16 type);

/* Leaves what a device has measured since @earlier. */
void rtts_subtract(struct rtts *rtts, const struct rtts *earlier);

#endif
