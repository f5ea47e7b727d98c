/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The plugin's thread: it decides whether to work, with which config, and says what it found. */
#ifndef POWERCC_OSM_MANAGER_H
#define POWERCC_OSM_MANAGER_H

struct manager;
struct osm_opensm;

/* Returns NULL, having logged why, if there can be no thread. */
struct manager *manager_start(struct osm_opensm *osm);

/* Copies the subnet for the thread. Called by OpenSM's sweeper, without OpenSM's lock. */
void manager_subnet_up(struct manager *manager);

/* OpenSM may have found another master. Called like the one above. */
void manager_state_changed(struct manager *manager);

/* Waits for the MADs in flight, and frees everything. */
void manager_stop(struct manager *manager);

#endif
