/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The model's settings and counters. The model's lock guards them. */
#ifndef POWERCC_NIC_SETTINGS_H
#define POWERCC_NIC_SETTINGS_H

#include "model_nic.h"
#include "provider.h"

/* What only the launcher can set. */
struct options {
	const struct nic_provider *provider;
	u64 seed;
	u64 peer_sends; /* bytes, or 0 */
	bool ideal_peer;
	bool tsc;
	bool print_stats;
};

extern struct options options;
extern struct model_nic_settings settings;
extern struct model_nic_stats stats;

/* Reads the environment, the first time. A bad value ends the process. */
void settings_load(void);

__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);
/* Zeroed. A NIC has no way to report that it is out of memory, so that ends the process. */
void *must_allocate(size_t size);

static inline void note_maximum(uint64_t *maximum, u64 value)
{
	if (value > *maximum)
		*maximum = value;
}

#endif
