/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a config file would change on a device, in the file's own syntax. */
#ifndef POWERCC_TOOL_DIFF_H
#define POWERCC_TOOL_DIFF_H

#include <settings/host_config.h>

#include "device.h"

/* @wanted is all that the file has for @device. Prints nothing if the device has just that. */
void print_diff(const struct device *device, const struct section *wanted);

#endif
