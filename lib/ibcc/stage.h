/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A config with a stage is for some ports only. The others follow its base, which may have a stage
 * and a base too. The base is quoted in comments at the file's end, so that one file says what every
 * port is to hold, wherever it is copied to.
 */
#ifndef POWERCC_IBCC_STAGE_H
#define POWERCC_IBCC_STAGE_H

#include "config.h"
#include "endport.h"

/* Different configs that are on trial at once. Each is tried on every port. */
#define POWERCC_STAGES_MAX 8

/* A config without a stage is for all ports. */
bool stage_has(const struct config *config, const struct endport *port);

/* @config or one of its bases. If that is not for @port either, the port is in a dry run. */
const struct config *config_for_port(const struct config *config, const struct endport *port);

/* Sets @base to the config that @text quotes, or to NULL. The caller frees it. Or -ENOMEM. */
int stage_unquote_base(const char *text, char **base);

/*
 * The text that gives @config to @ports, or with NULL to its own stage, and leaves all other ports
 * as @in_force has them. That may be NULL. If @may_end, the text has no stage for ports that get the
 * config of the others. The caller frees the text. NULL if memory is short.
 */
char *stage_compose(const struct config *config, const struct list *ports,
		    const struct config *in_force, bool may_end);

/* How much of @config's text is its own, and not what stage_compose() added. */
size_t stage_own_length(const struct config *config);

#endif
