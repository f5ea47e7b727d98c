/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* JSON on standard output. Each function drops the reference to @json, and exits on failure. */
#ifndef POWERCC_PRINT_H
#define POWERCC_PRINT_H

#include <util/json.h>

void print_json(json_t *json);

/* With no line break in it or after it. */
void print_json_inline(json_t *json);

void print_json_line(json_t *json);

#endif
