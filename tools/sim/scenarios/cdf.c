// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <math.h>

#include "cdf.h"

/* The first point's share is of flows of just its size. */
double cdf_mean_bytes(const struct cdf *cdf)
{
	const struct cdf_point *point = cdf->points;
	double mean = point->bytes * point->share;

	for (; point + 1 < cdf->points + cdf->count; point++)
		mean += (point[0].bytes + point[1].bytes) / 2 * (point[1].share - point[0].share);
	return mean;
}

u64 cdf_bytes_at(const struct cdf *cdf, double share)
{
	const struct cdf_point *low = cdf->points, *high = low + cdf->count - 1;

	if (share <= low->share)
		return (u64)fmax(low->bytes, 1);
	while (high - low > 1) {
		const struct cdf_point *middle = low + (high - low) / 2;

		*(middle->share < share ? &low : &high) = middle;
	}
	return (u64)fmax(low->bytes + (high->bytes - low->bytes) * (share - low->share) /
					      (high->share - low->share),
			 1);
}
