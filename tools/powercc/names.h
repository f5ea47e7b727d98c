/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Names and addresses that come from outside, as text. */
#ifndef POWERCC_NAMES_H
#define POWERCC_NAMES_H

#include <jansson.h>

#include <osm-plugin/text.h>
#include <powercc/qp_settings.h>

struct address_text {
	char text[64];
};

/* For a terminal: \xNN for each byte that is not printable ASCII, and for those in @also. */
struct message escape_name(const char *name, const char *also);

static inline struct message shown(const char *name)
{
	return escape_name(name, "");
}

/* The name itself if it is UTF-8, and else as shown(). */
json_t *name_json(const char *name);

struct address_text format_address(const u8 *address);
struct address_text format_prefix(const struct powercc_match *match);

/* Reads ADDRESS or ADDRESS/LENGTH. Returns 0, or -1 with the @problem. */
int parse_prefix(const char *text, struct powercc_match *match, struct message *problem);

#endif
