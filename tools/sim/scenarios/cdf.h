/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A distribution of flow sizes: straight lines between points of a size and its cumulative share. */
#ifndef POWERCC_SIM_CDF_H
#define POWERCC_SIM_CDF_H

#include <util/types.h>

struct cdf_point {
	double bytes;
	double share;
};

struct cdf {
	struct cdf_point *points; /* the caller frees them */
	size_t count;
};

double cdf_mean_bytes(const struct cdf *cdf);

/* The size that @share of the flows stay under; at least 1. */
u64 cdf_bytes_at(const struct cdf *cdf, double share);

#endif
