/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Steady traffic on the model NIC, timed by its virtual clock. All loads share the hosts' CQs. */
#ifndef SELFTESTS_LOAD_H
#define SELFTESTS_LOAD_H

#include <tools/nic/model_nic.h>

#include "devices.h"

/* It keeps @depth requests posted, on its QPs in turn, until it has posted @limit. */
struct load {
	/* A 0 gives 1. */
	u32 qps;
	u32 peers; /* which differ in their DSCP */
	u32 depth;

	enum ibv_wr_opcode opcode;
	u32 bytes;
	unsigned int flags;
	bool withholds_receives;
	struct shape shape;
	u64 limit;

	/* The rest is load.c's. It owns the pairs and both regions. */
	struct pair *pairs;
	struct ibv_mr *local, *remote;
	u64 posted, completed;
};

/* How long the program works between two polls. */
extern u64 poll_gap_ns;

/* These two exit on any other device. */
const struct model_nic *nic(void);
struct model_nic_stats nic_stats(void);

void load_open(struct load *load);
void load_close(struct load *load);

/* Posts what it may. After that it posts again at each of its completions. */
void load_start(struct load *load, u64 count);

/* Waits for @poll_gap_ns, and takes the completions of all loads. */
void loads_poll(void);

/* Starts @count requests, and returns the time until they have completed. */
u64 load_run(struct load *load, u64 count);

u64 load_mbps(const struct load *load, u64 count, u64 time_ns);

#endif
