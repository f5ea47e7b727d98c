/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The providers that the library has been tested with, and how they differ. */
#ifndef VERBS_PROVIDER_H
#define VERBS_PROVIDER_H

#include <infiniband/verbs.h>

#include <util/types.h>

struct provider {
	const char *name; /* NULL for one that is not known */
	const char *no_locks; /* a variable that turns its locks off, or NULL */
	u32 opcodes; /* a bit for each that all its versions and devices take */
	bool strict; /* it refuses flags that an opcode has no use for */
	bool all_extended; /* each QP has ibv_wr_*(), whether or not the program has asked */
	bool stamps; /* its completion timestamps are times, and extended polls equal plain ones */
	bool whole_reads; /* a READ's first response can be corrupted, so there must not be more of them */
	bool software; /* a post is a system call, and a QP's completions outlive the QP */
};

/* Never NULL. */
const struct provider *provider_of(const struct ibv_device *device);

#endif
