// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <util/fixed.h>

#include "totals.h"

static const struct {
	const char *name;
	enum powercc_total_id count;
	enum powercc_total_id bytes;
} kinds[REQUEST_KIND_COUNT] = {
	[REQUEST_READ] = { "read", POWERCC_TOTAL_reads, POWERCC_TOTAL_read_bytes },
	[REQUEST_WRITE] = { "write", POWERCC_TOTAL_writes, POWERCC_TOTAL_write_bytes },
	[REQUEST_SEND] = { "send", POWERCC_TOTAL_sends, POWERCC_TOTAL_send_bytes },
};

struct totals totals_from_nest(const struct nlattr *nest)
{
	struct totals totals = { .known = nest };

	attr_table(nest, totals.by_id, NULL, POWERCC_TOTAL_COUNT);
	return totals;
}

struct totals totals_since(const struct totals *totals, const struct totals *earlier)
{
	struct totals added = *totals;

	for (int id = 0; id < POWERCC_TOTAL_COUNT; id++)
		added.by_id[id] = powercc_excess(totals->by_id[id], earlier->by_id[id]);
	return added;
}

bool totals_are_settled(const struct totals *totals)
{
	u64 bytes = 0;

	for (int kind = 0; kind < REQUEST_KIND_COUNT; kind++)
		bytes += totals->by_id[kinds[kind].bytes];
	return bytes == totals->by_id[POWERCC_TOTAL_delivered_bytes];
}

struct requests requests_of(const struct totals *totals, enum request_kind kind)
{
	u64 count = totals->by_id[kinds[kind].count], bytes = totals->by_id[kinds[kind].bytes];

	return (struct requests){ kinds[kind].name, count, bytes, count ? bytes / count : 0 };
}

struct requests main_requests(const struct totals *totals)
{
	struct requests most = {};

	for (int kind = 0; kind < REQUEST_KIND_COUNT; kind++) {
		const struct requests requests = requests_of(totals, kind);

		if (requests.count && (!most.count || requests.bytes > most.bytes))
			most = requests;
	}
	return most;
}
