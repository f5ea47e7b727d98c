/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The client's command line. */
#ifndef POWERCC_PERF_OPTIONS_H
#define POWERCC_PERF_OPTIONS_H

#include "protocol.h"
#include "schedule.h"

#define NAP_HELP                                                                           \
	"  --nap TIME           sleep between polls of the ring; by default 0, to spin,\n" \
	"                       but 50us with fewer than 4 CPUs\n"

struct client_options {
	const char *host; /* borrowed from argv, as is the source */
	const char *source;
	u16 port;
	u8 retries;
	u8 dscp;
	bool json;
	u64 interval_ns;
	u64 gap_ns;
	u64 sleep_ns;
	struct run_plan plan; /* but for its token */
	struct schedule schedule;
};

/* These exit with a message after a mistake. */
void parse_client_options(struct client_options *options, int argc, char **argv);
u64 option_size(const char *option, const char *text, u64 min, u64 max);
u16 option_port(const char *text);
u64 option_sleep_ns(const char *text);

#endif
