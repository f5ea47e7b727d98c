/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Messages and quantities for people to read. */
#ifndef POWERCC_OSM_TEXT_H
#define POWERCC_OSM_TEXT_H

#include <powercc/units.h>

/* One printable line. OpenSM's log has a fixed buffer, so it is bounded. */
struct message {
	char text[512];
};

struct quantity {
	char text[24];
};

/* Returns -1, for a caller that fails with the message. */
__attribute__((format(printf, 2, 3))) int complain(struct message *message, const char *format,
						   ...);

/* Adds to @message: after @separator if it has text, and otherwise after @start. */
__attribute__((format(printf, 4, 5))) void add_item(struct message *message, const char *start,
						    const char *separator, const char *format, ...);

/* Puts a question mark for each byte that is not printable ASCII. */
void make_printable(char *text);

/* As powercc_parse_number(), within a range. Returns 0, or -1 with the @problem. */
int parse_quantity(const char *text, enum powercc_unit unit, u64 min, u64 max, u64 *value,
		   struct message *problem);

/* The same for a time that needs its unit, unless it is 0. */
int parse_time(const char *text, u64 min, u64 max, u64 *time_ns, struct message *problem);

/* As powercc_parse_number() reads it: 2.5G, 10us. */
struct quantity format_quantity(u64 value, enum powercc_unit unit);

#endif
