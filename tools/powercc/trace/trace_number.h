/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A whole number in a trace, as spreadsheets and scripts write it: 5000, 5000,00 or 5.000E+03. */
#ifndef POWERCC_TRACE_NUMBER_H
#define POWERCC_TRACE_NUMBER_H

#include <util/types.h>

/*
 * Returns 0, -ERANGE if it is too large, -EDOM if its last digits may have been rounded away, or
 * -EINVAL. @text is changed only during the call.
 */
int trace_number_parse(char *text, u64 *value);

#endif
