/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Per-QP settings, and the rules that give them to new QPs. */
#ifndef POWERCC_QP_SETTINGS_H
#define POWERCC_QP_SETTINGS_H

#include "settings.h"

/* Rules on one device. Each is tried on every new QP, and all fit into one netlink message. */
#define POWERCC_RULES_MAX 256

/* Bytes in a netlink message. A device with all its rules nearly fills one. */
#define POWERCC_MESSAGE_BYTES_MAX 32768

/* As POWERCC_SETTINGS. */
#define POWERCC_QP_SETTINGS(X)                                                            \
	X(profile, POWERCC_PROFILE_WORDS, "the law, in place of the device's")            \
	X(cap_bps, POWERCC_RATE_FROM(POWERCC_RATE_MIN_BPS), "the highest rate")           \
	X(exempt, POWERCC_WORDS("0", "1"), "whether it is only measured, and never held") \
	X(weight, POWERCC_WEIGHTS, "the weight, in place of the device's")

#define POWERCC_QP_SETTING_ID(name, values, description) POWERCC_QP_##name,

enum powercc_qp_setting_id {
	POWERCC_QP_SETTINGS(POWERCC_QP_SETTING_ID) POWERCC_QP_SETTING_COUNT
};

extern const struct powercc_setting powercc_qp_settings[POWERCC_QP_SETTING_COUNT];

/* A value that is not given is 0. */
struct powercc_qp_choices {
	u64 values[POWERCC_QP_SETTING_COUNT];
	bool given[POWERCC_QP_SETTING_COUNT];
};

/* An address is IPv6, or IPv4 mapped into it, as in a GID. */
#define POWERCC_ADDRESS_BYTES 16
#define POWERCC_ADDRESS_BITS 128
#define POWERCC_IPV4_MAPPED_BITS 96
#define POWERCC_DSCP_MAX 63

/* No padding: two are the same if their bytes are. What is not to be matched is 0. */
struct powercc_match {
	u8 address[POWERCC_ADDRESS_BYTES];
	u8 prefix_len;
	u8 dscp;
	bool has_prefix;
	bool has_dscp;
};

struct powercc_rule {
	struct powercc_match match;
	struct powercc_qp_choices choices;
};

bool powercc_is_ipv4(const u8 *address);

/* Whether @address, cut to the length of the prefix, is the prefix. */
bool powercc_in_prefix(const struct powercc_match *match, const u8 *address);

/* The most specific rule for a QP that sends to @address, or NULL. */
const struct powercc_rule *powercc_best_rule(const struct powercc_rule *rules, unsigned int count,
					     const u8 *address, u8 dscp);

/* Puts a QP's own profile and weight in place of those in its device's @choices. */
void powercc_qp_overlay(struct powercc_choices *choices, const struct powercc_qp_choices *qp);

/* As powercc_resolve(), for one QP. Its cap becomes its line rate, and wins over a minimum. */
void powercc_qp_resolve(struct powercc_params *params, const struct powercc_choices *device,
			const struct powercc_qp_choices *qp, u64 link_bps);

#endif
