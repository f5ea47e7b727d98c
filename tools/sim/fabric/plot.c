// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "report.h"

/* One block of points, which gnuplot finds by its index. */
static void write_points(FILE *points, const struct trial *trial)
{
	for (int i = 0; i < SLICES; i++)
		fprintf(points, "%g %g\n", trial->duration_ns * (i + 0.5) / SLICES / 1e6,
			trial->scores[i]);
	fputs("\n\n", points);
}

static void write_panels(const struct options *options, const struct results *results, FILE *script,
			 FILE *points)
{
	int block = 0;

	fprintf(script, "set multiplot layout %d,1\n", __builtin_popcount(options->scenarios));
	fputs("set yrange [0:1.1]; set ytics 0.25; set logscale x; set format x '%g ms'\n", script);
	for (int i = 0; i < SCENARIO_COUNT; i++) {
		const char *separator = "plot";

		if (!chosen(options->scenarios, i))
			continue;
		fprintf(script, "set ylabel \"%s\\nscore\"\n", scenarios[i].name);
		for (int control = 0; control < CONTROL_COUNT; control++) {
			if (!chosen(options->controls, control))
				continue;
			write_points(points, &results->trials[control][i]);
			fprintf(script,
				"%s points index %d with linespoints lc %d pt 7 ps 0.4 title '%s'",
				separator, block++, control + 1, fabric_controls[control]);
			separator = ",";
		}
		fputs("\nunset key\n", script);
	}
	fputs("unset multiplot\n", script);
}

int plot_results(const struct options *options, const struct results *results,
		 struct picture *picture, struct message *problem)
{
	char *text = NULL;
	size_t length;
	FILE *script = open_memstream(&text, &length);
	int err;

	if (!script)
		return complain(problem, "--plot: %m");
	write_panels(options, results, script, picture->points);
	err = fclose(script) ? complain(problem, "--plot: %m") :
			       picture_draw(picture, text, problem);
	free(text);
	return err;
}
