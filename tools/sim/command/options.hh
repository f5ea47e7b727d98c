// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

extern "C" {
#include "options.h"
}

inline double link_bps(const options &options)
{
	return static_cast<double>(options.rate_bps);
}

inline double host_bps(const options &options)
{
	return static_cast<double>(options.host_rate_bps);
}
