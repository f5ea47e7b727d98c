/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Which ports a name or a pattern stands for. Documentation/opensm-config.rst has the rules. */
#ifndef POWERCC_IBCC_PATTERN_H
#define POWERCC_IBCC_PATTERN_H

#include "endport.h"

/* It needs only @port's name, node type and GUIDs. */
bool pattern_matches(const char *pattern, const struct endport *port);

/* Whether @port is a switch that @pattern matches, or is cabled to one and is no switch. */
bool pattern_matches_leaf(const char *pattern, const struct endport *port);

#endif
