/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Pages of lines: each in place of the last on a terminal, or one after another. */
#ifndef POWERCC_SCREEN_H
#define POWERCC_SCREEN_H

#include <util/types.h>

/* Begins a page. The first takes over the terminal, if there is one and @in_place is set. */
void screen_begin(bool in_place);

__attribute__((format(printf, 1, 2))) void screen_line(const char *format, ...);
bool screen_is_full(void);

/* Shows the page, and waits. Returns false if the user has quit or the output has failed. */
bool screen_wait(u64 time_ns);

#endif
