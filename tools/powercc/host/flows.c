// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc flows: what each QP is doing, and what limits it. */
#include <stdlib.h>

#include "../commands.h"
#include "../print.h"
#include "flow_text.h"
#include "interval.h"
#include "program_text.h"
#include "services.h"

static const struct usage usage = {
	.name = "flows",
	.help = "[--json] [DEVICE [--qp QPN]]\n"
		"\n"
		"Shows each QP that has sent: its ends, its owner, the state of its law, what limits\n"
		"it now (application, rate, window, cap or loss), what it has delivered, and its\n"
		"requests. The sums of each device follow, which include the QPs that have ended.\n"
		"For programs under 'powercc run' it adds stalls, uncut messages, unpaced QPs, and\n"
		"the port's own counters.\n"
		"\n"
		"  --qp QPN      only this QP, by its local number\n" JSON_HELP "\n"
		"Example:\n"
		"  powercc flows rxe0\n",
	.options = (const struct option[]){ HELP_OPTION, JSON_OPTION, QP_OPTION, {} },
	.operands = "at most one DEVICE",
	.most = 1,
};

static void print_traffic(const struct totals *totals, const u64 *percentiles_ns)
{
	if (totals->known)
		printf("    %s\n    requests %s\n", format_totals(totals).text,
		       format_requests(totals).text);
	printf("    rtt %s\n", format_percentiles(percentiles_ns).text);
}

static void print_flow(const struct flow *flow)
{
	print_flow_heading(flow);
	printf("\n    %s%s rate %s rtt %s base_rtt %s power %.3f window %llu\n",
	       format_value(&powercc_qp_settings[POWERCC_QP_profile], flow->profile).text,
	       flow->paced ? "" : " (not paced)",
	       format_rounded(flow->rate_bps, POWERCC_UNIT_RATE).text,
	       format_rounded(flow->rtt_ns, POWERCC_UNIT_TIME).text,
	       format_rounded(flow->base_rtt_ns, POWERCC_UNIT_TIME).text,
	       (double)flow->power_permille / POWERCC_PERMILLE, flow->window_bytes);
	printf("    sent %llu inflight %llu held %llu ", flow->sent_bytes, flow->inflight_bytes,
	       flow->held_packets);
	if (flow->in_library)
		printf("stalls %llu uncut %llu\n", flow->stalls, flow->uncut_requests);
	else
		printf("naks %llu rewinds %llu\n", flow->naks, flow->rewinds);

	if (flow->stalled_ns)
		printf("    stalled for %s; so far",
		       format_rounded(flow->stalled_ns, POWERCC_UNIT_TIME).text);
	else
		printf("    limited by %s; so far", limit_name(flow->limit));
	for (int limit = 0; limit < LIMIT_COUNT; limit++) {
		u64 time_ns = flow->limited_ns[limit];

		printf("%s %s %s", limit ? "," : "", limit_name(limit),
		       time_ns ? format_rounded(time_ns, POWERCC_UNIT_TIME).text : "0");
	}
	putchar('\n');
	print_traffic(&flow->totals, flow->percentiles_ns);
}

static void print_flows(const struct reading *reading)
{
	for (size_t i = 0; i < reading->list.count; i++)
		print_flow(&reading->list.flows[i]);

	for (size_t i = 0; i < reading->device_count; i++) {
		const struct device *device = &reading->devices[i];

		if (!device->counters[POWERCC_COUNTER_flows_created])
			continue;
		printf("%s: all QPs so far\n", shown(device->name).text);
		print_traffic(&device->totals, device->percentiles_ns);
	}

	for (size_t i = 0; i < reading->programs.count; i++) {
		const struct process *process = &reading->programs.processes[i];
		struct message device;

		complain(&device, "%s: ", shown(process->device.name).text);
		print_program(stdout, device.text, process);
	}
	for (size_t i = 0; i < reading->ports.count; i++) {
		const struct port *port = &reading->ports.ports[i];

		printf("%s: port %u so far: %s\n", shown(port->device).text, port->number,
		       format_port_counts(port).text);
	}
}

static void print_item(size_t index, json_t *item)
{
	fputs(index ? ",\n" : "\n", stdout);
	print_json_inline(item);
}

/* One at a time: a tree of them all would take ten times their memory. */
static void print_flows_json(const struct reading *reading)
{
	const struct flow_list *list = &reading->list;

	fputs("{\"flows\": [", stdout);
	for (size_t i = 0; i < list->count; i++)
		print_item(i, flow_json(&list->flows[i]));
	fputs("\n], \"devices\": [", stdout);
	for (size_t i = 0; i < reading->device_count; i++) {
		json_t *object = json_pack("{s:o}", "name", name_json(reading->devices[i].name));

		set_device_traffic(object, &reading->devices[i]);
		print_item(i, object);
	}
	fputs("\n], \"programs\": [", stdout);
	for (size_t i = 0; i < reading->programs.count; i++)
		print_item(i, program_json(&reading->programs.processes[i]));
	fputs("\n], \"ports\": [", stdout);
	for (size_t i = 0; i < reading->ports.count; i++)
		print_item(i, port_json(&reading->ports.ports[i]));
	puts("\n]}");
}

int flows_main(int argc, char **argv)
{
	struct reading reading;
	bool json = false;
	u32 qpn = 0;

	while (next_option(&usage, argc, argv, &json) != -1)
		qpn = parse_qpn(optarg);

	reading = reading_take(argv[optind], qpn);
	find_services(&reading.list);
	(json ? print_flows_json : print_flows)(&reading);
	reading_free(&reading);
	return EXIT_SUCCESS;
}
