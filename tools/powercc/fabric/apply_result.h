/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What "apply" says once the plugin has put @config into force, and written the status @after. */
#ifndef POWERCC_FABRIC_APPLY_RESULT_H
#define POWERCC_FABRIC_APPLY_RESULT_H

#include "inventory.h"

/* @path is where the config was installed. */
void print_result(const struct inventory *before, const json_t *after, const char *path,
		  const struct config *config);

/* Returns the exit status, having said why unless it is 0. */
int judge_result(const json_t *before, const json_t *after, const struct config *config);

#endif
