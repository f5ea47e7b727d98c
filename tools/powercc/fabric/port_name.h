/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the ports of a status are called, and which of them a PATTERN stands for. */
#ifndef POWERCC_FABRIC_PORT_NAME_H
#define POWERCC_FABRIC_PORT_NAME_H

#include <ibcc/endport.h>
#include <util/json.h>

/* Gives each of the status's ports a "name", and each that is cabled to a switch its "leaf". */
void name_ports(json_t *status);

/* A port's or a leaf's description, node type and GUIDs. */
struct endport port_identity(const json_t *port);

/* @pattern is one that pattern_matches() takes, or a name as it is shown. It may follow "leaf=". */
bool port_matches(const json_t *port, const char *pattern);

#endif
