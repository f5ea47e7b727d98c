// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "diagnosis.h"

#define UNSUPPORTED "unsupported"

struct path {
	char text[PATH_MAX];
};

/* libibverbs's variable moves sysfs here too. */
static struct path device_path(const char *name, const char *file)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "%s/class/infiniband/%s/%s",
		 getenv("SYSFS_PATH") ?: "/sys", name, file);
	return path;
}

static int is_visible(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

int list_rdma_devices(struct dirent ***found)
{
	const struct path path = device_path("", "");
	int count = scandir(path.text, found, is_visible, versionsort);

	if (count >= 0)
		return count;
	if (errno != ENOENT)
		err(EXIT_FAILURE, "%s", path.text);
	*found = NULL;
	return 0;
}

static bool has_file(const char *name, const char *file)
{
	return !access(device_path(name, file).text, F_OK);
}

static bool file_says(const char *name, const char *file, const char *word)
{
	FILE *in = fopen(device_path(name, file).text, "r");
	char line[64];
	bool found;

	if (!in)
		return false;
	found = fgets(line, sizeof(line), in) && strstr(line, word);
	fclose(in);
	return found;
}

static struct message driver_of(const char *name)
{
	char *target = realpath(device_path(name, "device/driver").text, NULL);
	struct message driver = {};

	if (target)
		complain(&driver, " (%s)", basename(target));
	free(target);
	return driver;
}

static bool exists(const char *name)
{
	return !strchr(name, '/') && has_file(name, "node_type");
}

static bool is_iwarp(const char *name)
{
	return file_says(name, "node_type", "RNIC");
}

/* Only software devices have a parent netdev. */
bool is_unsupported(const char *name)
{
	return exists(name) && (is_iwarp(name) || !has_file(name, "parent"));
}

static struct diagnosis verdict(const char *state, const char *reason, const char *advice)
{
	struct diagnosis diagnosis = { .state = state, .advice = advice };

	complain(&diagnosis.reason, "%s", reason);
	return diagnosis;
}

static struct diagnosis diagnose_unsupported(const char *name)
{
	struct message reason;

	if (is_iwarp(name))
		return verdict(UNSUPPORTED, "an iWARP device, which runs over TCP",
			       "nothing: TCP's own congestion control applies");
	if (file_says(name, "ports/1/link_layer", "InfiniBand") || !has_file(name, "ports/1"))
		return verdict(UNSUPPORTED, "an InfiniBand port, whose hardware does the reacting",
			       "enable the plugin where OpenSM runs; see osmpowercc(8)");

	complain(&reason, "a hardware NIC whose driver%s reports no ACKs", driver_of(name).text);
	return verdict(UNSUPPORTED, reason.text,
		       "use the NIC's own congestion control, such as DCQCN");
}

static struct diagnosis diagnose_attached(const struct device *device)
{
	const char *mode = device_mode(device);

	if (!device->params.enable)
		return verdict(mode, "enable is 0", "set enable=1 with 'powercc set'");
	if (device->params.observe_only)
		return verdict(mode, "observe_only is 1, so QPs are measured and never held",
			       "set observe_only=0 with 'powercc set' to pace them");
	if (!has_file(device->name, "parent"))
		return verdict(mode, "its driver reports ACKs and sets the rates", NULL);
	if (file_says(device->name, "ports/1/state", "DOWN"))
		return verdict(mode, "Soft-RoCE, whose link is down",
			       "bring its network device up");
	return verdict(mode, "Soft-RoCE, for reliable connections", NULL);
}

struct diagnosis diagnose(const char *name, const struct device *device)
{
	if (device)
		return diagnose_attached(device);
	if (!exists(name))
		return verdict("not found", "no RDMA device has this name", "see 'rdma link'");
	if (is_unsupported(name))
		return diagnose_unsupported(name);
	if (netlink_absence())
		return verdict("not attached", netlink_absence()->cause, netlink_absence()->remedy);
	return verdict("not attached", "the module could not take this device",
		       "look for powercc in the kernel's log, and load the module again");
}
