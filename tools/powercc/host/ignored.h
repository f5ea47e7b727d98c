/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Warnings for settings that have been chosen, but that the chosen profile ignores. */
#ifndef POWERCC_IGNORED_H
#define POWERCC_IGNORED_H

#include <settings/edits.h>

/* A weight of 1 is what every profile has, so that is never ignored. */
bool is_ignored(const struct powercc_choices *choices, enum powercc_setting_id id);

/*
 * Warns of each that the user has just @named, by a bit as in edits_named(); or of all, if the
 * profile is named. @subject may be NULL. Returns whether there was any.
 */
bool warn_of_ignored(const char *subject, const struct powercc_choices *choices, u32 named);

/* The same for the weight of a QP or a rule, if its @own choices have a weight or a profile. */
bool warn_of_ignored_weight(const char *subject, const struct powercc_choices *device,
			    const struct powercc_qp_choices *own);

/* The same, up to the first rule that has such a weight. */
bool warn_of_ignored_in_rules(const char *subject, const struct powercc_choices *device,
			      const struct powercc_rule *rules, size_t count);

#endif
