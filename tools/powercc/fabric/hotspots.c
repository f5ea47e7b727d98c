// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc fabric hotspots: the congestion logs of all ports, merged and ranked. */
#include <err.h>
#include <stdlib.h>

#include <iba/ib_types.h>

#include "../commands.h"
#include "status_file.h"
#include "tightened.h"

#define DEFAULT_TOP 10

/* A flow's figure is an estimate if each log entry stands for more events than this. */
#define EVENTS_PER_ENTRY_MAX 1.5

static const struct usage usage = {
	.name = "fabric hotspots",
	.help = "[--top N] [--file FILE] [--json]\n"
		"\n"
		"Lists the switch ports that the plugin has tightened, and why. Ranks the switch\n"
		"ports that marked packets, and the flows that were marked or slowed down.\n"
		"An event loses half its weight in five minutes.\n"
		"\n"
		"  --top N       how many of each; 10 by default, and 0 for all\n" STATUS_FILE_HELP
		"  --json        the same as JSON\n"
		"\n"
		"Example:\n"
		"  powercc fabric hotspots --top 3\n",
	.options = (const struct option[]){ { "top", required_argument, NULL, 't' },
					    STATUS_FILE_OPTION,
					    JSON_OPTION,
					    HELP_OPTION,
					    {} },
};

/* Borrowed from the status. */
static json_t *descriptions[IB_LID_UCAST_END_HO + 1];

static void index_descriptions(const json_t *ports)
{
	json_t *port;
	size_t i;

	json_array_foreach(ports, i, port) {
		size_t lid = (u16)integer_at(port, "lid");
		size_t end = lid + (1U << (integer_at(port, "lmc") & IB_PORT_LMC_MASK));

		for (; lid < end && lid <= IB_LID_UCAST_END_HO; lid++)
			descriptions[lid] = json_object_get(port, "name");
	}
}

static json_t *description_of(json_int_t lid)
{
	return lid > 0 && lid <= IB_LID_UCAST_END_HO ? descriptions[lid] : NULL;
}

/* @rows is an object only to find a row by its key. */
static void add_link(json_t *rows, const json_t *port, const json_t *link)
{
	json_int_t peer = integer_at(link, "peer_lid");
	struct message key;

	complain(&key, "%lld %lld", integer_at(port, "lid"), integer_at(link, "port"));
	json_object_set_new(
		rows, key.text,
		json_pack("{sf, sO?, sO?, sI, sO?, sI}", "recent_events",
			  number_at(link, "recent_events"), "switch", json_object_get(port, "name"),
			  "guid", json_object_get(port, "guid"), "port", integer_at(link, "port"),
			  "peer", description_of(peer), "peer_lid", peer));
}

static void add_to(json_t *row, const char *key, double amount)
{
	json_object_set_new(row, key, json_real(number_at(row, key) + amount));
}

static bool is_estimated(const json_t *flow)
{
	return json_is_true(json_object_get(flow, "estimated"));
}

/* The switches on its path and its sender each log a flow. */
static void add_flow(json_t *rows, const json_t *flow)
{
	json_int_t slid = integer_at(flow, "slid"), dlid = integer_at(flow, "dlid");
	double events = number_at(flow, "recent_events"), age_s = number_at(flow, "age_s");
	json_t *qp = json_object_get(flow, "local_qp");
	struct message key;
	json_t *row;

	complain(&key, "%lld %lld %lld", slid, dlid, integer_at(flow, "sl"));
	row = json_object_get(rows, key.text);
	if (!row) {
		row = json_pack("{sf, sf, sf, sO?, sI, sO?, sI, sI, s[], sf}", "recent_events", 0.0,
				"marked", 0.0, "slowed", 0.0, "source", description_of(slid),
				"slid", slid, "destination", description_of(dlid), "dlid", dlid,
				"sl", integer_at(flow, "sl"), "qps", "age_s", age_s);
		json_object_set_new(rows, key.text, row);
	}

	add_to(row, "recent_events", events);
	add_to(row, qp ? "slowed" : "marked", events);
	/* An older plugin does not count them. */
	if (json_object_get(flow, "log_entries")) {
		add_to(row, "log_entries", number_at(flow, "log_entries"));
		json_object_set_new(row, "estimated",
				    json_boolean(is_estimated(row) ||
						 events > EVENTS_PER_ENTRY_MAX *
								  number_at(flow, "log_entries")));
	}
	if (qp)
		json_array_append(json_object_get(row, "qps"), qp);
	if (age_s < number_at(row, "age_s"))
		json_object_set_new(row, "age_s", json_real(age_s));
}

struct ranked {
	double events;
	size_t order;
	json_t *row;
};

static int compare_ranks(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	if (a->events != b->events)
		return a->events < b->events ? 1 : -1;
	return (a->order > b->order) - (a->order < b->order);
}

/* Turns @rows into an array of the @top heaviest. */
static json_t *rank(json_t *rows, u64 top)
{
	struct ranked *sorted = calloc(json_object_size(rows) + 1, sizeof(*sorted));
	json_t *result = json_array();
	size_t count = 0;
	const char *key;
	json_t *row;

	if (!sorted)
		err(EXIT_FAILURE, "ranking");
	json_object_foreach(rows, key, row) {
		sorted[count] = (struct ranked){ number_at(row, "recent_events"), count, row };
		count++;
	}
	qsort(sorted, count, sizeof(*sorted), compare_ranks);
	for (size_t i = 0; i < count && (!top || i < top); i++)
		json_array_append(result, sorted[i].row);
	free(sorted);
	json_decref(rows);
	return result;
}

static json_t *find_hotspots(const json_t *status, u64 top)
{
	const json_t *ports = json_object_get(status, "ports");
	json_t *links = json_object(), *flows = json_object();
	json_t *port, *item;
	size_t i, k;

	index_descriptions(ports);
	json_array_foreach(ports, i, port) {
		const json_t *congestion = json_object_get(port, "congestion");

		json_array_foreach(json_object_get(congestion, "links"), k, item)
			add_link(links, port, item);
		json_array_foreach(json_object_get(congestion, "flows"), k, item)
			add_flow(flows, item);
	}
	return json_pack("{sO, so, so, so}", "stale", json_object_get(status, "stale"), "tightened",
			 tightened_links(ports, ports), "ports", rank(links, top), "flows",
			 rank(flows, top));
}

static struct message name_at(const json_t *row, const char *name_key, const char *lid_key)
{
	struct message name;

	complain(&name, "%s%s(LID %lld)", text_at(row, name_key).text,
		 text_at(row, name_key).text[0] ? " " : "", integer_at(row, lid_key));
	return name;
}

static struct message destination_of(const json_t *flow)
{
	json_int_t lid = integer_at(flow, "dlid");
	struct message name = name_at(flow, "destination", "dlid");

	if (!lid)
		complain(&name, "any (datagrams)");
	else if (lid >= IB_LID_MCAST_START_HO)
		complain(&name, "multicast (LID 0x%llx)", lid);
	return name;
}

static void print_flows(const json_t *flows)
{
	double events = 0, entries = 0;
	json_t *row;
	size_t i;

	puts("\n  MARKED   SLOWED   SL  LAST SEEN  FLOW");
	json_array_foreach(flows, i, row) {
		printf("%8.1f %8.1f%c  %2lld  %7.0f s  %s -> %s\n", number_at(row, "marked"),
		       number_at(row, "slowed"), is_estimated(row) ? '~' : ' ',
		       integer_at(row, "sl"), number_at(row, "age_s"),
		       name_at(row, "source", "slid").text, destination_of(row).text);
		if (is_estimated(row)) {
			events += number_at(row, "recent_events");
			entries += number_at(row, "log_entries");
		}
	}
	if (events > 0)
		printf("\n~ These %.0f events are shared out by only %.0f log entries. A flow that is in none of\n"
		       "  them is missing here, and its events count for the others.\n",
		       events, entries);
}

static void print_hotspots(const json_t *hotspots)
{
	const json_t *links = json_object_get(hotspots, "ports");
	const json_t *flows = json_object_get(hotspots, "flows");
	json_t *row;
	size_t i;

	print_tightened(json_object_get(hotspots, "tightened"));
	if (!json_array_size(links) && !json_array_size(flows)) {
		puts("No congestion has been logged lately.");
		return;
	}

	puts("  EVENTS  SWITCH PORT");
	json_array_foreach(links, i, row) {
		printf("%8.1f  %s port %lld -> %s\n", number_at(row, "recent_events"),
		       text_at(row, "switch").text, integer_at(row, "port"),
		       name_at(row, "peer", "peer_lid").text);
	}
	print_flows(flows);
}

int fabric_hotspots_main(int argc, char **argv)
{
	json_t *status, *hotspots;
	const char *path = NULL;
	u64 top = DEFAULT_TOP;
	bool json = false;
	int option;

	while ((option = next_option(&usage, argc, argv, &json)) != -1) {
		if (option == 'f')
			path = optarg;
		else if (powercc_parse_number(optarg, POWERCC_UNIT_NONE, &top))
			errx(EXIT_USAGE, "--top: '%s' is not a whole number", optarg);
	}

	status = status_file_load(path);
	if (strcmp(text_at(status, "state").text, "active") != 0)
		warnx("no logs are being read: %s", text_at(status, "message").text);
	else if (json_is_false(json_object_get(status, "reads_logs")))
		warnx("no logs are being read: log_period is 0");
	hotspots = find_hotspots(status, top);
	if (json)
		print_json(json_incref(hotspots));
	else
		print_hotspots(hotspots);
	json_decref(hotspots);
	json_decref(status);
	return EXIT_SUCCESS;
}
