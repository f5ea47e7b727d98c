// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * "powercc run" adds an option to ASAN_OPTIONS, but a wrapper may replace that variable. So
 * AddressSanitizer finds the option here too, unless the program has such a function itself.
 */
#include <process/environment.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the name is the sanitizer's. */
const char *__asan_default_options(void);

/* It runs before any sanitizer is ready. */
__attribute__((visibility("default"), no_sanitize("address", "thread"))) const char *
__asan_default_options(void)
{
	return POWERCC_ASAN_OPTION;
}

/* NOLINTEND(bugprone-reserved-identifier) */
