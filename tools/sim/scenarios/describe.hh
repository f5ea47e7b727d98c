// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <jansson.h>

#include "../command/options.hh"

/* What a result was measured with: the options that all scenarios have, and the settings. */
json_t *describe(const options &options, control_id control);
