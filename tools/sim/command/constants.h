/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The constants of the adaptive profile, which only the simulator can change. */
#ifndef POWERCC_SIM_CONSTANTS_H
#define POWERCC_SIM_CONSTANTS_H

#include <jansson.h>

#include "table.h"

/* For the row of --constant NAME=VALUE. */
void take_constant(const struct row *row, void *member);

/* Those that differ from what ships. */
json_t *overridden_constants(void);

int constants_main(int argc, char **argv);

#endif
