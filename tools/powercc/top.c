// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc top: the flows, live, with the busiest first. */
#include <stdlib.h>

#include "commands.h"
#include "flow_text.h"
#include "json.h"
#include "screen.h"

#define ROW "%-6s %5s %-16s %6s %6s %-16s %6s %6s %6s %6s %-20s %5s %7s %4s %5s %5s %s"

static const struct usage usage = {
	.name = "top",
	.help = "[--interval TIME] [--count N] [--json] [DEVICE [--qp QPN]]\n"
		"\n"
		"Shows the QPs live, the busiest first. SENT and LIMIT are for the last interval;\n"
		"P50, P90 and P99 are percentiles of recent RTTs. Press q to leave. Into a pipe, or\n"
		"with --count, it prints one table after another.\n"
		"\n"
		"  --interval TIME  between updates (1s)\n"
		"  --count N     end after this many\n"
		"  --qp QPN      only this QP, by its local number\n"
		"  --json        a line of JSON for each update\n"
		"\n"
		"Example:\n"
		"  powercc top --interval 500ms rxe0\n",
	.options = (const struct option[]){ HELP_OPTION,
					    JSON_OPTION,
					    QP_OPTION,
					    { "interval", required_argument, NULL, 'i' },
					    { "count", required_argument, NULL, 'c' },
					    {} },
	.operands = "at most one DEVICE",
	.most = 1,
};

/* A flow since the last update or, if it is new, since it began. */
struct row {
	const struct flow *flow;
	u64 interval_ns;
	u64 limited_ns[LIMIT_COUNT];
	u64 main_limit;
	u64 sent_bps;
};

static struct row make_row(const struct flow *flow, const struct flow_list *earlier)
{
	static const struct flow none;
	const struct flow *before = NULL;
	struct row row = { .flow = flow };

	if (earlier->count)
		before =
			bsearch(flow, earlier->flows, earlier->count, sizeof(*flow), compare_flows);
	if (!before || before->device_id != flow->device_id)
		before = &none;

	for (int limit = 0; limit < LIMIT_COUNT; limit++) {
		row.limited_ns[limit] = flow->limited_ns[limit] - before->limited_ns[limit];
		row.interval_ns += row.limited_ns[limit];
		if (row.limited_ns[limit] > row.limited_ns[row.main_limit])
			row.main_limit = limit;
	}
	row.interval_ns = powercc_max(row.interval_ns, 1);
	row.sent_bps = powercc_rate_bps(flow->sent_bytes - before->sent_bytes, row.interval_ns);
	return row;
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->sent_bps != b->sent_bps)
		return a->sent_bps < b->sent_bps ? 1 : -1;
	return compare_flows(a->flow, b->flow);
}

static void show_row(const struct row *row)
{
	const struct flow *flow = row->flow;
	struct message limit, power, remote;

	complain(&limit, "%s %llu%%", limit_name(row->main_limit),
		 powercc_mul_div(row->limited_ns[row->main_limit], 100, row->interval_ns));
	complain(&power, "%.2f", (double)flow->power_permille / POWERCC_PERMILLE);
	complain(&remote, "%s qp %u", format_address(flow->remote).text, flow->remote_qpn);
	screen_line(ROW, shown(flow->device).text, format_qpn(flow->qpn).text,
		    format_owner(flow).text, format_rounded(row->sent_bps, POWERCC_UNIT_RATE).text,
		    format_rounded(flow->paced ? flow->rate_bps : 0, POWERCC_UNIT_RATE).text,
		    limit.text, format_rounded(flow->percentiles_ns[P50], POWERCC_UNIT_TIME).text,
		    format_rounded(flow->percentiles_ns[P90], POWERCC_UNIT_TIME).text,
		    format_rounded(flow->percentiles_ns[P99], POWERCC_UNIT_TIME).text,
		    format_rounded(flow->base_rtt_ns, POWERCC_UNIT_TIME).text, remote.text,
		    power.text, format_quantity(flow->window_bytes, POWERCC_UNIT_NONE).text,
		    format_quantity(flow->held_packets, POWERCC_UNIT_NONE).text,
		    format_quantity(flow->naks, POWERCC_UNIT_NONE).text,
		    format_quantity(flow->rewinds, POWERCC_UNIT_NONE).text,
		    format_address(flow->local).text);
}

static void show_rows(const struct row *rows, size_t count)
{
	u64 sent_bps = 0;

	for (size_t i = 0; i < count; i++)
		sent_bps += rows[i].sent_bps;

	screen_line("flows %zu, sent %s", count, format_rounded(sent_bps, POWERCC_UNIT_RATE).text);
	screen_line(ROW, "DEVICE", "QPN", "OWNER", "SENT", "RATE", "LIMIT", "P50", "P90", "P99",
		    "BASE", "REMOTE", "POWER", "WINDOW", "HELD", "NAKS", "REWND", "LOCAL");
	for (size_t i = 0; i < count && !screen_is_full(); i++)
		show_row(&rows[i]);
	screen_line("%s", "");
}

static void print_rows_json(const struct row *rows, size_t count)
{
	fputs("{\"flows\": [", stdout);
	for (size_t i = 0; i < count; i++) {
		json_t *object = flow_json(rows[i].flow);

		json_object_set_new(object, "interval",
				    json_pack("{s:I, s:s, s:o}", "sent_bps",
					      (json_int_t)rows[i].sent_bps, "limit",
					      limit_name(rows[i].main_limit), "limited_ns",
					      limits_json(rows[i].limited_ns)));
		fputs(i ? ", " : "", stdout);
		print_json_inline(object);
	}
	puts("]}");
}

static void update(const struct flow_list *list, const struct flow_list *earlier, bool json)
{
	struct row *rows = NULL;

	for (size_t i = 0; i < list->count; i++) {
		rows = grow_array(rows, i, sizeof(*rows));
		rows[i] = make_row(&list->flows[i], earlier);
	}
	if (rows)
		qsort(rows, list->count, sizeof(*rows), compare_rows);
	(json ? print_rows_json : show_rows)(rows, list->count);
	free(rows);
}

int top_main(int argc, char **argv)
{
	u64 interval_ns = NSEC_PER_SEC, count = U64_MAX;
	struct flow_list list, earlier = {};
	bool json = false;
	u32 qpn = 0;
	int option;

	while ((option = next_option(&usage, argc, argv, &json)) != -1) {
		if (option == 'q')
			qpn = parse_qpn(optarg);
		else if (option == 'c')
			count = option_number("--count", optarg, POWERCC_UNIT_NONE, 1, INT_MAX);
		else
			interval_ns = option_time("--interval", optarg);
	}

	do {
		list = flows_get(argv[optind], qpn);
		screen_begin(!json && count == U64_MAX);
		update(&list, &earlier, json);
		free(earlier.flows);
		earlier = list;
	} while ((count == U64_MAX || --count) && screen_wait(interval_ns));

	free(earlier.flows);
	return EXIT_SUCCESS;
}
