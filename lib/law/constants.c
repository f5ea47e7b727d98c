// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "constants.h"

#define VALUE(name, value, low, high) .name = (value),

struct powercc_constants powercc_constants = { POWERCC_CONSTANTS(VALUE) };
