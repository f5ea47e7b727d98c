// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The metrics of the module and of all flows, in Prometheus's base units. */
#include <stdlib.h>

#include "../host/flow_text.h"
#include "../host/interval.h"
#include "../host/services.h"
#include "prometheus.h"

struct host {
	FILE *out;
	struct device *devices;
	size_t device_count;
	struct flow_list list;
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
	{ "flow_rtt_p50_seconds", "The median of recent RTTs",
	  offsetof(struct flow, percentiles_ns[P50]), SECONDS_PER_NS },
	{ "flow_rtt_p90_seconds", "The 90th percentile of recent RTTs",
	  offsetof(struct flow, percentiles_ns[P90]), SECONDS_PER_NS },
	{ "flow_rtt_p99_seconds", "The 99th percentile of recent RTTs",
	  offsetof(struct flow, percentiles_ns[P99]), SECONDS_PER_NS },
	{ "flow_base_rtt_seconds", "The RTT with no queue", offsetof(struct flow, base_rtt_ns),
	  SECONDS_PER_NS },
	{ "flow_held_packets", "Packets that wait", offsetof(struct flow, held_packets), 1 },
	{ "flow_stall_seconds", "How long the present stall has lasted, under powercc run",
	  offsetof(struct flow, stalled_ns), SECONDS_PER_NS },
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

/* A setting whose values are words is exported as 1, with the word as a label. */
static void write_setting(const struct host *host, enum powercc_setting_id id)
{
	const struct powercc_setting *setting = &powercc_settings[id];
	bool has_words = setting->words[0] && !setting_is_boolean(setting);
	struct message name;
	double scale = to_base_unit(&name, "setting_", setting->name, "");
	struct metric metric;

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
			metric_sample(&metric, labels, (double)value * scale);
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

static void write_total(const struct host *host, enum powercc_total_id id)
{
	struct message name;
	double scale = to_base_unit(&name, "", total_names[id].name, "_total");
	const struct metric metric =
		metric_begin(host->out, name.text, total_names[id].description);

	for (size_t i = 0; i < host->device_count; i++) {
		const struct device *device = &host->devices[i];

		if (device->totals.known)
			metric_sample(&metric, device_labels(device),
				      (double)device->totals.by_id[id] * scale);
	}
}

/* The module's last bucket has no upper end. */
static void write_rtts(FILE *out, const struct device *device)
{
	const struct metric buckets = { out, "rtt_seconds_bucket" };
	const struct rtts *rtts = &device->rtts;
	double samples = 0;

	for (size_t i = 0; i < rtts->count; i++) {
		struct message bound = { "+Inf" };

		if (i + 1 < rtts->count)
			complain(&bound, "%.10g",
				 (double)rtts->buckets[i].high_ns * SECONDS_PER_NS);
		samples += (double)rtts->buckets[i].weight;
		metric_sample(&buckets, with_label(device_labels(device), "le", bound.text),
			      samples);
	}
	metric_sample(&(struct metric){ out, "rtt_seconds_sum" }, device_labels(device),
		      (double)device->rtt_sum_ns * SECONDS_PER_NS);
	metric_sample(&(struct metric){ out, "rtt_seconds_count" }, device_labels(device), samples);
}

static void write_traffic(const struct host *host)
{
	for (int id = 0; id < POWERCC_TOTAL_COUNT; id++)
		write_total(host, id);

	histogram_begin(host->out, "rtt_seconds", "The RTTs of all QPs");
	for (size_t i = 0; i < host->device_count; i++) {
		if (host->devices[i].rtts.count)
			write_rtts(host->out, &host->devices[i]);
	}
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
				counts[flow->limit] += !flow->in_library;
		}
		for (int limit = 0; limit < LIMIT_COUNT; limit++)
			metric_sample(&metric,
				      with_label(device_labels(device), "limit", limit_name(limit)),
				      counts[limit]);
	}
}

static json_t *flow_labels(const struct flow *flow)
{
	json_t *labels =
		json_pack("{s:o, s:I, s:s, s:o}", "device", name_json(flow->device), "qpn",
			  (json_int_t)flow->qpn, "remote", format_address(flow->remote).text,
			  "command", name_json(flow->command));

	return with_job(labels, &flow->job);
}

/* Series need distinct labels: a flow may have no QPN yet, or share it with an ended flow. */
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

static void write_flow_total(FILE *out, const struct flow_list *list, enum powercc_total_id id)
{
	struct message name;
	double scale = to_base_unit(&name, "flow_", total_names[id].name, "_total");
	const struct metric metric = metric_begin(out, name.text, total_names[id].description);

	for (size_t i = 0; i < list->count; i++) {
		const struct flow *flow = &list->flows[i];

		if (flow->totals.known)
			metric_sample(&metric, flow_labels(flow),
				      (double)flow->totals.by_id[id] * scale);
	}
}

/* A metric of its own, as another label would begin every released series anew. */
static void write_services(FILE *out, const struct flow_list *list)
{
	const struct metric metric =
		metric_begin(out, "flow_service_info", "The port of the service that a QP is for");

	for (size_t i = 0; i < list->count; i++) {
		const struct flow *flow = &list->flows[i];
		json_t *labels;

		if (!flow->service.port)
			continue;
		labels = flow_labels(flow);
		set_number(labels, "port", flow->service.port);
		json_object_set_new(labels, "ulp", name_json(flow->service.ulp));
		metric_sample(&metric, labels, 1);
	}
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

	for (int id = 0; id < POWERCC_TOTAL_COUNT; id++)
		write_flow_total(out, list, id);
	write_services(out, list);
}

static void write_module(const struct host *host)
{
	for (int id = 0; id < POWERCC_SETTING_COUNT; id++)
		write_setting(host, id);
	for (int id = 0; id < POWERCC_COUNTER_COUNT; id++)
		write_counter(host, id);
	write_traffic(host);
	write_flow_counts(host);
}

void write_host_metrics(FILE *out, bool each_flow)
{
	const struct metric loaded =
		metric_begin(out, "module_loaded", "Whether the module answers");
	struct reading reading = reading_take_all();
	struct host host = { out, reading.devices, reading.device_count, reading.list };

	metric_sample(&loaded, NULL, !netlink_absence());
	if (!netlink_absence())
		write_module(&host);
	write_process_metrics(out, &reading.programs);
	write_port_metrics(out, &reading.ports);
	if (each_flow && (!netlink_absence() || host.list.count)) {
		keep_named_flows(&host.list);
		find_services(&host.list);
		write_each_flow(out, &host.list);
	}
	reading_free(&reading);
}
