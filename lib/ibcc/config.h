/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The plugin's config file. */
#ifndef POWERCC_IBCC_CONFIG_H
#define POWERCC_IBCC_CONFIG_H

#include "file_stamp.h"
#include "settings.h"

#define KEY_EXPOSED "holds a key, and anyone may read it"

/* The keys that a config and its bases name together. */
#define CONFIG_KEYS_MAX (1 + POWERCC_OTHER_KEYS_MAX)

/* Owns its layers, its text and its base, and does not change once it is loaded. */
struct config {
	struct settings top;
	struct settings
		*overrides; /* in the file's order, each with its lists of selectors sorted */
	size_t override_count;
	char *text; /* as in the file */
	struct config *base; /* for the ports outside its stage, or NULL; see stage.h */
	u64 keys[CONFIG_KEYS_MAX]; /* its own and its base's, each once and without 0 */
	unsigned int key_count;
	struct file_stamp stamp; /* from before the file was read */
	bool key_exposed;
};

/*
 * Returns NULL with an error that names file, line and key. With no @path, the config is empty.
 * One thread at a time: libConfuse has global state.
 */
struct config *config_load(const char *path, struct message *error);
void config_free(struct config *config);

/* The same for a text, which an error calls @name. The config has no stamp. */
struct config *config_parse(const char *text, const char *name, struct message *error);

/* As key or in other_keys, itself or in a base. */
bool config_names_key(const struct config *config, u64 key);

/* Prepares a list for selector_has(). */
void selector_sort(struct list *list);

/* Whether one of an override's lists of selectors holds @item. */
bool selector_has(const struct list *list, u64 item);

#endif
