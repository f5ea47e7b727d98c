// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The metrics of programs under "powercc run". Each has series of its own, which end with it. */
#include "../host/flow_text.h"
#include "../host/processes.h"
#include "prometheus.h"

#define TRAFFIC(member) offsetof(struct process, device.traffic.member)

static const struct process_metric {
	const char *name;
	const char *help;
	size_t offset;
	double scale;
} process_metrics[] = {
	{ "process_stalled_qps", "QPs for which the NIC has completed nothing for many RTTs",
	  offsetof(struct process, stalled_qps), 1 },
	{ "process_stalls_total", "Times that a QP stalled", TRAFFIC(stalls), 1 },
	{ "process_stalled_seconds_total", "Time during which QPs were stalled, summed by QP",
	  TRAFFIC(stalled_ns), SECONDS_PER_NS },
	{ "process_uncut_requests_total", "Long messages that left whole, at line rate",
	  TRAFFIC(uncut_requests), 1 },
	{ "process_uncut_bytes_total", "Bytes of long messages that left whole",
	  TRAFFIC(uncut_bytes), 1 },
};

static json_t *process_labels(const struct process *process)
{
	json_t *labels =
		json_pack("{s:o, s:I, s:o}", "device", name_json(process->device.name), "pid",
			  (json_int_t)process->pid, "command", name_json(process->command));

	return with_job(labels, &process->job);
}

static void write_total(FILE *out, const struct process_list *list, enum powercc_total_id id)
{
	struct message name;
	double scale = to_base_unit(&name, "process_", total_names[id].name, "_total");
	const struct metric metric = metric_begin(
		out, name.text,
		id == POWERCC_TOTAL_held_ns ? "Time during which requests waited, summed by QP" :
					      total_names[id].description);

	for (size_t i = 0; i < list->count; i++)
		metric_sample(&metric, process_labels(&list->processes[i]),
			      (double)list->processes[i].device.traffic.totals[id] * scale);
}

static void write_qps(FILE *out, const struct process_list *list)
{
	const struct metric metric = metric_begin(out, "process_qps_created_total",
						  "QPs, by whether they are paced, or why not");

	for (size_t i = 0; i < list->count; i++) {
		const struct process *process = &list->processes[i];
		const struct process_device *device = &process->device;

		metric_sample(&metric,
			      with_label(process_labels(process), "state",
					 device->observes ? "observed" : "paced"),
			      (double)device->paced_qps);
		for (int reason = 0; reason < PROCESS_REASON_COUNT; reason++) {
			if (device->unpaced_qps[reason])
				metric_sample(&metric,
					      with_label(process_labels(process), "state",
							 process_reasons[reason].name),
					      (double)device->unpaced_qps[reason]);
		}
	}
}

static void write_member(FILE *out, const struct process_list *list,
			 const struct process_metric *kind)
{
	const struct metric metric = metric_begin(out, kind->name, kind->help);

	for (size_t i = 0; i < list->count; i++) {
		const u64 *value = (const void *)&list->processes[i] + kind->offset;

		metric_sample(&metric, process_labels(&list->processes[i]),
			      (double)*value * kind->scale);
	}
}

/* The application's time is what remains up to the last completion, which may shrink. */
static void write_limits(FILE *out, const struct process_list *list)
{
	const struct metric metric =
		metric_begin(out, "process_limited_seconds_total",
			     "Time during which each limit held requests, summed by QP");

	for (size_t i = 0; i < list->count; i++) {
		const struct process *process = &list->processes[i];

		for (int limit = POWERCC_LIMIT_APPLICATION + 1; limit < LIMIT_COUNT; limit++)
			metric_sample(
				&metric,
				with_label(process_labels(process), "limit", limit_name(limit)),
				(double)process->device.limited_ns[limit] * SECONDS_PER_NS);
	}
}

static void write_percentile(FILE *out, const struct process_list *list, enum percentile which,
			     const char *name, const char *help)
{
	const struct metric metric = metric_begin(out, name, help);
	u64 percentiles_ns[PERCENTILE_COUNT];

	for (size_t i = 0; i < list->count; i++) {
		histogram_percentiles(&list->processes[i].device.rtts, percentiles_ns);
		if (percentiles_ns[which])
			metric_sample(&metric, process_labels(&list->processes[i]),
				      (double)percentiles_ns[which] * SECONDS_PER_NS);
	}
}

static void write_left_out(FILE *out, const struct process_list *list)
{
	const struct metric metric = metric_begin(out, "processes_left_out",
						  "Programs under powercc run that have no series");

	metric_sample(&metric, with_label(json_object(), "reason", "not_allowed"),
		      (double)list->hidden_count);
	metric_sample(&metric, with_label(json_object(), "reason", "no_answer"),
		      (double)list->silent_count);
}

void write_process_metrics(FILE *out, const struct process_list *list)
{
	write_left_out(out, list);
	if (!list->count)
		return;

	write_qps(out, list);
	for (int id = 0; id < POWERCC_TOTAL_COUNT; id++) {
		/* The NIC retransmits without a word. */
		if (id != POWERCC_TOTAL_retransmitted_bytes)
			write_total(out, list, id);
	}
	for (size_t i = 0; i < ARRAY_SIZE(process_metrics); i++)
		write_member(out, list, &process_metrics[i]);
	write_limits(out, list);
	write_percentile(out, list, P50, "process_rtt_p50_seconds", "The median of recent RTTs");
	write_percentile(out, list, P99, "process_rtt_p99_seconds",
			 "The 99th percentile of recent RTTs");
}
