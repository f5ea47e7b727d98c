/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The switch ports that the plugin's control loop has tightened. */
#ifndef POWERCC_FABRIC_TIGHTENED_H
#define POWERCC_FABRIC_TIGHTENED_H

#include <util/json.h>

/* Of the switches among @chosen, with the names of both ends from the status's @ports. */
json_t *tightened_links(const json_t *chosen, const json_t *ports);

/* Prints nothing if there are no @links. */
void print_tightened(const json_t *links);

/* The loop's entry for a switch's @link, borrowed, or NULL unless it is tightened now. */
json_t *tightened_entry(const json_t *port, const json_t *link);

#endif
