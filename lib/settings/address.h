/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* IP addresses and the prefixes of rules, as text. */
#ifndef POWERCC_ADDRESS_H
#define POWERCC_ADDRESS_H

#include <util/text.h>

#include "qp_settings.h"

struct address_text {
	char text[64];
};

struct address_text format_address(const u8 *address);
struct address_text format_prefix(const struct powercc_match *match);

/* Reads ADDRESS or ADDRESS/LENGTH. Returns 0, or -1 with the @problem. */
int parse_prefix(const char *text, struct powercc_match *match, struct message *problem);

#endif
