/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The CC_Keys that a port may hold, in the order in which they are tried. */
#ifndef POWERCC_OSM_KEYRING_H
#define POWERCC_OSM_KEYRING_H

#include <ibcc/config.h>

/* Keys of earlier configs that are still tried, for ports that were away during a rotation. */
#define POWERCC_RETIRED_KEYS_MAX 4

/* The config's keys and those of earlier configs. */
#define KEYRING_REMEMBERS (CONFIG_KEYS_MAX + POWERCC_RETIRED_KEYS_MAX)

/* A visit adds the port's last key, its saved key and OpenSM's cc_key. */
struct keyring {
	u64 keys[KEYRING_REMEMBERS + 3];
	unsigned int count;
};

bool keyring_has(const struct keyring *keyring, u64 key);
void keyring_add(struct keyring *keyring, u64 key);

/* The keys that @config names. */
struct keyring keyring_of(const struct config *config);

/* Adds at @most so many of @more's keys, up to KEYRING_REMEMBERS in all. */
void keyring_extend(struct keyring *keyring, const struct keyring *more, unsigned int most);

#endif
