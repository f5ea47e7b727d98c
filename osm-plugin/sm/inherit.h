/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_OSM_INHERIT_H
#define POWERCC_OSM_INHERIT_H

#include "../opensm.h"
#include <ibcc/settings.h>

/* Fills an empty @layer with what the site has set of OpenSM's cc_* options. */
int inherit_options(struct settings *layer, const osm_subn_opt_t *options);

#endif
