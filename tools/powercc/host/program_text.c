// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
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

static void print_program(const struct process *process)
{
	struct message who;

	complain(&who, "    %s[%u]:", shown(process->command).text, process->pid);
	write_process_device(stdout, who.text, &process->device);
}

void print_programs(const struct process_list *list, const char *device)
{
	for (size_t i = 0; i < list->count; i++) {
		if (is_on(&list->processes[i], device))
			print_program(&list->processes[i]);
	}
}

static json_t *program_json(const struct process *process)
{
	const struct process_device *device = &process->device;
	json_t *unpaced = json_object();
	json_t *object = json_pack("{s:I, s:o, s:b}", "pid", (json_int_t)process->pid, "command",
				   name_json(process->command), "observes", device->observes != 0);

	for (int reason = 0; reason < PROCESS_REASON_COUNT; reason++)
		set_number(unpaced, process_reasons[reason].name, device->unpaced_qps[reason]);
	set_number(object, "qps", device->paced_qps);
	json_object_set_new(object, "unpaced_qps", unpaced);
	return object;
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
