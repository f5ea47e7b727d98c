/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Fabric and config in, wanted settings out. No I/O and no state. */
#ifndef POWERCC_IBCC_PLAN_H
#define POWERCC_IBCC_PLAN_H

#include "config.h"
#include "endport.h"
#include "table.h"

/* When and how often a switch's port marks packets. */
struct marking {
	u16 rate;
	u8 threshold;
	u8 packet_size;
	u16 tightest_rate; /* only in a plan: how far the control loop may lower the rate */
};

struct switch_plan {
	ib_sw_cong_setting_t setting;
	struct marking marking; /* as in the setting, for the ports with none of their own */
	struct marking ports[UINT8_MAX + 1];
	u8 first_port;
	u8 last_port;
};

/* The table borrows from the settings that it was planned with. */
struct ca_plan {
	ib_ca_cong_setting_t setting;
	struct table table;
	bool off;
};

/* Gives the layer below the config the fan_in for a fabric with so many CA ports. */
void plan_fabric_size(struct settings *inherited, size_t ca_ports);

/* The layers that hold for every port. */
struct settings plan_fabric_settings(const struct config *config, const struct settings *inherited);

/* Whether @override is for @port or for one of its links. */
bool plan_override_applies(const struct settings *override, const struct endport *port);

/* The fabric's layers, and the overrides that match @port. */
struct settings plan_port_settings(const struct config *config, const struct settings *inherited,
				   const struct endport *port);

/* @capacity is in entries. Fails if the settings do not fit the port. */
int plan_ca(struct ca_plan *plan, const struct settings *settings, u64 rate_bps,
	    unsigned int capacity, struct message *error);

/* The settings of the first service level that has any. */
const ib_ca_cong_entry_t *plan_first_sl(const struct ca_plan *plan);

void plan_switch(struct switch_plan *plan, const struct config *config,
		 const struct settings *inherited, const struct endport *port, bool has_port0);

#endif
