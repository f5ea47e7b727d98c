// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include "print.h"

void print_json(json_t *json)
{
	if (write_json(stdout, json))
		err(EXIT_FAILURE, "standard output");
}

void print_json_inline(json_t *json)
{
	if (json_dumpf(json, stdout, 0))
		err(EXIT_FAILURE, "standard output");
	json_decref(json);
}

void print_json_line(json_t *json)
{
	print_json_inline(json);
	putchar('\n');
}
