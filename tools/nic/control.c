// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What model_nic.h promises. */
#include <inttypes.h>
#include <stdio.h>

#include "hardware/link.h"
#include "libc.h"
#include "settings.h"
#include "time/lock.h"
#include "time/timers.h"
#include "time/turns.h"

static void lock_loaded(void)
{
	nic_lock();
	settings_load();
}

static void get_settings(struct model_nic_settings *copy)
{
	lock_loaded();
	*copy = settings;
	nic_unlock();
}

static void set_settings(const struct model_nic_settings *wanted)
{
	if (!wanted->port_bps)
		die("a port needs a rate");
	lock_loaded();
	nic_timestamp(); /* The old drift holds until now. */
	settings = *wanted;
	turns_settings_changed();
	nic_unlock();
}

static void get_stats(struct model_nic_stats *copy)
{
	nic_lock();
	*copy = stats;
	copy->mean_queue_bytes = link_mean_queue();
	nic_unlock();
}

static void clear_stats(void)
{
	nic_lock();
	stats = (struct model_nic_stats){};
	link_clear_mean_queue();
	nic_unlock();
}

static void outage(uint64_t ns)
{
	nic_lock();
	link_outage(ns);
	nic_unlock();
}

static void advance(uint64_t ns)
{
	if (is_virtual())
		turns_advance(ns);
}

static uint64_t now_ns(void)
{
	return virtual_monotonic_ns();
}

EXPORT const struct model_nic model_nic_control = {
	get_settings, set_settings, get_stats, clear_stats, outage, advance, now_ns,
};

static void __attribute__((destructor)) print_stats(void)
{
	struct model_nic_stats all;

	if (!options.print_stats || !is_virtual())
		return;
	get_stats(&all);
#define SHOW(name) " " #name "=%" PRIu64
	fprintf(stderr,
		"model NIC:" SHOW(commands) SHOW(doorbells) SHOW(wqes) SHOW(bytes) SHOW(cqes)
			SHOW(events) SHOW(longest_message) SHOW(packets) SHOW(retransmitted)
				SHOW(drops) SHOW(timeouts) SHOW(longest_queue_bytes)
					SHOW(mean_queue_bytes) "\n",
		all.commands, all.doorbells, all.wqes, all.bytes, all.cqes, all.events,
		all.longest_message, all.packets, all.retransmitted, all.drops, all.timeouts,
		all.longest_queue_bytes, all.mean_queue_bytes);
}
