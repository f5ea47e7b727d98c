// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include "plot.h"

#define SCRIPT                                                                                       \
	"set multiplot layout 3,1\n"                                                                 \
	"set yrange [0:*]\n"                                                                         \
	"set ylabel 'bit/s'; set format y '%.1s%c'\n"                                                \
	"plot points using 1:2 with steps title 'rate', '' using 1:3 with steps title 'committed',"  \
	" '' using 1:($7 > 0 ? $2 : NaN) with points pointtype 2 linecolor 'red' title 'loss'\n"     \
	"set ylabel 'us'; set format y '%g'\n"                                                       \
	"plot points using 1:($4 > 0 ? $4 : NaN) with points pointtype 7 pointsize 0.3 title 'RTT'," \
	" '' using 1:($5 > 0 ? $5 : NaN) with steps title 'base RTT'\n"                              \
	"set ylabel 'power'; set xlabel 'ms'\n"                                                      \
	"plot points using 1:6 with steps notitle\n"                                                 \
	"unset multiplot\n"

void plot_begin(struct plot *plot, const char *path)
{
	struct message problem;
	int status = picture_begin(&plot->picture, path, &problem);

	if (status)
		errx(status, "%s", problem.text);
}

void plot_add(struct plot *plot, const struct trace_row *row, const struct powercc_law *law)
{
	if (!plot->count++)
		plot->first_ns = row->ack.now_ns;

	/* Before the first sample, the base RTT is a guess that would dwarf the rest. */
	fprintf(plot->picture.points, "%f %llu %llu %f %f %f %d\n",
		(double)(row->ack.now_ns - plot->first_ns) / NSEC_PER_MSEC, law->rate_bps,
		law->committed_bps, (double)row->ack.rtt_ns / NSEC_PER_USEC,
		law->last_rtt_ns ? (double)law->base_rtt_ns / NSEC_PER_USEC : 0,
		(double)law->power / POWERCC_ONE,
		row->event == POWERCC_EVENT_NAK || row->event == POWERCC_EVENT_TIMEOUT);
}

void plot_finish(struct plot *plot)
{
	struct message problem;

	if (plot->count < 2)
		errx(EXIT_FAILURE, "a plot needs at least two rows");
	if (picture_draw(&plot->picture, SCRIPT, &problem))
		errx(EXIT_FAILURE, "%s", problem.text);
}
