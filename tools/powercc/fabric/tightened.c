// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "status_file.h"
#include "tightened.h"

static bool is_tightened(const json_t *entry)
{
	return integer_at(entry, "marking_rate") < integer_at(entry, "rest_rate");
}

json_t *tightened_entry(const json_t *port, const json_t *link)
{
	json_t *entry;
	size_t i;

	json_array_foreach(json_object_get(port, "loop"), i, entry) {
		if (integer_at(entry, "port") == integer_at(link, "port") && is_tightened(entry))
			return entry;
	}
	return NULL;
}

/* The status has its ports by LID. */
static json_t *name_of_lid(const json_t *ports, json_int_t lid)
{
	size_t low = 0, high = json_array_size(ports);

	while (low < high) {
		size_t middle = (low + high) / 2;
		const json_t *port = json_array_get(ports, middle);

		if (integer_at(port, "lid") == lid)
			return json_object_get(port, "name");
		if (integer_at(port, "lid") < lid)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

json_t *tightened_links(const json_t *chosen, const json_t *ports)
{
	json_t *links = json_array(), *port, *entry, *row;
	size_t i, k;

	json_array_foreach(chosen, i, port) {
		json_array_foreach(json_object_get(port, "loop"), k, entry) {
			if (!is_tightened(entry))
				continue;
			row = json_pack("{sO?, sO?, sO?}", "switch", json_object_get(port, "name"),
					"guid", json_object_get(port, "guid"), "peer",
					name_of_lid(ports, integer_at(entry, "peer_lid")));
			json_object_update(row, entry);
			json_array_append_new(links, row);
		}
	}
	return links;
}

void print_tightened(const json_t *links)
{
	json_t *row;
	size_t i;

	if (!json_array_size(links))
		return;
	puts("MARKING RATE  AT REST    CHANGED  TIGHTENED PORT");
	json_array_foreach(links, i, row) {
		printf("%12lld  %7lld  ", integer_at(row, "marking_rate"),
		       integer_at(row, "rest_rate"));
		if (json_object_get(row, "age_s"))
			printf("%7.0f s", number_at(row, "age_s"));
		else
			printf("%9s", "-");
		printf("  %s port %lld -> %s: %s", text_at(row, "switch").text,
		       integer_at(row, "port"), text_at(row, "peer").text,
		       text_at(row, "reason").text);
		if (json_object_get(row, "feeder_wait"))
			printf(", for up to %.0f%% of the time",
			       100 * number_at(row, "feeder_wait"));
		putchar('\n');
	}
	putchar('\n');
}
