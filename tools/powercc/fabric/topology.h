/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The fabric as a graph small enough to draw. Documentation/fabric.rst lists the JSON's fields. */
#ifndef POWERCC_FABRIC_TOPOLOGY_H
#define POWERCC_FABRIC_TOPOLOGY_H

#include <util/json.h>

/* Has "nodes" and "links". Unless @unfolded, the hosts of a switch that are alike share a node. */
json_t *topology_make(const json_t *status, bool unfolded);

#endif
