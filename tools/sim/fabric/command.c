// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <math.h>
#include <stdlib.h>

#include "command.h"
#include "report.h"

static void run_control(const struct options *options, enum control control,
			struct results *results)
{
	struct trial *trials = results->trials[control];

	if (control == CONTROL_MELLANOX)
		results->mellanox = run_mellanox(options, trials);
	for (int i = 0; i < SCENARIO_COUNT; i++) {
		if (!chosen(options->scenarios, i))
			continue;
		if (control != CONTROL_MELLANOX)
			trials[i] = run_trial(options, &scenarios[i],
					      control == CONTROL_PLAN ? options->config : NULL);
		if (isnan(trials[i].figures.score))
			warnx("%s, %s: no packet arrived in the run's second half; try a longer --duration",
			      scenarios[i].name, fabric_controls[control]);
	}
}

int fabric_main(int argc, char **argv)
{
	struct results results = {};
	struct options options;
	struct picture picture;
	struct message problem;
	int status;

	parse_fabric_options(&options, argc, argv);
	status = options.plot ? picture_begin(&picture, options.plot, &problem) : 0;
	if (status)
		errx(status, "%s", problem.text);

	for (int control = 0; control < CONTROL_COUNT; control++) {
		if (chosen(options.controls, control))
			run_control(&options, control, &results);
	}
	config_free(options.config);

	if (!options.json)
		print_results(&options, &results);
	else if (print_results_json(&options, &results))
		err(EXIT_FAILURE, "standard output");
	if (options.plot && plot_results(&options, &results, &picture, &problem))
		errx(EXIT_FAILURE, "%s", problem.text);
	return EXIT_SUCCESS;
}
