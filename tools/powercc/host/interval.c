// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include <util/clock.h>

#include "interval.h"
#include "sysfs.h"

static bool module_has(const char *device)
{
	size_t count;
	struct device *devices = devices_get(NULL, &count);
	bool found = false;

	for (size_t i = 0; i < count; i++)
		found |= !strcmp(devices[i].name, device);
	free(devices);
	return found;
}

static struct reading complete(struct process_list programs, bool asks_module, const char *device,
			       u32 qpn)
{
	struct reading reading = { .programs = programs };

	if (asks_module)
		reading.list = flows_get(device, qpn);
	if (asks_module && !qpn)
		reading.devices = devices_get(device, &reading.device_count);
	flows_merge(&reading.list, &reading.programs.flows);
	for (size_t i = 0; i < programs.count; i++)
		ports_add(&reading.ports, programs.processes[i].device.name);
	/* A flow has a clock of its own, so this time is for the devices. */
	reading.time_ns = clock_ns();
	return reading;
}

/* Once a program has had what is asked for, the module need not have it, even if that has ended. */
struct reading reading_take(const char *device, u32 qpn)
{
	struct process_list programs = processes_get(device, qpn);
	static bool in_library;

	warn_of_hidden_processes(&programs);
	in_library |= qpn ? device && programs.flows.count : programs.count > 0;
	return complete(programs,
			!in_library ||
				(!qpn && !netlink_absence() && (!device || module_has(device))),
			device, qpn);
}

struct reading reading_take_all(void)
{
	struct reading reading = complete(processes_get(NULL, 0), !netlink_absence(), NULL, 0);
	struct dirent **entries;
	int count = list_rdma_devices(&entries);

	for (int i = 0; i < count; i++) {
		ports_add(&reading.ports, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return reading;
}

void reading_free(struct reading *reading)
{
	processes_free(&reading->programs);
	free(reading->devices);
	free(reading->ports.ports);
	free(reading->list.flows);
}

static const struct flow *find_flow(const struct flow_list *list, const struct flow *flow)
{
	const struct flow *found = NULL;

	if (list->count)
		found = bsearch(flow, list->flows, list->count, sizeof(*flow), compare_flows);
	return found && found->device_id == flow->device_id ? found : NULL;
}

struct flow_interval flow_since(const struct flow *flow, const struct reading *earlier)
{
	struct flow_interval interval = { .flow = flow, .before = find_flow(&earlier->list, flow) };
	static const struct flow none;
	const struct flow *before = interval.before ?: &none;

	for (int limit = 0; limit < LIMIT_COUNT; limit++) {
		interval.limited_ns[limit] = flow->limited_ns[limit] - before->limited_ns[limit];
		interval.time_ns += interval.limited_ns[limit];
		if (interval.limited_ns[limit] > interval.limited_ns[interval.main_limit])
			interval.main_limit = limit;
	}
	interval.time_ns = powercc_max(interval.time_ns, 1);
	interval.sent_bytes = flow->sent_bytes - before->sent_bytes;
	interval.uncut_bytes = flow->uncut_bytes - before->uncut_bytes;
	interval.stalls = flow->stalls - before->stalls;
	interval.totals = totals_since(&flow->totals, &before->totals);
	return interval;
}

struct device_interval device_since(const struct device *device, const struct reading *now,
				    const struct reading *earlier)
{
	struct device_interval interval = { .device = device };
	const struct device *before = NULL;
	struct rtts rtts = device->rtts;

	for (size_t i = 0; i < earlier->device_count; i++) {
		if (earlier->devices[i].id == device->id)
			before = &earlier->devices[i];
	}
	if (!before)
		return interval;

	interval.time_ns = now->time_ns - earlier->time_ns;
	interval.totals = totals_since(&device->totals, &before->totals);
	for (int id = 0; id < POWERCC_COUNTER_COUNT; id++)
		interval.counters[id] = powercc_excess(device->counters[id], before->counters[id]);
	rtts_subtract(&rtts, &before->rtts);
	rtts_percentiles(&rtts, interval.percentiles_ns);
	return interval;
}
