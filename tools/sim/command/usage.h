/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The help of each RoCE scenario. */
#ifndef POWERCC_SIM_USAGE_H
#define POWERCC_SIM_USAGE_H

#include <util/command_line.h>

#include "options.h"

struct usage usage_of(enum scenario_id scenario);

#endif
