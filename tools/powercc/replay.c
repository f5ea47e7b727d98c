// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc replay: the module's law, run over a trace. */
#include <err.h>
#include <stdlib.h>

#include "commands.h"
#include "options.h"
#include "trace.h"

struct replay {
	struct powercc_params params;
	struct powercc_law law;
	bool header_written;
};

/* The others concern packets, and a trace has none. */
static bool affects_law(int id)
{
	return id != POWERCC_SETTING_enable && id != POWERCC_SETTING_window;
}

static void print_help(void)
{
	puts("usage: powercc replay [--profile PROFILE] --line-rate RATE [OPTION...] FILE\n"
	     "\n"
	     "Runs the rate law over a CSV file with the columns time_ns, rtt_ns, ack_seq,\n"
	     "snd_nxt and ecn, and prints them with the law's state after each ACK. A FILE\n"
	     "of - is standard input. The options have the defaults of the module's settings.\n");
	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		if (affects_law(id))
			setting_option_help(stdout, id);
	}
	puts("\nExample:\n"
	     "  powercc replay --profile evolved --line-rate 25G --base-rtt 28960ns acks.csv");
}

static void parse_options(int argc, char **argv, struct powercc_params *params)
{
	struct option options[POWERCC_SETTING_COUNT + 2] = { { "help", no_argument, NULL, 'h' } };
	struct powercc_choices choices = {};
	int count = 1;
	int option;

	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		if (affects_law(id))
			options[count++] = setting_option(id);
	}

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'h') {
			print_help();
			exit(EXIT_SUCCESS);
		}
		if (option < SETTING_OPTION_BASE)
			errx(EXIT_USAGE, "see 'powercc replay --help'");
		setting_option_parse(&choices, option - SETTING_OPTION_BASE, optarg);
	}

	if (!choices.given[POWERCC_SETTING_line_rate_bps])
		errx(EXIT_USAGE, "replay needs --line-rate; see 'powercc replay --help'");
	if (!powercc_resolve(params, &choices, 0))
		errx(EXIT_USAGE, "--min-rate is above --line-rate");
	if (optind != argc - 1)
		errx(EXIT_USAGE, "replay takes one FILE, or - for standard input");
	if (params->min_rate_bps == params->line_rate_bps &&
	    !choices.given[POWERCC_SETTING_min_rate_bps])
		warnx("the profile's minimum rate leaves the rate no room to move; set --min-rate");
}

/* Not before the input has shown itself to be a trace. */
static void write_header_once(struct replay *replay)
{
	if (!replay->header_written)
		trace_write_header(stdout);
	replay->header_written = true;
}

static void replay_row(const struct powercc_ack *ack, void *data)
{
	struct replay *replay = data;

	powercc_law_ack(&replay->law, &replay->params, *ack);
	write_header_once(replay);
	trace_write_row(stdout, ack, &replay->law);
}

int replay_main(int argc, char **argv)
{
	struct replay replay = {};
	bool from_stdin;
	FILE *in;

	parse_options(argc, argv, &replay.params);
	from_stdin = !strcmp(argv[optind], "-");
	in = from_stdin ? stdin : fopen(argv[optind], "r");
	if (!in)
		err(EXIT_FAILURE, "%s", argv[optind]);

	powercc_law_init(&replay.law, &replay.params);
	trace_read(in, from_stdin ? "standard input" : argv[optind], replay_row, &replay);
	write_header_once(&replay);
	fclose(in);
	return EXIT_SUCCESS;
}
