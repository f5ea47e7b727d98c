/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The shapes of fabric that the scenarios use, each with its routes. */
#ifndef POWERCC_SIM_FABRIC_TOPOLOGY_H
#define POWERCC_SIM_FABRIC_TOPOLOGY_H

#include "network.h"

/*
 * Switches in a row, joined by links of @trunk_speed hosts' links. @hosts has the number of hosts
 * on each. They are numbered along the row.
 */
void build_row(struct network *network, const unsigned int *hosts, unsigned int switches,
	       unsigned int trunk_speed);

/* Two levels, with as many links up from a leaf as down. */
void build_fat_tree(struct network *network, unsigned int hosts);

#endif
