/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Files of flow sizes. Documentation/simulator.rst has the format. */
#ifndef POWERCC_SIM_CDF_FILE_H
#define POWERCC_SIM_CDF_FILE_H

#include "cdf.h"

/*
 * A size of 1 in the file stands for @unit_bytes. If that is 0, the sizes have to be in bytes.
 * Exits with a message that names the line, if the file is not such a distribution.
 */
struct cdf cdf_read(const char *path, u64 unit_bytes);

#endif
