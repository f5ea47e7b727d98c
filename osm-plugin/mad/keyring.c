// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <util/fixed.h>

#include "keyring.h"

bool keyring_has(const struct keyring *keyring, u64 key)
{
	for (unsigned int i = 0; i < keyring->count; i++) {
		if (keyring->keys[i] == key)
			return true;
	}
	return false;
}

/* A port without a key accepts any, so 0 never needs to be tried. */
void keyring_add(struct keyring *keyring, u64 key)
{
	if (key && !keyring_has(keyring, key))
		keyring->keys[keyring->count++] = key;
}

struct keyring keyring_of(const struct config *config)
{
	struct keyring keyring = {};

	for (unsigned int i = 0; i < config->key_count; i++)
		keyring_add(&keyring, config->keys[i]);
	return keyring;
}

void keyring_extend(struct keyring *keyring, const struct keyring *more, unsigned int most)
{
	unsigned int limit = powercc_min(keyring->count + most, KEYRING_REMEMBERS);

	for (unsigned int i = 0; i < more->count && keyring->count < limit; i++)
		keyring_add(keyring, more->keys[i]);
}
