// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc doctor: whether each RDMA device is paced, and if not why. */
#include <stdlib.h>

#include "commands.h"
#include "diagnosis.h"
#include "json.h"

static const struct usage usage = {
	.name = "doctor",
	.help = "[--json]\n"
		"\n"
		"Says for each RDMA device whether it is paced, and if not, why and what to do.\n"
		"The exit status is 0 if some device is paced, and so is every one that could be.\n"
		"\n" JSON_HELP "\n"
		"Example:\n"
		"  powercc doctor\n",
	.options = (const struct option[]){ HELP_OPTION, JSON_OPTION, {} },
};

/* sysfs has an exclamation mark for each slash in a name. */
static const struct device *find_device(const struct device *devices, size_t count,
					const char *entry)
{
	for (const struct device *device = devices; device < devices + count; device++) {
		const char *at = device->name, *other = entry;

		while (*at && (*at == '/' ? '!' : *at) == *other) {
			at++;
			other++;
		}
		if (!*at && !*other)
			return device;
	}
	return NULL;
}

static void print_diagnosis(const char *name, const struct diagnosis *diagnosis)
{
	printf("%s: %s: %s\n", shown(name).text, diagnosis->state, diagnosis->reason.text);
	if (diagnosis->advice)
		printf("    what to do: %s\n", diagnosis->advice);
}

int doctor_main(int argc, char **argv)
{
	bool json = false, some_paced = false, some_left = false;
	struct device *devices;
	struct dirent **entries;
	size_t device_count = 0;
	json_t *list;
	int count;

	next_option(&usage, argc, argv, &json);
	devices = netlink_absence() ? NULL : devices_get(NULL, &device_count);
	count = list_rdma_devices(&entries);
	list = json_array();

	for (int i = 0; i < count; i++) {
		const struct device *device =
			find_device(devices, device_count, entries[i]->d_name);
		const char *name = device ? device->name : entries[i]->d_name;
		const struct diagnosis diagnosis = diagnose(name, device);
		bool paced = !strcmp(diagnosis.state, "paced");

		some_paced |= paced;
		some_left |= !paced && !is_unsupported(name);
		json_array_append_new(
			list, json_pack("{s:o, s:b, s:s, s:s, s:s?}", "name", name_json(name),
					"paced", paced, "state", diagnosis.state, "reason",
					diagnosis.reason.text, "advice", diagnosis.advice));
		if (!json)
			print_diagnosis(name, &diagnosis);
		free(entries[i]);
	}

	if (json)
		print_json(json_pack("{s:b, s:O}", "module_loaded", !netlink_absence(), "devices",
				     list));
	else if (!count)
		puts("No RDMA device. For Soft-RoCE: rdma link add rxe0 type rxe netdev NETDEV");
	json_decref(list);
	free(entries);
	free(devices);
	return some_paced && !some_left ? EXIT_SUCCESS : EXIT_FAILURE;
}
