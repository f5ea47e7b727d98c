// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc perf client --compare: the same load without and with powercc. */
#include <err.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <util/gnuplot.h>

#include "../host/port.h"
#include "../print.h"
#include "perf.h"
#include "report.h"
#include "sender.h"

#define ROW "%-34s%12s%12s\n"

#define SCRIPT                                                                   \
	"set multiplot layout 2,1; set style data linespoints\n"                 \
	"set ylabel 'goodput, bit/s'; set yrange [0:*]; set format y '%.0s%c'\n" \
	"plot points using 1:2 title 'without', '' using 1:4 title 'with powercc'\n"

#define LATENCY_SCRIPT                                                \
	"set ylabel 'longest round trip, us'; set xlabel 'seconds'\n" \
	"set yrange [*:*]; set logscale y; set format y '%g'\n"       \
	"plot points using 1:3 title 'without', '' using 1:5 title 'with powercc'\n"

enum side {
	WITHOUT,
	WITH,
	SIDE_COUNT,
};

static const char *const side_names[SIDE_COUNT] = { "without", "with" };

/* A member of the senders' reports, and what the table makes of it. */
struct figure {
	const char *label;
	const char *object; /* that has the member, or NULL for the report itself */
	const char *key;
	double (*combine)(double so_far, double next);
	double unit;
	int decimals;
};

/* NAN stands for no value, as in fmin() and fmax(). */
static double add(double so_far, double next)
{
	return isnan(so_far) || isnan(next) ? fmax(so_far, next) : so_far + next;
}

/* A sender with no round trip at all is the worst, and leaves none to show. */
static double worst(double so_far, double next)
{
	return isnan(next) ? INFINITY : fmax(so_far, next);
}

static const struct figure figures[] = {
	{ "goodput, Mbit/s", NULL, "run_goodput_bps", add, 1e6, 1 },
	{ "  of the slowest sender", NULL, "run_goodput_bps", fmin, 1e6, 1 },
	{ "round trip, median, us", "latency", "p50_ns", worst, 1e3, 1 },
	{ "round trip, 99%, us", "latency", "p99_ns", worst, 1e3, 1 },
};

static double number_or_nan(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

static double over_senders(const json_t *reports, const struct figure *figure)
{
	double result = NAN;
	json_t *report;
	size_t i;

	json_array_foreach(reports, i, report) {
		const json_t *object =
			figure->object ? json_object_get(report, figure->object) : report;

		result = figure->combine(result, number_or_nan(object, figure->key));
	}
	return isinf(result) ? NAN : result / figure->unit;
}

static void print_row(json_t *const *sides, const struct figure *figure)
{
	double without = over_senders(sides[WITHOUT], figure);
	double with = over_senders(sides[WITH], figure);

	if (!isnan(without) || !isnan(with))
		printf(ROW, figure->label, figure_text(without, figure->decimals).text,
		       figure_text(with, figure->decimals).text);
}

static void print_table(json_t *const *sides)
{
	printf("\n" ROW, "", side_names[WITHOUT], side_names[WITH]);
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		print_row(sides, &figures[i]);
	for (int id = 0; id < PORT_COUNTER_COUNT; id++) {
		const char *name = port_counters[id].name;

		print_row(sides, &(struct figure){ name, "counters", name, add, 1, 0 });
	}
	fflush(stdout);
}

/* The one that has @time_ns, or NULL. A client that is late merges some, so it is at most @index. */
static const json_t *interval_at(const json_t *report, size_t index, u64 time_ns)
{
	const json_t *intervals = json_object_get(report, "intervals");

	for (size_t i = powercc_min(index + 1, json_array_size(intervals)); i--;) {
		const json_t *interval = json_array_get(intervals, i);

		if ((u64)integer_at(interval, "from_ns") <= time_ns)
			return (u64)integer_at(interval, "to_ns") > time_ns ? interval : NULL;
	}
	return NULL;
}

static void write_point(FILE *out, const json_t *reports, size_t index, u64 interval_ns)
{
	double goodput_bps = 0, worst_ns = NAN;
	json_t *report;
	size_t i;

	json_array_foreach(reports, i, report) {
		const json_t *interval = interval_at(report, index, index * interval_ns);

		goodput_bps += number_at(interval, "goodput_bps");
		worst_ns = fmax(worst_ns, number_or_nan(interval, "latency_max_ns"));
	}
	fprintf(out, " %f %f", goodput_bps, worst_ns / NSEC_PER_USEC);
}

static void draw(struct picture *picture, const struct client_options *options,
		 json_t *const *sides)
{
	const struct run_plan *plan = &options->plan;
	struct message problem;

	for (u64 index = 0; index * options->interval_ns < plan->duration_ns; index++) {
		fprintf(picture->points, "%f",
			(double)((index + 1) * options->interval_ns) / NSEC_PER_SEC);
		write_point(picture->points, sides[WITHOUT], index, options->interval_ns);
		write_point(picture->points, sides[WITH], index, options->interval_ns);
		fputc('\n', picture->points);
	}
	if (picture_draw(picture, plan->small_bytes ? SCRIPT LATENCY_SCRIPT : SCRIPT, &problem))
		errx(EXIT_FAILURE, "%s", problem.text);
}

/* A sender that has failed early has left its share to the others, so that must not count twice. */
static json_t *over_whole_run(json_t *report, const struct client_options *options)
{
	set_number(report, "run_goodput_bps",
		   powercc_mul_div(integer_at(report, "goodput_bps"),
				   integer_at(report, "duration_ns"), options->plan.duration_ns));
	return report;
}

/* Returns the senders' reports. */
static json_t *run_side(const struct client_options *options, enum side side)
{
	struct sender senders[POWERCC_PERF_SENDERS_MAX];
	u32 count = options->comparison.senders;
	json_t *reports = json_array();

	if (!options->json)
		printf("Sending from %u host%s for %s %s powercc\n", count, plural(count),
		       format_quantity(options->plan.duration_ns, POWERCC_UNIT_TIME).text,
		       side_names[side]);
	for (u32 i = 0; i < count; i++)
		senders[i] = sender_launch(options, i, side == WITH);
	for (u32 i = 0; i < count; i++)
		sender_await(&senders[i], side == WITH);
	for (u32 i = 0; i < count; i++)
		sender_start(&senders[i]);
	for (u32 i = 0; i < count; i++)
		json_array_append_new(reports, over_whole_run(sender_finish(&senders[i]), options));
	return reports;
}

static bool has_failed(const json_t *reports)
{
	bool failed = false;
	json_t *report;
	size_t i;

	json_array_foreach(reports, i, report)
		failed |= json_is_string(json_object_get(report, "error")) ||
			  json_is_true(json_object_get(report, "interrupted"));
	return failed;
}

int compare_runs(const struct client_options *options)
{
	const char *plot = options->comparison.plot;
	json_t *sides[SIDE_COUNT];
	struct picture picture;
	struct message problem;
	int status = plot ? picture_begin(&picture, plot, &problem) : 0;

	if (status)
		errx(status, "%s", problem.text);
	signal(SIGPIPE, SIG_IGN);

	sides[WITHOUT] = run_side(options, WITHOUT);
	/* The server may have missed the end of a run that failed, and is busy until it gives up. */
	if (has_failed(sides[WITHOUT]))
		sleep(options->plan.peer_timeout_ns / NSEC_PER_SEC + 1);
	sides[WITH] = run_side(options, WITH);

	if (options->json)
		print_json(json_pack("{sO, sO}", side_names[WITHOUT], sides[WITHOUT],
				     side_names[WITH], sides[WITH]));
	else
		print_table(sides);
	if (plot)
		draw(&picture, options, sides);
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (has_failed(sides[side])) {
			warnx("the run %s powercc has failed; its figures are those up to then",
			      side_names[side]);
			status = EXIT_FAILURE;
		}
		json_decref(sides[side]);
	}
	return status;
}
