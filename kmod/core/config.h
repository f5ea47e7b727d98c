/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_CONFIG_H
#define POWERCC_CONFIG_H

#include <linux/rcupdate.h>

#include <settings/qp_settings.h>

/**
 * struct powercc_config - all that is set for a device
 * @generation: Differs from that of the config before.
 * @path_changes: Counts the link changes that restart every flow's law.
 * @params: The settings in force, which follow from the rest.
 * @rcu: Frees it.
 * @name: The device's.
 * @link_bps: The link's speed.
 * @rtt_floor_ns: The adaptive profile's default for that setting on this device.
 * @choices: What the user has set.
 * @rule_count: How many @rules there are.
 * @rules: For new flows. No two have the same match.
 *
 * A published config is never modified, only replaced, so every change is atomic.
 */
struct powercc_config {
	u32 generation;
	u8 path_changes;
	struct powercc_params params;
	struct rcu_head rcu;

	char name[POWERCC_DEVICE_NAME_MAX];
	u64 link_bps;
	u64 rtt_floor_ns;
	struct powercc_choices choices;
	unsigned int rule_count;
	struct powercc_rule rules[POWERCC_RULES_MAX];
};

void powercc_config_reset(struct powercc_config *config);
bool powercc_config_differs(const struct powercc_config *a, const struct powercc_config *b);
void powercc_config_for_qp(const struct powercc_config *config,
			   const struct powercc_qp_choices *choices, struct powercc_params *params);
int powercc_config_resolve(struct powercc_config *config, const struct powercc_config *old);
int powercc_config_add_rule(struct powercc_config *config, const struct powercc_rule *rule);
int powercc_config_drop_rule(struct powercc_config *config, const struct powercc_match *match);

#endif
