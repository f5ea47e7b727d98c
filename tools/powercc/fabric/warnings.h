/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Warnings about a config, as a JSON array of sentences. */
#ifndef POWERCC_FABRIC_WARNINGS_H
#define POWERCC_FABRIC_WARNINGS_H

#include <ibcc/review.h>
#include <util/json.h>

json_t *warnings_of(const struct config *config);

/* On standard error, each after @path. */
void print_warnings(const char *path, const json_t *warnings);

#endif
