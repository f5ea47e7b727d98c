// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * usage: stream [OPTION...]
 * Keeps requests posted on the model NIC, and prints a line of JSON about each round of them.
 *
 *   -q QPS  -P PEERS  -d REQUESTS_POSTED  -s BYTES  -o OPCODE  -f SEND_FLAGS  -a MAX_RD_ATOMIC
 *   -n REQUESTS_IN_A_ROUND  -r ROUNDS  -w NS_BETWEEN_ROUNDS  -p NS_BETWEEN_POLLS
 *   -k keeps the QPs until standard input ends, and runs another round for each line of it
 */
#include <getopt.h>

#include "load.h"

static struct {
	u64 qps, peers, posted, bytes, opcode, flags, reads_max, requests, rounds, pause_ns;
	bool stays;
} options = { .posted = 4, .bytes = 1 << 20, .requests = 100, .rounds = 2 };

static void parse_options(int argc, char **argv)
{
	static const char letters[] = "qPdsofanrwp";
	u64 *const numbers[] = { &options.qps,	     &options.peers,	&options.posted,
				 &options.bytes,     &options.opcode,	&options.flags,
				 &options.reads_max, &options.requests, &options.rounds,
				 &options.pause_ns,  &poll_gap_ns };
	int option;

	while ((option = getopt(argc, argv, "kq:P:d:s:o:f:a:n:r:w:p:")) != -1) {
		MUST(option != '?');
		if (option == 'k')
			options.stays = true;
		else
			*numbers[strchr(letters, option) - letters] = strtoull(optarg, NULL, 0);
	}
	MUST(optind == argc);
}

static void run_round(struct load *load)
{
	struct model_nic_settings settings;
	struct model_nic_stats stats;
	u64 time_ns;

	nic()->clear_stats();
	time_ns = load_run(load, options.requests);
	stats = nic_stats();
	nic()->get_settings(&settings);
	printf("{\"mbps\": %llu, \"time_ns\": %llu, \"longest_queue_ns\": %llu, ",
	       load_mbps(load, options.requests, time_ns), time_ns,
	       stats.longest_queue_bytes * 8 * NSEC_PER_SEC /
		       (settings.rate_bps ?: settings.port_bps));
	printf("\"wqes\": %lu, \"fenced\": %lu, \"solicited\": %lu, \"most_reads\": %lu}\n",
	       stats.wqes, stats.fenced, stats.solicited, stats.most_reads_in_flight);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	struct load load;
	char line[8];

	parse_options(argc, argv);
	load = (struct load){ .qps = options.qps,
			      .peers = options.peers,
			      .depth = options.posted,
			      .opcode = options.opcode,
			      .bytes = options.bytes,
			      .flags = options.flags,
			      .shape.reads_max = options.reads_max };
	open_test_hosts(false);
	load_open(&load);
	for (u64 round = 0; round < options.rounds; round++) {
		if (round && options.pause_ns)
			nic()->advance(options.pause_ns);
		run_round(&load);
	}
	while (options.stays && fgets(line, sizeof(line), stdin))
		run_round(&load);
	load_close(&load);
	hosts_close();
	return 0;
}
