// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc replay: the module's law, run over a trace. */
#include <err.h>
#include <stdlib.h>

#include "../commands.h"
#include "../host/ignored.h"
#include "plot.h"

/* getopt_long() returns this plus a setting's id. */
#define SETTING_OPTION 256

struct replay {
	struct powercc_choices choices; /* from the command line */
	struct powercc_params params;
	struct powercc_params recorded; /* in the last state row */
	struct powercc_law law;
	u64 row_ns; /* of the last row */
	struct plot plot; /* if it has a path */
	bool started;
	bool warned;
};

/* The others concern packets, and a trace has none. */
static bool affects_law(int id)
{
	return id != POWERCC_SETTING_enable && id != POWERCC_SETTING_window &&
	       id != POWERCC_SETTING_observe_only && id != POWERCC_SETTING_ecn;
}

static struct spelling option_name(int id)
{
	return setting_spelling(&powercc_settings[id], SPELLINGS - 1);
}

static void print_settings(FILE *out)
{
	write_help_item(out, "--plot PICTURE", "also draw it, as .svg or .png, with gnuplot");
	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		struct message item;

		complain(&item, "--%s %s", option_name(id).text,
			 describe_values(&powercc_settings[id]).text);
		if (affects_law(id))
			write_help_item(out, item.text, powercc_settings[id].description);
	}
	fputs("\nExamples:\n"
	      "  powercc replay --plot qp17.svg qp17.csv > /dev/null\n"
	      "  powercc replay --profile evolved --line-rate 25G --base-rtt 28960ns acks.csv\n",
	      out);
}

static struct option options[POWERCC_SETTING_COUNT + 3] = {
	HELP_OPTION, { "plot", required_argument, NULL, 'p' }
};

static const struct usage usage = {
	.name = "replay",
	.help = "[OPTION...] FILE\n"
		"\n"
		"Runs the rate law over a CSV file with the columns time_ns, rtt_ns, ack_seq,\n"
		"snd_nxt and ecn, and prints them with the law's state after each ACK. A FILE\n"
		"of - is standard input. A trace from 'powercc record' brings its settings, which\n"
		"the options change; any other needs --line-rate, and has the module's defaults.\n"
		"\n",
	.more_help = print_settings,
	.options = options,
	.operands = "one FILE, or - for standard input",
	.least = 1,
	.most = 1,
};

static void declare_settings(void)
{
	static struct spelling names[POWERCC_SETTING_COUNT];
	struct option *option = options;

	while (option->name)
		option++;
	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		names[id] = option_name(id);
		if (affects_law(id))
			*option++ = (struct option){ names[id].text, required_argument, NULL,
						     SETTING_OPTION + id };
	}
}

static void choose(struct powercc_choices *choices, int id, const char *text)
{
	struct message problem;

	choices->values.by_id[id] = 0;
	choices->given[id] = strcasecmp(text, "default") != 0;
	if (choices->given[id] &&
	    parse_value(&powercc_settings[id], text, &choices->values.by_id[id], &problem))
		errx(EXIT_USAGE, "--%s: %s", option_name(id).text, problem.text);
}

static void warn_of_ignored_options(const struct replay *replay)
{
	struct powercc_choices given = replay->choices;

	given.values.profile = replay->params.profile;
	warn_of_ignored(NULL, &given, U32_MAX);
}

static void resolve(struct replay *replay, const struct powercc_choices *choices)
{
	if (!powercc_resolve(&replay->params, choices, 0) &&
	    replay->choices.given[POWERCC_SETTING_min_rate_bps])
		errx(EXIT_USAGE, "--min-rate is above --line-rate");
	if (!replay->started)
		warn_of_ignored_options(replay);
	if (!replay->started && replay->params.min_rate_bps == replay->params.line_rate_bps &&
	    !choices->given[POWERCC_SETTING_min_rate_bps])
		warnx("the profile's minimum rate leaves the rate no room to move; set --min-rate");
}

static void start_from_options(struct replay *replay)
{
	if (!replay->choices.given[POWERCC_SETTING_line_rate_bps])
		errx(EXIT_USAGE, "replay needs --line-rate; see 'powercc replay --help'");
	resolve(replay, &replay->choices);
	powercc_law_init(&replay->law, &replay->params);
}

static void warn_of_earlier_law(struct replay *replay, const struct trace_row *row)
{
	if (replay->warned)
		return;
	warnx("adaptive has changed since this was recorded, so the results will not match the recording's");
	warnx("the present law starts as for a new QP at time_ns %llu, and its rates say little, as the RTTs do not answer them",
	      row->ack.now_ns);
	replay->warned = true;
}

/* A state row that changes no setting stands for a pause, which a law of our own has yet to see. */
static void follow_state(struct replay *replay, const struct trace_row *row)
{
	if (!memcmp(replay->recorded.by_id, row->params.by_id, sizeof(row->params.by_id)))
		powercc_law_resume(&replay->law, &replay->params, row->ack.now_ns - replay->row_ns,
				   1);
}

/*
 * The law itself never leaves these bounds, but an edited row may. QPs that have gone idle since the
 * last ACK still count in the rate of adaptive, so the row's number of QPs does not limit that.
 */
static void load_state(struct replay *replay, const struct trace_row *row)
{
	struct powercc_params bounds = replay->params;

	if (powercc_is_adaptive(&bounds))
		bounds.line_rate_bps = POWERCC_RATE_MAX_BPS;
	replay->law = powercc_law_load(&row->state);
	powercc_law_bound(&replay->law, &bounds, 1);
}

/* Another profile has no use for the recorded law's state, nor for its settings but the line rate. */
static void take_state(struct replay *replay, const struct trace_row *row)
{
	struct powercc_choices choices = replay->choices;
	u64 profile = replay->params.profile;
	bool same_law = !choices.given[POWERCC_SETTING_profile] ||
			choices.values.profile == row->params.profile;

	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		if (!choices.given[id] && (same_law || id == POWERCC_SETTING_line_rate_bps)) {
			choices.values.by_id[id] = row->params.by_id[id];
			choices.given[id] = true;
		}
	}
	resolve(replay, &choices);

	if (same_law && row->earlier_law && powercc_is_adaptive(&replay->params)) {
		warn_of_earlier_law(replay, row);
		same_law = false;
	}

	if (same_law)
		load_state(replay, row);
	else if (!replay->started || profile != replay->params.profile)
		powercc_law_init(&replay->law, &replay->params);
	else
		follow_state(replay, row);
	replay->recorded = row->params;

	if (!same_law ||
	    memcmp(replay->params.by_id, row->params.by_id, sizeof(row->params.by_id)) != 0)
		powercc_law_bound(&replay->law, &replay->params,
				  powercc_is_adaptive(&replay->params) ? row->ack.qps : 1);
}

static void replay_row(struct trace_row *row, void *data)
{
	struct replay *replay = data;

	if (row->event == POWERCC_EVENT_STATE)
		take_state(replay, row);
	else if (!replay->started)
		start_from_options(replay);

	if (row->event == POWERCC_EVENT_ACK || row->event == POWERCC_EVENT_NAK)
		powercc_law_ack(&replay->law, &replay->params, row->ack);
	if (row->event == POWERCC_EVENT_NAK || row->event == POWERCC_EVENT_TIMEOUT)
		powercc_law_loss(&replay->law, &replay->params, row->ack.qps);

	if (!replay->started)
		trace_write_header(stdout, row->recorded);
	replay->started = true;
	replay->row_ns = row->ack.now_ns;

	row->params = replay->params;
	row->state = powercc_law_save(&replay->law);
	trace_write_row(stdout, row, &replay->law);
	if (replay->plot.picture.path)
		plot_add(&replay->plot, row, &replay->law);
}

int replay_main(int argc, char **argv)
{
	struct replay replay = {};
	bool from_stdin;
	int option;
	FILE *in;

	declare_settings();
	while ((option = next_option(&usage, argc, argv, NULL)) != -1) {
		if (option == 'p')
			plot_begin(&replay.plot, optarg);
		else
			choose(&replay.choices, option - SETTING_OPTION, optarg);
	}
	if (replay.choices.given[POWERCC_SETTING_line_rate_bps] &&
	    !powercc_resolve(&replay.params, &replay.choices, 0))
		errx(EXIT_USAGE, "--min-rate is above --line-rate");

	from_stdin = !strcmp(argv[optind], "-");
	in = from_stdin ? stdin : fopen(argv[optind], "r");
	if (!in)
		err(EXIT_FAILURE, "%s", argv[optind]);

	trace_read(in, from_stdin ? "standard input" : argv[optind], replay_row, &replay);
	/* The picture would get descriptor 0, which gnuplot needs for its script. */
	if (!from_stdin)
		fclose(in);
	if (!replay.started) {
		start_from_options(&replay);
		trace_write_header(stdout, false);
	}
	if (replay.plot.picture.path)
		plot_finish(&replay.plot);
	return EXIT_SUCCESS;
}
