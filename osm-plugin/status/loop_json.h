/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the status says of the control loop. */
#ifndef POWERCC_OSM_LOOP_JSON_H
#define POWERCC_OSM_LOOP_JSON_H

#include <jansson.h>

#include "../reconcile/port.h"

/* The links of a switch that are tightened or have been, or NULL if it has no loop. */
json_t *loop_json(const struct port *port, u64 now);

#endif
