// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The metrics of programs under "powercc run". Each has series of its own, which end with it. */
#include "../host/processes.h"
#include "prometheus.h"

static json_t *process_labels(const struct process *process)
{
	return json_pack("{s:o, s:I, s:o}", "device", name_json(process->device.name), "pid",
			 (json_int_t)process->pid, "command", name_json(process->command));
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

void write_process_metrics(FILE *out, const struct process_list *list)
{
	if (!list->count)
		return;

	write_qps(out, list);
	for (int id = 0; id < POWERCC_TOTAL_COUNT; id++) {
		/* The NIC retransmits without a word. */
		if (id != POWERCC_TOTAL_retransmitted_bytes)
			write_total(out, list, id);
	}
}
