// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>

#include "ignored.h"

bool is_ignored(const struct powercc_choices *choices, enum powercc_setting_id id)
{
	return choices->given[id] && powercc_profile_ignores(choices->values.profile, id) &&
	       (id != POWERCC_SETTING_weight || choices->values.weight != 1);
}

bool warn_of_ignored(const char *subject, const struct powercc_choices *choices, u32 named)
{
	const struct powercc_setting *profile = &powercc_settings[POWERCC_SETTING_profile];
	bool any = false;

	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		if (!(named & (1U << id | 1U << POWERCC_SETTING_profile)) ||
		    !is_ignored(choices, id))
			continue;
		warnx("%s%s%s has no effect under the profile %s; only %s it",
		      shown(subject ?: "").text, subject ? ": " : "", powercc_settings[id].name,
		      format_value(profile, choices->values.profile).text,
		      powercc_is_adaptive(&choices->values) ? "original and evolved use" :
							      "adaptive uses");
		any = true;
	}
	return any;
}

bool warn_of_ignored_weight(const char *subject, const struct powercc_choices *device,
			    const struct powercc_qp_choices *own)
{
	struct powercc_choices choices = *device;

	powercc_qp_overlay(&choices, own);
	return (own->given[POWERCC_QP_profile] || own->given[POWERCC_QP_weight]) &&
	       warn_of_ignored(subject, &choices, 1U << POWERCC_SETTING_weight);
}

bool warn_of_ignored_in_rules(const char *subject, const struct powercc_choices *device,
			      const struct powercc_rule *rules, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct message rule;

		complain(&rule, "%s: rule %zu", subject, i + 1);
		if (warn_of_ignored_weight(rule.text, device, &rules[i].choices))
			return true;
	}
	return false;
}
