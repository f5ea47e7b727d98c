// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdarg.h>
#include <stdio.h>

#include <settings/quantity.h>
#include <util/fixed.h>

#include "report.h"

#define TOTAL_NAME(name, description) #name,

const char *limit_name(u64 limit)
{
	static const char *const names[LIMIT_COUNT] = {
		[POWERCC_LIMIT_APPLICATION] = "application",
		[POWERCC_LIMIT_RATE] = "rate",
		[POWERCC_LIMIT_WINDOW] = "window",
		[POWERCC_LIMIT_CAP] = "cap",
		[POWERCC_LIMIT_LOSS] = "loss",
	};

	return limit < LIMIT_COUNT ? names[limit] : "unknown";
}

struct message format_percentiles(const u64 *percentiles_ns)
{
	struct message text;

	complain(&text, "p50 %s p90 %s p99 %s",
		 format_rounded(percentiles_ns[P50], POWERCC_UNIT_TIME).text,
		 format_rounded(percentiles_ns[P90], POWERCC_UNIT_TIME).text,
		 format_rounded(percentiles_ns[P99], POWERCC_UNIT_TIME).text);
	return text;
}

void report_add(struct report *report, const char *format, ...)
{
	size_t room = sizeof(report->text) - report->length;
	va_list arguments;
	size_t length;

	va_start(arguments, format);
	length = vsnprintf(report->text + report->length, room, format, arguments);
	va_end(arguments);
	if (length < room)
		report->length += length;
	report->text[report->length] = '\0';
}

void report_add_string(struct report *report, const char *text)
{
	const struct message printable = shown(text);

	report_add(report, "\"");
	for (const char *at = printable.text; *at; at++)
		report_add(report, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
	report_add(report, "\"");
}

u64 count_unpaced_qps(const struct process_device *device)
{
	u64 count = 0;

	for (int reason = 0; reason < PROCESS_REASON_COUNT; reason++)
		count += device->unpaced_qps[reason];
	return count;
}

/* From the first request to the last completion. */
static u64 active_ns(const struct process_device *device)
{
	return device->first_post_ns ?
		       powercc_excess(device->last_completion_ns, device->first_post_ns) :
		       0;
}

static u64 goodput_bps(const struct process_device *device)
{
	u64 bytes = device->traffic.totals[POWERCC_TOTAL_delivered_bytes];

	return active_ns(device) ? powercc_rate_bps(bytes, active_ns(device)) : 0;
}

static int main_limit(const u64 *limited_ns)
{
	int longest = 0;

	for (int limit = 0; limit < LIMIT_COUNT; limit++) {
		if (limited_ns[limit] > limited_ns[longest])
			longest = limit;
	}
	return longest;
}

/* ", limited by window 80%, application 20%" */
static struct message format_limits(const struct process_device *device)
{
	struct message text = {};
	u64 left_ns[LIMIT_COUNT];
	double total_ns = 0;

	memcpy(left_ns, device->limited_ns, sizeof(left_ns));
	for (int limit = 0; limit < LIMIT_COUNT; limit++)
		total_ns += (double)left_ns[limit];
	for (int limit; left_ns[limit = main_limit(left_ns)]; left_ns[limit] = 0) {
		double percent = 100 * (double)left_ns[limit] / total_ns;

		if (percent >= 1)
			add_item(&text, ", limited by ", ", ", "%s %.0f%%", limit_name(limit),
				 percent);
	}
	return text;
}

static void add_paced(struct report *report, const char *prefix,
		      const struct process_device *device)
{
	const struct process_traffic *traffic = &device->traffic;
	const u64 *totals = traffic->totals;
	u64 percentiles_ns[PERCENTILE_COUNT];

	report_add(
		report,
		"%s %llu QP%s %s: writes %llu, reads %llu, sends %llu, cut %llu, segments %llu, bytes %llu, held %.3f s\n",
		prefix, device->paced_qps, plural(device->paced_qps),
		device->observes ? "observed" : "paced", totals[POWERCC_TOTAL_writes],
		totals[POWERCC_TOTAL_reads], totals[POWERCC_TOTAL_sends], traffic->cut_requests,
		traffic->segments, totals[POWERCC_TOTAL_delivered_bytes],
		(double)totals[POWERCC_TOTAL_held_ns] / NSEC_PER_SEC);

	histogram_percentiles(&device->rtts, percentiles_ns);
	if (active_ns(device))
		report_add(report, "%s goodput %sbit/s for %s, rtt %s%s\n", prefix,
			   format_amount(goodput_bps(device), POWERCC_UNIT_RATE).text,
			   format_rounded(active_ns(device), POWERCC_UNIT_TIME).text,
			   format_percentiles(percentiles_ns).text, format_limits(device).text);
	if (traffic->uncut_requests)
		report_add(report,
			   "%s %llu uncut message%s: %llu bytes left in bursts at line rate\n",
			   prefix, traffic->uncut_requests, plural(traffic->uncut_requests),
			   traffic->uncut_bytes);
	if (traffic->stalls)
		report_add(report,
			   "%s %llu stall%s: the NIC completed nothing for many RTTs, %s in all\n",
			   prefix, traffic->stalls, plural(traffic->stalls),
			   format_amount(traffic->stalled_ns, POWERCC_UNIT_TIME).text);
}

void report_add_lines(struct report *report, const char *prefix,
		      const struct process_device *device)
{
	if (device->paced_qps)
		add_paced(report, prefix, device);
	for (int reason = 0; reason < PROCESS_REASON_COUNT; reason++) {
		u64 count = device->unpaced_qps[reason];

		if (count)
			report_add(report, "%s %llu QP%s not paced: %s\n", prefix, count,
				   plural(count), process_reasons[reason].description);
	}
}

static void add_number(struct report *report, const char *name, u64 value)
{
	report_add(report, ", \"%s\": %llu", name, value);
}

static void add_if_known(struct report *report, const char *name, u64 value)
{
	if (value)
		add_number(report, name, value);
	else
		report_add(report, ", \"%s\": null", name);
}

static const char *reason_name(u64 reason)
{
	return process_reasons[reason].name;
}

static const char *total_name(u64 id)
{
	static const char *const names[] = { POWERCC_TOTALS(TOTAL_NAME) };

	return names[id];
}

static void add_table(struct report *report, const char *name, const char *(*name_of)(u64 row),
		      const u64 *values, size_t count)
{
	report_add(report, ", \"%s\": {", name);
	for (size_t row = 0; row < count; row++)
		report_add(report, "%s\"%s\": %llu", row ? ", " : "", name_of(row), values[row]);
	report_add(report, "}");
}

void report_add_members(struct report *report, const struct process_device *device)
{
	const struct process_traffic *traffic = &device->traffic;
	u64 percentiles_ns[PERCENTILE_COUNT];

	report_add(report, "\"observes\": %s", device->observes ? "true" : "false");
	add_number(report, "qps", device->paced_qps);
	add_table(report, "unpaced_qps", reason_name, device->unpaced_qps, PROCESS_REASON_COUNT);
	add_table(report, "totals", total_name, traffic->totals, POWERCC_TOTAL_COUNT);
	add_number(report, "segments", traffic->segments);
	add_number(report, "cut_requests", traffic->cut_requests);
	add_number(report, "uncut_requests", traffic->uncut_requests);
	add_number(report, "uncut_bytes", traffic->uncut_bytes);
	add_number(report, "stalls", traffic->stalls);
	add_number(report, "stall_time_ns", traffic->stalled_ns);
	add_number(report, "active_ns", active_ns(device));
	add_number(report, "goodput_bps", goodput_bps(device));

	histogram_percentiles(&device->rtts, percentiles_ns);
	add_if_known(report, "rtt_p50_ns", percentiles_ns[P50]);
	add_if_known(report, "rtt_p90_ns", percentiles_ns[P90]);
	add_if_known(report, "rtt_p99_ns", percentiles_ns[P99]);
	report_add(report, ", \"limit\": \"%s\"", limit_name(main_limit(device->limited_ns)));
	add_table(report, "limited_ns", limit_name, device->limited_ns, LIMIT_COUNT);
}
