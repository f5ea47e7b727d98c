/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Messages for people to read, and names from outside that are safe to print. */
#ifndef POWERCC_TEXT_H
#define POWERCC_TEXT_H

#include "types.h"

/* One printable line. OpenSM's log has a fixed buffer, so it is bounded. */
struct message {
	char text[512];
};

/* Returns -1, for a caller that fails with the message. */
__attribute__((format(printf, 2, 3))) int complain(struct message *message, const char *format,
						   ...);

/* Adds to @message: after @separator if it has text, and otherwise after @start. */
__attribute__((format(printf, 4, 5))) void add_item(struct message *message, const char *start,
						    const char *separator, const char *format, ...);

/* Puts a question mark for each byte that is not printable ASCII. */
void make_printable(char *text);

/* Turns the no-break and thin spaces of web pages and word processors, in UTF-8, into plain ones. */
void make_spaces_plain(char *text);

/* For a terminal: \xNN for each byte that is not printable ASCII, and for those in @also. */
struct message escape_name(const char *name, const char *also);

static inline struct message shown(const char *name)
{
	return escape_name(name, "");
}

#endif
