// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <settings/size.h>

#include "traffic_text.h"

#define TOTAL_ENTRY(name, description) { #name, description },

const struct counter total_names[] = { POWERCC_TOTALS(TOTAL_ENTRY) };

struct quantity format_mean_size(u64 bytes)
{
	u64 step = 1;

	while (bytes / step >= 10 * 1024ULL)
		step *= 1024;
	return format_size((bytes + step / 2) / step * step);
}

struct message format_totals(const struct totals *totals)
{
	const u64 *by_id = totals->by_id;
	struct message text, retransmitted;

	complain(&retransmitted, "%llu", by_id[POWERCC_TOTAL_retransmitted_bytes]);
	complain(&text, "delivered %llu retransmitted %s held_time %s",
		 by_id[POWERCC_TOTAL_delivered_bytes],
		 totals->lacks_retransmissions ? "-" : retransmitted.text,
		 format_amount(by_id[POWERCC_TOTAL_held_ns], POWERCC_UNIT_TIME).text);
	return text;
}

struct message format_requests(const struct totals *totals)
{
	struct message text = {};

	for (int kind = 0; kind < REQUEST_KIND_COUNT; kind++) {
		const struct requests requests = requests_of(totals, kind);

		if (requests.count)
			add_item(&text, "", ", ", "%s %llu x %s", requests.kind, requests.count,
				 format_mean_size(requests.mean_bytes).text);
	}
	return text.text[0] ? text : (struct message){ "none" };
}

json_t *totals_json(const struct totals *totals)
{
	json_t *object = totals->known ? json_object() : json_null();

	for (int id = 0; id < POWERCC_TOTAL_COUNT && totals->known; id++)
		set_number(object, total_names[id].name, totals->by_id[id]);
	return object;
}

void set_number(json_t *object, const char *key, u64 value)
{
	json_object_set_new(object, key, json_integer((json_int_t)value));
}

void set_if_known(json_t *object, const char *key, u64 value)
{
	json_object_set_new(object, key, value ? json_integer((json_int_t)value) : json_null());
}

void set_percentiles(json_t *object, const u64 *percentiles_ns)
{
	set_if_known(object, "rtt_p50_ns", percentiles_ns[P50]);
	set_if_known(object, "rtt_p90_ns", percentiles_ns[P90]);
	set_if_known(object, "rtt_p99_ns", percentiles_ns[P99]);
}
