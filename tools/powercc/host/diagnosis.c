// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "diagnosis.h"

#define UNSUPPORTED "unsupported"

static bool file_says(const char *name, const char *file, const char *word)
{
	const struct line line = device_line(name, file);

	return strstr(line.text, word);
}

/*
 * Whether a Soft-RoCE device's netdev is in this network namespace. The name does not tell, as most
 * namespaces have an eth0. But the device's GUID ends as the netdev's MAC address does.
 */
static bool netdev_is_here(const char *name)
{
	const struct line guid = device_line(name, "node_guid");
	const struct line netdev = device_line(name, "parent");
	char file[sizeof("../net//address") + sizeof(netdev.text)], end[sizeof("00:00:00")];

	snprintf(end, sizeof(end), "%.2s:%.2s:%.2s", guid.text + strlen("0000:00ff:fe"),
		 guid.text + strlen("0000:00ff:fe00:"), guid.text + strlen("0000:00ff:fe00:00"));
	snprintf(file, sizeof(file), "../net/%s/address", netdev.text);
	return file_says("", file, end);
}

u64 packets_sent(const char *name)
{
	return strtoull(device_line(name, "ports/1/hw_counters/sent_pkts").text, NULL, 10);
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
	return !strchr(name, '/') && device_has_file(name, "node_type");
}

static bool is_iwarp(const char *name)
{
	return file_says(name, "node_type", "RNIC");
}

/* Only software devices have a parent netdev. */
bool is_unsupported(const char *name)
{
	return exists(name) && (is_iwarp(name) || !device_has_file(name, "parent"));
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
	if (file_says(name, "ports/1/link_layer", "InfiniBand") ||
	    !device_has_file(name, "ports/1"))
		return verdict(
			UNSUPPORTED, "an InfiniBand port, whose hardware does the reacting",
			"enable the plugin where OpenSM runs. Current NVIDIA fabrics are managed by vendor attributes, and it is unknown whether they act on the plugin's; 'Which hardware' in osmpowercc(8) has a one-minute test");

	complain(&reason, "a hardware NIC whose driver%s reports no ACKs", driver_of(name).text);
	return verdict(UNSUPPORTED, reason.text,
		       "start each program with 'powercc run -- PROGRAM'; see powercc-run(1)");
}

static struct diagnosis diagnose_attached(const struct device *device)
{
	const char *mode = device_mode(device);

	if (!device->params.enable)
		return verdict(mode, "enable is 0", "set enable=1 with 'powercc set'");
	if (device->params.observe_only)
		return verdict(mode, "observe_only is 1, so QPs are measured and never held",
			       "set observe_only=0 with 'powercc set' to pace them");
	if (!device_has_file(device->name, "parent"))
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
	if (!netdev_is_here(name))
		return verdict(
			"not attached",
			"its netdev is in another network namespace, where Soft-RoCE works only from Linux 7.1",
			"create the device on a netdev in the host's namespace, or use a newer kernel");
	return verdict("not attached", "the module could not take this device",
		       "look for powercc in the kernel's log, and load the module again");
}
