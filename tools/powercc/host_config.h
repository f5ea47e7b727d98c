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

/* Exits with a message that names the line, unless the whole file is good. */
void host_config_read(struct host_config *config, const char *path);
void host_config_free(struct host_config *config);

bool section_has_match(const struct section *section, const struct powercc_match *match);

#endif
