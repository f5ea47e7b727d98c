/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a config would change on the fabric. Documentation/fabric.rst lists the JSON's fields. */
#ifndef POWERCC_FABRIC_PREVIEW_H
#define POWERCC_FABRIC_PREVIEW_H

#include "inventory.h"

json_t *preview_make(const struct inventory *inventory, const struct config *config);

/* The changes go to standard output; warnings and errors, after @path, to standard error. */
void preview_print(const json_t *preview, const char *path);

/* Whether a port differs from the config, or has not been read. */
bool preview_shows_drift(const json_t *preview);

static inline bool preview_has_errors(const json_t *preview)
{
	return json_array_size(json_object_get(preview, "errors"));
}

#endif
