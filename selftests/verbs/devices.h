/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The tests send from the device $SENDER to $RECEIVER. By default those are the VM's. */
#ifndef SELFTESTS_DEVICES_H
#define SELFTESTS_DEVICES_H

#include <sched.h>

#include <tools/powercc/differential/parts.h>

static inline void open_test_hosts(bool extended_cqs)
{
	prints_every_length = true;
	hosts_open(getenv("SENDER") ?: "rxe1", getenv("RECEIVER") ?: "rxe0", extended_cqs);
}

/* Polls until there is one. */
static inline struct ibv_wc next_completion(struct ibv_cq *cq)
{
	struct ibv_wc wc = {};
	int count;

	while (!(count = ibv_poll_cq(cq, 1, &wc)))
		sched_yield();
	MUST(count == 1);
	return wc;
}

#endif
