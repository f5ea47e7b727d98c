/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What slows a device's traffic, from what it did in one interval. */
#ifndef POWERCC_FINDINGS_H
#define POWERCC_FINDINGS_H

#include "interval.h"

/* No kind is found twice for a device. */
#define FINDINGS_MAX 24

struct finding {
	const char *name;
	struct message text;
	const char *remedy;
	json_t *qpns; /* an array of those that it concerns, which may be empty */
};

/* All zeroes is none. */
struct findings {
	size_t count;
	struct finding list[FINDINGS_MAX];
};

/* For one of the devices of @now. */
void examine_traffic(struct findings *findings, const struct device *device,
		     const struct reading *now, const struct reading *earlier);

/* For the programs under "powercc run" on a device that the module does not pace. */
void examine_programs(struct findings *findings, const char *device, const struct reading *now,
		      const struct reading *earlier);

/* For a device that the module does not track, and that has sent @packets. */
void examine_untracked(struct findings *findings, u64 packets);

void findings_free(struct findings *findings);

#endif
