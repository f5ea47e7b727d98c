// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The counters of RDMA ports, under the same names for every driver. */
#include "../host/port.h"
#include "prometheus.h"

static void write_counter(FILE *out, const struct port_list *list, enum port_counter_id id)
{
	struct metric metric;
	struct message name;

	complain(&name, "port_%s_total", port_counters[id].name);
	metric = metric_begin(out, name.text, port_counters[id].description);
	for (size_t i = 0; i < list->count; i++) {
		const struct port *port = &list->ports[i];

		if (port->known[id])
			metric_sample(&metric,
				      json_pack("{s:o, s:I}", "device", name_json(port->device),
						"port", (json_int_t)port->number),
				      (double)port->counts[id]);
	}
}

void write_port_metrics(FILE *out, const struct port_list *list)
{
	for (int id = 0; list->count && id < PORT_COUNTER_COUNT; id++)
		write_counter(out, list, id);
}
