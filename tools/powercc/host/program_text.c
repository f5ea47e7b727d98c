// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "flow_text.h"
#include "program_text.h"

static bool is_on(const struct process *process, const char *device)
{
	return !strcmp(process->device.name, device);
}

bool programs_pace(const struct process_list *list, const char *device)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct process *process = &list->processes[i];

		if (is_on(process, device) && process->device.paced_qps &&
		    !process->device.observes)
			return true;
	}
	return false;
}

void print_program(FILE *out, const char *prefix, const struct process *process)
{
	struct report report = {};
	struct message who;

	complain(&who, "%s%s[%u]:", prefix, shown(process->command).text, process->pid);
	report_add_lines(&report, who.text, &process->device);
	fputs(report.text, out);
}

void print_programs(const struct process_list *list, const char *device)
{
	for (size_t i = 0; i < list->count; i++) {
		if (is_on(&list->processes[i], device))
			print_program(stdout, "    ", &list->processes[i]);
	}
}

json_t *program_json(const struct process *process)
{
	json_t *object =
		json_pack("{s:I, s:o, s:o}", "pid", (json_int_t)process->pid, "command",
			  name_json(process->command), "device", name_json(process->device.name));
	struct report report = {};

	report_add(&report, "{");
	report_add_members(&report, &process->device);
	report_add(&report, "}");
	json_object_update_new(object, json_loads(report.text, 0, NULL));
	set_number(object, "stalled_qps", process->stalled_qps);
	return with_job(object, &process->job);
}

json_t *programs_json(const struct process_list *list, const char *device)
{
	json_t *array = json_array();

	for (size_t i = 0; i < list->count; i++) {
		if (is_on(&list->processes[i], device))
			json_array_append_new(array, program_json(&list->processes[i]));
	}
	return array;
}

struct program_sums programs_sum(const struct process_list *list, const char *device)
{
	struct program_sums sums = {};

	for (size_t i = 0; i < list->count; i++) {
		const struct process *process = &list->processes[i];

		if (!is_on(process, device))
			continue;
		sums.count++;
		sums.stalled_qps += process->stalled_qps;
		sums.stalls += process->device.traffic.stalls;
		sums.uncut_requests += process->device.traffic.uncut_requests;
		for (int reason = 0; reason < PROCESS_REASON_COUNT; reason++)
			sums.unpaced_qps[reason] += process->device.unpaced_qps[reason];
	}
	return sums;
}

struct message format_unpaced_qps(const struct program_sums *sums)
{
	struct message text = {};

	for (int reason = 0; reason < PROCESS_REASON_COUNT; reason++) {
		if (sums->unpaced_qps[reason])
			add_item(&text, "", ", ", "%llu %s", sums->unpaced_qps[reason],
				 process_reasons[reason].name);
	}
	return text;
}
