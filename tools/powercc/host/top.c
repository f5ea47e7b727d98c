// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc top: the devices and their flows, live, with the busiest first. */
#include <stdlib.h>

#include "../commands.h"
#include "../print.h"
#include "flow_text.h"
#include "interval.h"
#include "screen.h"
#include "services.h"

#define ROW \
	"%-6s %5s %-16s %7s %6s %6s %-16s %-11s %4s %6s %6s %6s %6s %7s %-20s %5s %7s %4s %5s %5s %s"

static const struct usage usage = {
	.name = "top",
	.help = "[--interval TIME] [--count N] [--json] [DEVICE [--qp QPN]]\n"
		"\n"
		"Shows the devices and their QPs live, the busiest QP first. GOODPUT is the payload\n"
		"delivered in the last interval, RETX that sent again, and HOLD the share of the\n"
		"time in which packets were held. P50, P90 and P99 are percentiles of recent RTTs.\n"
		"Press q to leave. Into a pipe, or with --count, it prints one table after another.\n"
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

struct update {
	struct device_interval *devices;
	size_t device_count;
	struct flow_interval *rows;
	size_t row_count;
};

static u64 total_bps(const struct totals *totals, enum powercc_total_id id, u64 time_ns)
{
	return powercc_rate_bps(totals->by_id[id], time_ns);
}

static struct quantity format_bps(const struct totals *totals, enum powercc_total_id id,
				  u64 time_ns)
{
	return totals->known ? format_amount(total_bps(totals, id, time_ns), POWERCC_UNIT_RATE) :
			       (struct quantity){ "-" };
}

static u64 goodput_bps(const struct flow_interval *row)
{
	return total_bps(&row->totals, POWERCC_TOTAL_delivered_bytes, row->time_ns);
}

static u64 sent_bps(const struct flow_interval *row)
{
	return powercc_rate_bps(row->sent_bytes, row->time_ns);
}

static int compare_rows(const void *left, const void *right)
{
	const struct flow_interval *a = left, *b = right;

	if (goodput_bps(a) != goodput_bps(b))
		return goodput_bps(a) < goodput_bps(b) ? 1 : -1;
	if (sent_bps(a) != sent_bps(b))
		return sent_bps(a) < sent_bps(b) ? 1 : -1;
	return compare_flows(a->flow, b->flow);
}

/* A request may take longer than an interval, so a QP that began none shows its earlier ones. */
static struct message format_main_requests(const struct flow_interval *row)
{
	struct requests requests = main_requests(&row->totals);
	struct message text = { "-" };

	if (!requests.count)
		requests = main_requests(&row->flow->totals);
	if (requests.count)
		complain(&text, "%s %s", requests.kind, format_mean_size(requests.mean_bytes).text);
	return text;
}

/* The time of holding is counted at the QP's events, and so may lag into the next interval. */
static struct message format_hold(const struct flow_interval *row)
{
	u64 held_ns = powercc_min(row->totals.by_id[POWERCC_TOTAL_held_ns], row->time_ns);
	struct message text = { "-" };

	if (row->totals.known)
		complain(&text, "%.0f%%", 100.0 * (double)held_ns / (double)row->time_ns);
	return text;
}

static void show_row(const struct flow_interval *row)
{
	const struct flow *flow = row->flow;
	struct message limit, power, remote;

	complain(&limit, "%s %llu%%", limit_name(row->main_limit),
		 powercc_mul_div(row->limited_ns[row->main_limit], 100, row->time_ns));
	complain(&power, "%.2f", (double)flow->power_permille / POWERCC_PERMILLE);
	complain(&remote, "%s qp %u", format_address(flow->remote).text, flow->remote_qpn);
	screen_line(
		ROW, shown(flow->device).text, format_qpn(flow->qpn).text, format_owner(flow).text,
		format_bps(&row->totals, POWERCC_TOTAL_delivered_bytes, row->time_ns).text,
		format_bps(&row->totals, POWERCC_TOTAL_retransmitted_bytes, row->time_ns).text,
		format_rounded(flow->paced ? flow->rate_bps : 0, POWERCC_UNIT_RATE).text,
		limit.text, format_main_requests(row).text, format_hold(row).text,
		format_rounded(flow->percentiles_ns[P50], POWERCC_UNIT_TIME).text,
		format_rounded(flow->percentiles_ns[P90], POWERCC_UNIT_TIME).text,
		format_rounded(flow->percentiles_ns[P99], POWERCC_UNIT_TIME).text,
		format_rounded(flow->base_rtt_ns, POWERCC_UNIT_TIME).text,
		flow->service.port ? format_quantity(flow->service.port, POWERCC_UNIT_NONE).text :
				     "-",
		remote.text, power.text,
		format_quantity(flow->window_bytes, POWERCC_UNIT_NONE).text,
		format_quantity(flow->held_packets, POWERCC_UNIT_NONE).text,
		format_quantity(flow->naks, POWERCC_UNIT_NONE).text,
		format_quantity(flow->rewinds, POWERCC_UNIT_NONE).text,
		format_address(flow->local).text);
}

static void show_device(const struct device_interval *interval)
{
	const struct totals *totals = &interval->totals;
	u64 time_ns = interval->time_ns;
	struct message held = { "-" };

	if (totals->known)
		complain(&held, "%.1f",
			 (double)totals->by_id[POWERCC_TOTAL_held_ns] / (double)time_ns);
	screen_line("%s: goodput %s, retx %s, QPs held %s, rtt %s",
		    shown(interval->device->name).text,
		    format_bps(totals, POWERCC_TOTAL_delivered_bytes, time_ns).text,
		    format_bps(totals, POWERCC_TOTAL_retransmitted_bytes, time_ns).text, held.text,
		    format_percentiles(interval->percentiles_ns).text);
}

static void show_update(const struct update *update)
{
	screen_line("flows %zu", update->row_count);
	for (size_t i = 0; i < update->device_count; i++) {
		const struct device_interval *interval = &update->devices[i];

		if (interval->time_ns && interval->device->counters[POWERCC_COUNTER_flows_created])
			show_device(interval);
	}
	screen_line(ROW, "DEVICE", "QPN", "OWNER", "GOODPUT", "RETX", "RATE", "LIMIT", "REQUESTS",
		    "HOLD", "P50", "P90", "P99", "BASE", "SERVICE", "REMOTE", "POWER", "WINDOW",
		    "HELD", "NAKS", "REWND", "LOCAL");
	for (size_t i = 0; i < update->row_count && !screen_is_full(); i++)
		show_row(&update->rows[i]);
	screen_line("%s", "");
}

static json_t *bps_json(const struct totals *totals, enum powercc_total_id id, u64 time_ns)
{
	return totals->known ? json_integer((json_int_t)total_bps(totals, id, time_ns)) :
			       json_null();
}

/* What the intervals of flows and devices have in common. */
static json_t *interval_json(const struct totals *totals, u64 time_ns)
{
	return json_pack("{s:I, s:o, s:o, s:o}", "time_ns", (json_int_t)time_ns, "goodput_bps",
			 bps_json(totals, POWERCC_TOTAL_delivered_bytes, time_ns),
			 "retransmitted_bps",
			 bps_json(totals, POWERCC_TOTAL_retransmitted_bytes, time_ns), "totals",
			 totals_json(totals));
}

static json_t *row_json(const struct flow_interval *row)
{
	json_t *object = flow_json(row->flow),
	       *interval = interval_json(&row->totals, row->time_ns);

	set_number(interval, "sent_bps", sent_bps(row));
	json_object_set_new(interval, "limit", json_string(limit_name(row->main_limit)));
	json_object_set_new(interval, "limited_ns", limits_json(row->limited_ns));
	json_object_set_new(object, "interval", interval);
	return object;
}

static json_t *device_interval_json(const struct device_interval *since)
{
	json_t *object = json_pack("{s:o}", "name", name_json(since->device->name));
	json_t *interval = json_null();

	if (since->time_ns) {
		interval = interval_json(&since->totals, since->time_ns);
		set_percentiles(interval, since->percentiles_ns);
	}
	set_device_traffic(object, since->device);
	json_object_set_new(object, "interval", interval);
	return object;
}

static void print_update_json(const struct update *update)
{
	fputs("{\"flows\": [", stdout);
	for (size_t i = 0; i < update->row_count; i++) {
		fputs(i ? ", " : "", stdout);
		print_json_inline(row_json(&update->rows[i]));
	}
	fputs("], \"devices\": [", stdout);
	for (size_t i = 0; i < update->device_count; i++) {
		fputs(i ? ", " : "", stdout);
		print_json_inline(device_interval_json(&update->devices[i]));
	}
	puts("]}");
}

static void run_update(const struct reading *now, const struct reading *earlier, bool json)
{
	struct update update = { .device_count = now->device_count, .row_count = now->list.count };

	for (size_t i = 0; i < update.device_count; i++) {
		update.devices = grow_array(update.devices, i, sizeof(*update.devices));
		update.devices[i] = device_since(&now->devices[i], now, earlier);
	}
	for (size_t i = 0; i < update.row_count; i++) {
		update.rows = grow_array(update.rows, i, sizeof(*update.rows));
		update.rows[i] = flow_since(&now->list.flows[i], earlier);
	}
	if (update.rows)
		qsort(update.rows, update.row_count, sizeof(*update.rows), compare_rows);
	(json ? print_update_json : show_update)(&update);
	free(update.rows);
	free(update.devices);
}

int top_main(int argc, char **argv)
{
	u64 interval_ns = NSEC_PER_SEC, count = U64_MAX;
	struct reading now, earlier = {};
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
		now = reading_take(argv[optind], qpn);
		find_services(&now.list);
		screen_begin(!json && count == U64_MAX);
		run_update(&now, &earlier, json);
		reading_free(&earlier);
		earlier = now;
	} while ((count == U64_MAX || --count) && screen_wait(interval_ns));

	reading_free(&earlier);
	return EXIT_SUCCESS;
}
