/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The slips in a well-formed config that show without a fabric. */
#ifndef POWERCC_IBCC_REVIEW_H
#define POWERCC_IBCC_REVIEW_H

#include "config.h"

/* As config_load(), but it also refuses settings that no CA could take. */
struct config *config_load_reviewed(const char *path, struct message *error);

/* Calls @warn with a sentence for each value that is legal but hardly meant. */
void config_warnings(const struct config *config, void (*warn)(void *context, const char *text),
		     void *context);

#endif
