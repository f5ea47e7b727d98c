/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The client's command line. */
#ifndef POWERCC_PERF_OPTIONS_H
#define POWERCC_PERF_OPTIONS_H

#include "protocol.h"
#include "schedule.h"

#define NAP_HELP                                                                           \
	"  --nap TIME           sleep between polls of the ring; by default 0, to spin,\n" \
	"                       but 50us with under 4 CPUs for each sender\n"

/* Senders in a comparison, and so the clients that a server has at once. */
#define POWERCC_PERF_SENDERS_MAX 64

/* What only --compare uses. The texts are borrowed from argv. */
struct comparison_options {
	bool wanted;
	const char *plot;
	const char *rsh;
	const char *hosts[POWERCC_PERF_SENDERS_MAX]; /* the first is NULL, for this host */
	u32 senders;
	char *load; /* the options for every sender, quoted for a shell; owned */
};

struct client_options {
	const char *host; /* borrowed from argv, as is the source */
	const char *source;
	u16 port;
	u8 retries;
	u8 dscp;
	bool json;
	bool held; /* it is a sender of a comparison, which says when to start */
	u64 interval_ns;
	u64 gap_ns;
	u64 sleep_ns;
	struct run_plan plan; /* but for its token */
	struct schedule schedule;
	struct comparison_options comparison;
};

/* These exit with a message after a mistake. */
void parse_client_options(struct client_options *options, int argc, char **argv);
u64 option_size(const char *option, const char *text, u64 min, u64 max);
u16 option_port(const char *text);
u64 option_sleep_ns(const char *text);

#endif
