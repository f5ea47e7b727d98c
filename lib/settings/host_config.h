/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The file that "powercc apply" reads. Documentation/config.rst has the format. */
#ifndef POWERCC_HOST_CONFIG_H
#define POWERCC_HOST_CONFIG_H

#include "edits.h"

struct section {
	char device[POWERCC_DEVICE_NAME_MAX]; /* empty at the top */
	struct edits edits;
	struct powercc_rule *rules;
	size_t rule_count;
};

/* It owns its arrays. */
struct host_config {
	struct section top;
	struct section *devices;
	size_t device_count;
};

/*
 * Returns 0 if the whole file is good. Otherwise it returns -1 with a @problem that names the line,
 * and there is nothing to free. One thread at a time: libConfuse has global state.
 */
int host_config_read(struct host_config *config, const char *path, struct message *problem);
void host_config_free(struct host_config *config);

bool section_has_match(const struct section *section, const struct powercc_match *match);

/* False if it sets a minimum rate above the line rate that it sets. */
bool section_rates_are_in_order(const struct section *section);

/* The section for a device, or NULL. */
const struct section *host_config_find(const struct host_config *config, const char *device);

/*
 * Lays @section, which may be NULL, over the top of the file. The rules of @merged have room for
 * POWERCC_RULES_MAX. Returns 0, or -1 with a @problem that shows only now.
 */
int host_config_merge(const struct host_config *config, const struct section *section,
		      struct section *merged, struct message *problem);

#endif
