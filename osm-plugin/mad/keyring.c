// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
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

	keyring_add(&keyring, config->top.key);
	for (size_t i = 0; i < config->top.other_keys.count; i++)
		keyring_add(&keyring, config->top.other_keys.items[i]);
	return keyring;
}

void keyring_renew(struct keyring *keyring, const struct config *config)
{
	struct keyring renewed = keyring_of(config);
	unsigned int limit = renewed.count + POWERCC_RETIRED_KEYS_MAX;

	for (unsigned int i = 0; i < keyring->count && renewed.count < limit; i++)
		keyring_add(&renewed, keyring->keys[i]);
	*keyring = renewed;
}
