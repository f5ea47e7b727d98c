/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Node descriptions, as vendors and sites write them. */
#ifndef POWERCC_IBCC_DESCRIPTION_H
#define POWERCC_IBCC_DESCRIPTION_H

#include <iba/ib_types.h>

#include <util/types.h>

struct description {
	char text[IB_NODE_DESCRIPTION_SIZE + 1];
};

/* Without spaces at its ends, and with one between its words. */
struct description description_trimmed(const char *description);

/* Whether nobody has named the node, so that the description tells only what kind it is. */
bool description_is_factory(const char *description);

/* Whether it is the factory's for a SHARP aggregation node, the CA inside a switch. */
bool description_is_sharp(const char *description);

/* "gpu01" of a CA's "gpu01 mlx5_0", "core" of a switch's "MF0;core:MQM8700/U1", or empty. */
struct description description_host_name(const char *description, bool of_switch);

#endif
