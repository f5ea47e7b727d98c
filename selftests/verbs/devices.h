/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The tests send from a model NIC's first device to its second, and in the VM from rxe1 to rxe0. */
#ifndef SELFTESTS_DEVICES_H
#define SELFTESTS_DEVICES_H

#include <sched.h>

#include <tools/powercc/differential/parts.h>
#include <util/text.h>

static inline void open_test_hosts(bool extended_cqs)
{
	const char *provider = getenv("MODEL_NIC_PROVIDER");
	struct message from = { "rxe1" }, to = { "rxe0" };

	if (provider) {
		const char *joint =
			strcmp(provider, "mlx5") && strcmp(provider, "ionic") ? "" : "_";

		complain(&from, "%s%s0", provider, joint);
		complain(&to, "%s%s1", provider, joint);
	}
	prints_every_length = !provider;
	hosts_open(from.text, to.text, extended_cqs);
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
