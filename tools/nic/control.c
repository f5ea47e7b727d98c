// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What model_nic.h promises. */
#include <inttypes.h>
#include <stdio.h>
#include <util/text.h>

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

#define SHOW(name) add_item(&line, "model NIC: ", " ", #name "=%" PRIu64, all.name)

static void __attribute__((destructor)) print_stats(void)
{
	struct model_nic_stats all;
	struct message line = {};

	if (!options.print_stats || !is_virtual())
		return;
	get_stats(&all);
	SHOW(commands);
	SHOW(doorbells);
	SHOW(wqes);
	SHOW(bytes);
	SHOW(cqes);
	SHOW(events);
	SHOW(longest_message);
	SHOW(packets);
	SHOW(retransmitted);
	SHOW(drops);
	SHOW(timeouts);
	SHOW(longest_queue_bytes);
	SHOW(mean_queue_bytes);
	/* After what the program has printed. */
	fflush(stdout);
	fprintf(stderr, "%s\n", line.text);
}
