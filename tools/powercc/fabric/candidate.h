/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The config that "diff" and "apply" look at. */
#ifndef POWERCC_FABRIC_CANDIDATE_H
#define POWERCC_FABRIC_CANDIDATE_H

#include "inventory.h"

#define ONLY_OPTION                                  \
	{                                            \
		"only", required_argument, NULL, 'o' \
	}
#define ONLY_HELP                                                                                  \
	"  --only PATTERN\n"                                                                       \
	"                change only these ports: a GUID, 'gpu[05-08]', 'rack1-*', or leaf=NAME\n" \
	"                for a switch with its hosts; it may be repeated\n"

/* Adds the value of an --only to the array @patterns. */
void add_pattern(json_t *patterns, const char *pattern);

/*
 * Loads @path, or with NULL the empty config, and stages it on what @patterns match. Ports outside a
 * stage keep the config in force. With NULL for @patterns, it takes the file as it is. Or it exits.
 */
struct config *candidate_load(const struct inventory *inventory, const char *path,
			      const json_t *patterns);

#endif
