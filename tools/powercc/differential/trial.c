// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <dlfcn.h>
#include <link.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <powercc/version.h>

#include "../commands.h"
#include "../host/program_text.h"
#include "parts.h"
#include "trial.h"

/* On each QP: about 3 MB. */
#define RANDOM_REQUESTS 200

static void plain_requests(void)
{
	random_requests(1, RANDOM_REQUESTS, false);
}

static void extended_requests(void)
{
	random_requests(2, RANDOM_REQUESTS, true);
}

const struct part parts[] = {
	{ "requests", plain_requests, false },	  { "extended", extended_requests, true },
	{ "errors", error_in_the_middle, false }, { "flushes", flush_of_waiting_requests, false },
	{ "events", completion_events, false },	  {},
};

/* The file behind the links, whose name may end in the version. */
static struct message file_name(const char *path)
{
	char *real = path ? realpath(path, NULL) : NULL;
	struct message name = shown(real ? basename(real) : "unknown");

	free(real);
	return name;
}

static void print_software(const struct ibv_context *context)
{
	void *handle = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
	struct link_map *verbs = NULL;
	Dl_info provider = {};
	struct utsname system;
	struct message name;
	int version = 0;

	dladdr(context->ops.post_recv, &provider);
	printf("provider:   %s\n", file_name(provider.dli_fname).text);

	MUST(handle && !dlinfo(handle, RTLD_DI_LINKMAP, &verbs) && !uname(&system));
	name = file_name(verbs->l_name);
	/* rdma-core 44.0 has libibverbs.so.1.14.44.0. */
	if (sscanf(name.text, "libibverbs.so.1.%*[0-9].%n", &version) == EOF)
		version = 0;
	printf("rdma-core:  %s\n", name.text + version);
	printf("kernel:     %s %s\n", shown(system.release).text, shown(system.machine).text);
	printf("powercc:    %s\n", POWERCC_VERSION);
	dlclose(handle);
}

static int describe(const char *device)
{
	struct ibv_context *context = open_named_device(device);
	const struct abilities *can = &sender.can;
	struct ibv_device_attr attr;

	MUST(!ibv_query_device(context, &attr));
	printf("device:     %s, vendor %#x, part %u\n", shown(device).text, attr.vendor_id,
	       attr.vendor_part_id);
	printf("firmware:   %s\n", shown(*attr.fw_ver ? attr.fw_ver : "unknown").text);
	print_software(context);
	if (context->device->transport_type == IBV_TRANSPORT_IWARP)
		errx(EXIT_FAILURE, "%s: iWARP is never paced, as TCP controls congestion there",
		     shown(device).text);

	host_open(&sender, context, 1, false);
	probe_qps(&sender);
	printf("port:       %u, %s, GID %u\n", sender.port,
	       sender.link.link_layer == IBV_LINK_LAYER_ETHERNET ? "RoCE" : "InfiniBand",
	       sender.gid.gid_index);
	printf("tested:     WRITE, READ, SEND, immediate data%s%s%s%s\n",
	       can->inline_bytes ? ", inline data" : "", can->atomics ? ", atomics" : "",
	       can->send_ops ? ", ibv_wr_*()" : "", can->extended_cq ? ", ibv_start_poll()" : "");
	host_close(&sender);
	return EXIT_SUCCESS;
}

/* Asks the library in this process, if there is one, as "powercc doctor" would. */
static void print_pacing(const char *device)
{
	struct process_list list = processes_get_own(device);

	for (size_t i = 0; i < list.count; i++) {
		const struct process_device *sums = &list.processes[i].device;

		printf(PACING_FORMAT, sums->paced_qps, sums->traffic.cut_requests,
		       sums->traffic.totals[POWERCC_TOTAL_held_ns]);
		/* This says why. */
		if (!sums->paced_qps)
			print_program(stderr, PROGRAM ": ", &list.processes[i]);
	}
	processes_free(&list);
}

int run_trial(const char *device, const char *name)
{
	const struct part *part = parts;

	/* What it has seen before a crash or a hang is part of the report. */
	setlinebuf(stdout);
	if (!strcmp(name, DESCRIBING_PART))
		return describe(device);
	while (part->name && strcmp(part->name, name) != 0)
		part++;
	if (!part->name)
		errx(EXIT_USAGE, "--part: there is no '%s'; see 'powercc doctor --help'",
		     shown(name).text);

	hosts_open(device, device, part->extended);
	probe_qps(&sender);
	if (part->extended && !sender.can.send_ops && !sender.can.extended_cq) {
		hosts_close();
		return EXIT_NOT_OFFERED;
	}
	part->run();
	print_pacing(device);
	hosts_close();
	return EXIT_SUCCESS;
}
