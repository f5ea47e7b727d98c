/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A network device's counts of pause frames, from the interfaces that all drivers have in common. */
#ifndef POWERCC_TOOL_PAUSES_H
#define POWERCC_TOOL_PAUSES_H

#include <util/types.h>

struct pauses {
	bool known; /* not if the driver keeps no count, or the device is in another namespace */
	u64 received;
	u64 sent;
};

/* As "ethtool --include-statistics --show-pause" has them. */
struct pauses link_pauses(const char *netdev);

/* As "dcb -s pfc show" has them, summed over the priorities. */
struct pauses priority_pauses(const char *netdev);

#endif
