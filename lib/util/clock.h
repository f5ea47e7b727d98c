/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_CLOCK_H
#define POWERCC_CLOCK_H

#include "types.h"

/* CLOCK_MONOTONIC. */
u64 clock_ns(void);

#endif
