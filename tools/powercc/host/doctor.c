// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc doctor: whether each RDMA device is paced, and if not why, and what slows its traffic. */
#include <err.h>
#include <stdlib.h>
#include <time.h>

#include "../commands.h"
#include "../differential/device_test.h"
#include "../print.h"
#include "diagnosis.h"
#include "findings.h"
#include "program_text.h"
#include "services.h"

static const struct usage usage = {
	.name = "doctor",
	.help = "[--interval TIME] [--json]\n"
		"   or: powercc doctor --test DEVICE [--timeout TIME] [--part PART]\n"
		"\n"
		"Says for each RDMA device whether it is paced, and if not, why and what to do.\n"
		"It lists the programs under 'powercc run', and which of their QPs are not paced.\n"
		"It also watches the traffic, and names what slows it, with a remedy.\n"
		"The exit status is 0 if some device is paced, and so is every one that could be.\n"
		"\n"
		"  --interval TIME  how long to watch (1s)\n" JSON_HELP
		"  --test DEVICE  instead, test in loopback that a program sees the same under\n"
		"                'powercc run' as without, and print a report; 0 means a pass\n"
		"  --timeout TIME  give the test up after this long (50s)\n"
		"  --part requests|extended|errors|flushes|events  only print what this part sees\n"
		"\n"
		"Examples:\n"
		"  powercc doctor\n"
		"  powercc doctor --test mlx5_0\n",
	.options = (const struct option[]){ HELP_OPTION,
					    JSON_OPTION,
					    { "interval", required_argument, NULL, 'i' },
					    { "test", required_argument, NULL, 't' },
					    { "timeout", required_argument, NULL, 'T' },
					    { "part", required_argument, NULL, 'p' },
					    {} },
};

/* An RDMA device of this machine. */
struct patient {
	struct dirent *entry;
	u64 packets; /* sent in the interval */
};

struct examination {
	struct patient *patients;
	int count;
	struct reading earlier;
	struct reading now;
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

/* It does not wait if there is nothing to watch. */
static struct examination examine(u64 interval_ns)
{
	const struct timespec pause = { (time_t)(interval_ns / NSEC_PER_SEC),
					(long)(interval_ns % NSEC_PER_SEC) };
	struct examination exam = { .earlier = reading_take_all() };
	bool watch = exam.earlier.device_count || exam.earlier.programs.count ||
		     exam.earlier.ports.count;
	struct dirent **entries;

	exam.count = list_rdma_devices(&entries);
	for (int i = 0; i < exam.count; i++) {
		exam.patients = grow_array(exam.patients, i, sizeof(*exam.patients));
		exam.patients[i] = (struct patient){ entries[i], packets_sent(entries[i]->d_name) };
		watch |= !is_unsupported(entries[i]->d_name);
	}
	free(entries);

	if (watch)
		nanosleep(&pause, NULL);

	exam.now = reading_take_all();
	warn_of_hidden_processes(&exam.now.programs);
	find_services(&exam.now.list);
	for (int i = 0; i < exam.count; i++) {
		struct patient *patient = &exam.patients[i];

		patient->packets =
			powercc_excess(packets_sent(patient->entry->d_name), patient->packets);
	}
	return exam;
}

static void examination_free(struct examination *exam)
{
	for (int i = 0; i < exam->count; i++)
		free(exam->patients[i].entry);
	free(exam->patients);
	reading_free(&exam->earlier);
	reading_free(&exam->now);
}

static void print_report(const char *name, const struct diagnosis *diagnosis,
			 const struct findings *findings)
{
	printf("%s: %s: %s\n", shown(name).text, diagnosis->state, diagnosis->reason.text);
	if (diagnosis->advice)
		printf("    what to do: %s\n", diagnosis->advice);
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->list[i];

		printf("    %s: %s\n        what to do: %s\n", finding->name, finding->text.text,
		       finding->remedy);
	}
}

static json_t *findings_json(const struct findings *findings)
{
	json_t *list = json_array();

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->list[i];

		json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:O}", "name", finding->name,
						      "reason", finding->text.text, "advice",
						      finding->remedy, "qpns", finding->qpns));
	}
	return list;
}

static void print_ports(const struct examination *exam, const char *device)
{
	for (size_t i = 0; i < exam->now.ports.count; i++) {
		const struct port *port = &exam->now.ports.ports[i];

		if (!strcmp(port->device, device))
			printf("    port %u so far: %s\n", port->number,
			       format_port_counts(port).text);
	}
}

static json_t *ports_json(const struct examination *exam, const char *device)
{
	json_t *list = json_array();

	for (size_t i = 0; i < exam->now.ports.count; i++) {
		const struct port *port = &exam->now.ports.ports[i];

		if (!strcmp(port->device, device))
			json_array_append_new(list, port_interval_json(port, &exam->earlier.ports));
	}
	return list;
}

/* Adds to the array @list, or prints if that is NULL. Returns whether the device is paced. */
static bool report(const struct examination *exam, const struct patient *patient, json_t *list)
{
	const struct device *device =
		find_device(exam->now.devices, exam->now.device_count, patient->entry->d_name);
	const char *name = device ? device->name : patient->entry->d_name;
	const struct process_list *programs = &exam->now.programs;
	struct diagnosis diagnosis = diagnose(name, device);
	bool in_library = strcmp(diagnosis.state, "paced") != 0 && programs_pace(programs, name);
	bool in_module = device && device->params.enable;
	struct findings findings = {};
	bool paced;

	if (in_library)
		diagnosis = (struct diagnosis){ "paced",
						{ "only the programs under 'powercc run'" },
						NULL };
	paced = !strcmp(diagnosis.state, "paced");

	if (in_module)
		examine_traffic(&findings, device, &exam->now, &exam->earlier);
	else
		examine_programs(&findings, name, &exam->now, &exam->earlier);
	if (!in_library && !in_module)
		examine_untracked(&findings, patient->packets);

	if (list) {
		json_array_append_new(
			list,
			json_pack("{s:o, s:b, s:s, s:s, s:s?, s:o, s:o, s:o}", "name",
				  name_json(name), "paced", paced, "state", diagnosis.state,
				  "reason", diagnosis.reason.text, "advice", diagnosis.advice,
				  "findings", findings_json(&findings), "programs",
				  programs_json(programs, name), "ports", ports_json(exam, name)));
	} else {
		print_report(name, &diagnosis, &findings);
		print_programs(programs, name);
		print_ports(exam, name);
	}
	findings_free(&findings);
	return paced;
}

int doctor_main(int argc, char **argv)
{
	bool json = false, some_paced = false, some_left = false;
	u64 interval_ns = NSEC_PER_SEC;
	struct examination exam;
	struct device_test test = {};
	json_t *list;
	int option;

	while ((option = next_option(&usage, argc, argv, &json)) != -1) {
		if (option == 't')
			test.device = optarg;
		else if (option == 'T')
			test.timeout_ns = option_time("--timeout", optarg);
		else if (option == 'p')
			test.part = optarg;
		else
			interval_ns = option_time("--interval", optarg);
	}
	if (test.device ? json : test.part || test.timeout_ns)
		errx(EXIT_USAGE, "--timeout and --part go with --test, and --json does not");
	if (test.device)
		return test_device(&test);

	exam = examine(interval_ns);
	list = json ? json_array() : NULL;
	for (int i = 0; i < exam.count; i++) {
		if (report(&exam, &exam.patients[i], list))
			some_paced = true;
		else if (!is_unsupported(exam.patients[i].entry->d_name))
			some_left = true;
	}

	if (json)
		print_json(json_pack("{s:b, s:o}", "module_loaded", !netlink_absence(), "devices",
				     list));
	else if (!exam.count)
		puts("No RDMA device. For Soft-RoCE: rdma link add rxe0 type rxe netdev NETDEV");
	examination_free(&exam);
	return some_paced && !some_left ? EXIT_SUCCESS : EXIT_FAILURE;
}
