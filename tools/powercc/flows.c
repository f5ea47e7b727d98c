// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc flows: what each QP is doing, and what limits it. */
#include <stdlib.h>

#include "commands.h"
#include "flow_text.h"
#include "json.h"

static const struct usage usage = {
	.name = "flows",
	.help = "[--json] [DEVICE [--qp QPN]]\n"
		"\n"
		"Shows each QP that has sent: its ends, its owner, the state of its law, and what\n"
		"limits it now (application, rate, window, cap or loss), with the time that it has\n"
		"spent under each.\n"
		"\n"
		"  --qp QPN      only this QP, by its local number\n" JSON_HELP "\n"
		"Example:\n"
		"  powercc flows rxe0\n",
	.options = (const struct option[]){ HELP_OPTION, JSON_OPTION, QP_OPTION, {} },
	.operands = "at most one DEVICE",
	.most = 1,
};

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
	printf("    sent %llu inflight %llu held %llu naks %llu rewinds %llu\n", flow->sent_bytes,
	       flow->inflight_bytes, flow->held_packets, flow->naks, flow->rewinds);

	printf("    limited by %s; so far", limit_name(flow->limit));
	for (int limit = 0; limit < LIMIT_COUNT; limit++) {
		u64 time_ns = flow->limited_ns[limit];

		printf("%s %s %s", limit ? "," : "", limit_name(limit),
		       time_ns ? format_rounded(time_ns, POWERCC_UNIT_TIME).text : "0");
	}
	putchar('\n');
}

/* One at a time: a tree of them all would take ten times their memory. */
static void print_flows_json(const struct flow_list *list)
{
	fputs("{\"flows\": [", stdout);
	for (size_t i = 0; i < list->count; i++) {
		fputs(i ? ",\n" : "\n", stdout);
		print_json_inline(flow_json(&list->flows[i]));
	}
	puts("\n]}");
}

int flows_main(int argc, char **argv)
{
	struct flow_list list;
	bool json = false;
	u32 qpn = 0;

	while (next_option(&usage, argc, argv, &json) != -1)
		qpn = parse_qpn(optarg);

	list = flows_get(argv[optind], qpn);
	if (json)
		print_flows_json(&list);
	for (size_t i = 0; i < list.count && !json; i++)
		print_flow(&list.flows[i]);
	free(list.flows);
	return EXIT_SUCCESS;
}
