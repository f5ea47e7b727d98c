// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The module's metrics, in Prometheus's base units. */
#include <stdlib.h>

#include "flow_text.h"
#include "prometheus.h"

#define BYTES_PER_BIT 0.125
#define SECONDS_PER_NS 1e-9

struct host {
	FILE *out;
	struct device *devices;
	size_t device_count;
	struct flow_list list;
};

static const struct {
	const char *suffix;
	const char *base_suffix;
	double scale;
} units[] = {
	{ "_bps", "_bytes_per_second", BYTES_PER_BIT },
	{ "_ns", "_seconds", SECONDS_PER_NS },
	{ "_permille", "_ratio", 1.0 / POWERCC_PERMILLE },
	{ "", "", 1 },
};

static const struct flow_metric {
	const char *name;
	const char *help;
	size_t offset;
	double scale;
} flow_metrics[] = {
	{ "flow_rate_bytes_per_second", "The law's rate", offsetof(struct flow, rate_bps),
	  BYTES_PER_BIT },
	{ "flow_rtt_seconds", "The last RTT", offsetof(struct flow, rtt_ns), SECONDS_PER_NS },
	{ "flow_rtt_p99_seconds", "The 99th percentile of recent RTTs",
	  offsetof(struct flow, percentiles_ns[P99]), SECONDS_PER_NS },
	{ "flow_base_rtt_seconds", "The RTT with no queue", offsetof(struct flow, base_rtt_ns),
	  SECONDS_PER_NS },
	{ "flow_held_packets", "Packets that wait", offsetof(struct flow, held_packets), 1 },
	{ "flow_sent_bytes_total", "Bytes of requests on the wire",
	  offsetof(struct flow, sent_bytes), 1 },
	{ "flow_naks_total", "NAKs for a missing packet", offsetof(struct flow, naks), 1 },
	{ "flow_rewinds_total", "Times that the QP went back to retransmit",
	  offsetof(struct flow, rewinds), 1 },
};

static json_t *device_labels(const struct device *device)
{
	return json_pack("{s:o}", "device", name_json(device->name));
}

static json_t *with_label(json_t *labels, const char *key, const char *value)
{
	json_object_set_new(labels, key, json_string(value));
	return labels;
}

/* A setting with words has 1, and its word as a label. */
static void write_setting(const struct host *host, enum powercc_setting_id id)
{
	const struct powercc_setting *setting = &powercc_settings[id];
	bool has_words = setting->words[0] && !is_switch(setting);
	const char *suffix = strrchr(setting->name, '_') ?: "";
	struct message name;
	struct metric metric;
	size_t unit = 0;

	while (units[unit].suffix[0] && strcmp(suffix, units[unit].suffix) != 0)
		unit++;
	complain(&name, "setting_%.*s%s", (int)(strlen(setting->name) - strlen(units[unit].suffix)),
		 setting->name, units[unit].base_suffix);

	metric = metric_begin(host->out, name.text, setting->description);
	for (size_t i = 0; i < host->device_count; i++) {
		json_t *labels = device_labels(&host->devices[i]);
		u64 value = host->devices[i].params.by_id[id];

		if (has_words)
			metric_sample(&metric,
				      with_label(labels, setting->name,
						 format_value(setting, value).text),
				      1);
		else
			metric_sample(&metric, labels, (double)value * units[unit].scale);
	}
}

static void write_counter(const struct host *host, enum powercc_counter_id id)
{
	struct message name;
	struct metric metric;

	complain(&name, "%s_total", counters[id].name);
	metric = metric_begin(host->out, name.text, counters[id].description);
	for (size_t i = 0; i < host->device_count; i++)
		metric_sample(&metric, device_labels(&host->devices[i]),
			      (double)host->devices[i].counters[id]);
}

static void write_flow_counts(const struct host *host)
{
	const struct metric metric =
		metric_begin(host->out, "flows", "QPs, by what limits them now");
	const struct flow *flow = host->list.flows, *end = flow + host->list.count;

	/* Both lists are sorted by the device's name. */
	for (size_t i = 0; i < host->device_count; i++) {
		const struct device *device = &host->devices[i];
		double counts[LIMIT_COUNT] = {};

		for (; flow < end && strverscmp(flow->device, device->name) <= 0; flow++) {
			if (!strcmp(flow->device, device->name) && flow->limit < LIMIT_COUNT)
				counts[flow->limit]++;
		}
		for (int limit = 0; limit < LIMIT_COUNT; limit++)
			metric_sample(&metric,
				      with_label(device_labels(device), "limit", limit_name(limit)),
				      counts[limit]);
	}
}

static json_t *flow_labels(const struct flow *flow)
{
	return json_pack("{s:o, s:I, s:s, s:o}", "device", name_json(flow->device), "qpn",
			 (json_int_t)flow->qpn, "remote", format_address(flow->remote).text,
			 "command", name_json(flow->command));
}

/* Series need distinct labels: a flow may have no QPN yet, or an ended one's. */
static void keep_named_flows(struct flow_list *list)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++) {
		const struct flow *flow = &list->flows[i],
				  *last = kept ? &list->flows[kept - 1] : NULL;

		if (flow->qpn &&
		    (!last || last->qpn != flow->qpn || strcmp(last->device, flow->device) != 0))
			list->flows[kept++] = *flow;
	}
	list->count = kept;
}

static void write_each_flow(FILE *out, const struct flow_list *list)
{
	struct metric metric;

	for (const struct flow_metric *kind = flow_metrics;
	     kind < flow_metrics + ARRAY_SIZE(flow_metrics); kind++) {
		metric = metric_begin(out, kind->name, kind->help);
		for (size_t i = 0; i < list->count; i++) {
			const u64 *value = (const void *)&list->flows[i] + kind->offset;

			metric_sample(&metric, flow_labels(&list->flows[i]),
				      (double)*value * kind->scale);
		}
	}

	metric = metric_begin(out, "flow_limited_seconds_total", "The time spent under each limit");
	for (size_t i = 0; i < list->count; i++) {
		for (int limit = 0; limit < LIMIT_COUNT; limit++)
			metric_sample(&metric,
				      with_label(flow_labels(&list->flows[i]), "limit",
						 limit_name(limit)),
				      (double)list->flows[i].limited_ns[limit] * SECONDS_PER_NS);
	}
}

void write_host_metrics(FILE *out, bool each_flow)
{
	const struct metric loaded =
		metric_begin(out, "module_loaded", "Whether the module answers");
	struct host host = { .out = out };

	metric_sample(&loaded, NULL, !netlink_absence());
	if (netlink_absence())
		return;

	host.devices = devices_get(NULL, &host.device_count);
	host.list = flows_get(NULL, 0);
	for (int id = 0; id < POWERCC_SETTING_COUNT; id++)
		write_setting(&host, id);
	for (int id = 0; id < POWERCC_COUNTER_COUNT; id++)
		write_counter(&host, id);
	write_flow_counts(&host);
	if (each_flow) {
		keep_named_flows(&host.list);
		write_each_flow(out, &host.list);
	}
	free(host.list.flows);
	free(host.devices);
}
