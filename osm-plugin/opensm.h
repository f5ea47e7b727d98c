/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* OpenSM's own structures. Every file takes them from here, so that all see one layout. */
#ifndef POWERCC_OSM_OPENSM_H
#define POWERCC_OSM_OPENSM_H

/* First: the others depend on its macros, and include it too late. */
#include <opensm/osm_config.h>

#include <opensm/osm_opensm.h>
#include <opensm/osm_version.h>

#endif
