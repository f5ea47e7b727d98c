/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The totals of a flow or a device, and what follows from them. */
#ifndef POWERCC_TOOL_TOTALS_H
#define POWERCC_TOOL_TOTALS_H

#include <process/flow.h>

#include "netlink.h"

enum request_kind {
	REQUEST_READ,
	REQUEST_WRITE,
	REQUEST_SEND,
	REQUEST_KIND_COUNT,
};

struct requests {
	const char *kind;
	u64 count;
	u64 bytes;
	u64 mean_bytes;
};

/* @nest may be NULL. */
struct totals totals_from_nest(const struct nlattr *nest);

/* What has been added since @earlier. */
struct totals totals_since(const struct totals *totals, const struct totals *earlier);

/* Whether just the bytes of whole requests have been delivered, and those of all of them. */
bool totals_are_settled(const struct totals *totals);

struct requests requests_of(const struct totals *totals, enum request_kind kind);

/* Those of the kind that has the most bytes. Their count is 0 if there are none at all. */
struct requests main_requests(const struct totals *totals);

#endif
