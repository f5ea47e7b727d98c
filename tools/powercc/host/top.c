// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc top: the devices and their flows, live, with the busiest first. */
#include <stdlib.h>

#include "../commands.h"
#include "../print.h"
#include "flow_text.h"
#include "interval.h"
#include "program_text.h"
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
		"Under 'powercc run', LIMIT may say stalled, REQUESTS may say uncut, and the port's\n"
		"own counters stand in for RETX.\n"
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
	const struct reading *now;
	const struct reading *earlier;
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
	bool known = totals->known &&
		     (id != POWERCC_TOTAL_retransmitted_bytes || !totals->lacks_retransmissions);

	return known ? format_amount(total_bps(totals, id, time_ns), POWERCC_UNIT_RATE) :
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

	/* A stalled QP has no goodput, and must not drop off the screen for that. */
	if (a->flow->stalled_ns != b->flow->stalled_ns)
		return a->flow->stalled_ns < b->flow->stalled_ns ? 1 : -1;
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
	u64 uncut_bytes = row->uncut_bytes;
	struct message text = { "-" };

	if (!requests.count) {
		requests = main_requests(&row->flow->totals);
		uncut_bytes = row->flow->uncut_bytes;
	}
	if (requests.count)
		complain(&text, "%s %s", uncut_bytes > requests.bytes / 2 ? "uncut" : requests.kind,
			 format_mean_size(requests.mean_bytes).text);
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

/* A stalled QP may have posted all that it has, and so seem to wait for its application. */
static struct message format_limit(const struct flow_interval *row)
{
	struct message text;

	if (row->flow->stalled_ns)
		complain(&text, "stalled %s",
			 format_rounded(row->flow->stalled_ns, POWERCC_UNIT_TIME).text);
	else if (row->stalls && row->before)
		complain(&text, "%llu stall%s", row->stalls, plural(row->stalls));
	else
		complain(&text, "%s %llu%%", limit_name(row->main_limit),
			 powercc_mul_div(row->limited_ns[row->main_limit], 100, row->time_ns));
	return text;
}

static struct quantity format_module_count(const struct flow *flow, u64 count)
{
	return flow->in_library ? (struct quantity){ "-" } :
				  format_quantity(count, POWERCC_UNIT_NONE);
}

static void show_row(const struct flow_interval *row)
{
	const struct flow *flow = row->flow;
	struct message power, remote;

	complain(&power, "%.2f", (double)flow->power_permille / POWERCC_PERMILLE);
	complain(&remote, "%s qp %u", format_address(flow->remote).text, flow->remote_qpn);
	screen_line(
		ROW, shown(flow->device).text, format_qpn(flow->qpn).text, format_owner(flow).text,
		format_bps(&row->totals, POWERCC_TOTAL_delivered_bytes, row->time_ns).text,
		format_bps(&row->totals, POWERCC_TOTAL_retransmitted_bytes, row->time_ns).text,
		format_rounded(flow->paced ? flow->rate_bps : 0, POWERCC_UNIT_RATE).text,
		format_limit(row).text, format_main_requests(row).text, format_hold(row).text,
		format_rounded(flow->percentiles_ns[P50], POWERCC_UNIT_TIME).text,
		format_rounded(flow->percentiles_ns[P90], POWERCC_UNIT_TIME).text,
		format_rounded(flow->percentiles_ns[P99], POWERCC_UNIT_TIME).text,
		format_rounded(flow->base_rtt_ns, POWERCC_UNIT_TIME).text,
		flow->service.port ? format_quantity(flow->service.port, POWERCC_UNIT_NONE).text :
				     "-",
		remote.text, power.text,
		format_quantity(flow->window_bytes, POWERCC_UNIT_NONE).text,
		format_quantity(flow->held_packets, POWERCC_UNIT_NONE).text,
		format_module_count(flow, flow->naks).text,
		format_module_count(flow, flow->rewinds).text, format_address(flow->local).text);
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

static bool is_first_on_its_device(const struct process_list *list, size_t index)
{
	size_t first = 0;

	while (strcmp(list->processes[first].device.name, list->processes[index].device.name) != 0)
		first++;
	return first == index;
}

/* One line for all, as a host may have a hundred ranks. */
static void show_programs(const struct process_list *list, const char *device)
{
	const struct program_sums sums = programs_sum(list, device);
	const struct message unpaced = format_unpaced_qps(&sums);

	screen_line(
		"%s: programs %zu, stalled QPs %llu; so far stalls %llu, uncut %llu, QPs not paced %s",
		shown(device).text, sums.count, sums.stalled_qps, sums.stalls, sums.uncut_requests,
		unpaced.text[0] ? unpaced.text : "0");
}

static void show_port(struct port port, const struct port_list *earlier)
{
	const char *since = port_subtract(&port, earlier) ? "" : " so far";

	screen_line("%s: port %u%s: %s", shown(port.device).text, port.number, since,
		    format_port_counts(&port).text);
}

static void show_update(const struct update *update)
{
	const struct process_list *programs = &update->now->programs;

	screen_line("flows %zu", update->row_count);
	for (size_t i = 0; i < update->device_count; i++) {
		const struct device_interval *interval = &update->devices[i];

		if (interval->time_ns && interval->device->counters[POWERCC_COUNTER_flows_created])
			show_device(interval);
	}
	for (size_t i = 0; i < programs->count; i++) {
		if (is_first_on_its_device(programs, i))
			show_programs(programs, programs->processes[i].device.name);
	}
	for (size_t i = 0; i < update->now->ports.count; i++)
		show_port(update->now->ports.ports[i], &update->earlier->ports);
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

static void print_item(size_t index, json_t *item)
{
	fputs(index ? ", " : "", stdout);
	print_json_inline(item);
}

static void print_update_json(const struct update *update)
{
	const struct reading *now = update->now;

	fputs("{\"flows\": [", stdout);
	for (size_t i = 0; i < update->row_count; i++)
		print_item(i, row_json(&update->rows[i]));
	fputs("], \"devices\": [", stdout);
	for (size_t i = 0; i < update->device_count; i++)
		print_item(i, device_interval_json(&update->devices[i]));
	fputs("], \"programs\": [", stdout);
	for (size_t i = 0; i < now->programs.count; i++)
		print_item(i, program_json(&now->programs.processes[i]));
	fputs("], \"ports\": [", stdout);
	for (size_t i = 0; i < now->ports.count; i++)
		print_item(i, port_interval_json(&now->ports.ports[i], &update->earlier->ports));
	puts("]}");
}

static void run_update(const struct reading *now, const struct reading *earlier, bool json)
{
	struct update update = { .now = now,
				 .earlier = earlier,
				 .device_count = now->device_count,
				 .row_count = now->list.count };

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
