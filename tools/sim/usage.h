/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Which options each scenario has, and their help. */
#ifndef POWERCC_SIM_USAGE_H
#define POWERCC_SIM_USAGE_H

#include <util/command_line.h>

#include "options.h"

/* Above the letters of the options that all programs share. */
enum option_id {
	OPT_CC = 256,
	OPT_PACER,
	OPT_NIC,
	OPT_CHANGE,
	OPT_SEPARATE_PEERS,
	OPT_HPCC_STEP,
	OPT_HPCC_MIN_RATE,
	OPT_RATE,
	OPT_BUFFER,
	OPT_LOSSY,
	OPT_ACK_EVERY,
	OPT_UNACKED,
	OPT_NOISE,
	OPT_JITTER,
	OPT_BATCHED,
	OPT_STALLS,
	OPT_LOSS,
	OPT_FAIL_AT,
	OPT_TIMEOUT,
	OPT_SEED,
	OPT_PLOT,
	OPT_SENDERS,
	OPT_QPS,
	OPT_SETTLE,
	OPT_SIZE,
	OPT_STAGGER,
	OPT_ROUNDS,
	OPT_GAP,
	OPT_ALL_RACKS,
	OPT_BACKGROUND,
	OPT_CDF,
	OPT_CDF_UNIT,
	OPT_LOAD,
	OPT_RUNS,
	OPT_HOST_RATE,
	OPT_RTT,
	OPT_NEW_RTT,
	OPT_NEW_RTT_AT,
	OPT_ECN,
	OPT_DEPTH,
	OPT_TCP_FROM,
	OPT_TCP_UNTIL,
};

struct usage usage_of(enum scenario_id scenario);

#endif
