// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <string>
#include <unistd.h>

#include "describe.hh"
#include "scenario.hh"

Progress::Progress(control_id control) : name(control_names[control])
{
}

Progress::~Progress()
{
	if (line_is_open)
		fputs("\r\033[K", stderr);
}

void Progress::show(double share)
{
	auto time = std::chrono::steady_clock::now();

	if (time - shown < std::chrono::seconds(1))
		return;
	shown = time;
	line_is_open = isatty(STDERR_FILENO);
	fprintf(stderr, line_is_open ? "\r%s: %3.0f%%" : "%s: %.0f%%\n", name, share * 100);
}

double jain_index(const std::vector<double> &shares)
{
	double sum = 0, squares = 0;

	for (double share : shares) {
		sum += share;
		squares += share * share;
	}
	return sum > 0 ? sum * sum / (static_cast<double>(shares.size()) * squares) : 0;
}

json_t *percentile(const std::vector<double> &sorted, size_t percent)
{
	return sorted.empty() ? json_null() :
				json_real(sorted[(sorted.size() * percent + 99) / 100 - 1]);
}

int run_scenario(const Scenario &scenario, int argc, char **argv)
{
	options options = {};
	std::string names, script;
	message problem;

	parse_options(&options, scenario.id, argc, argv);
	for (unsigned int i = 0; i < options.control_count; i++) {
		control_id control = options.controls[i];
		json_t *result = describe(options, control);

		json_object_update_new(result, scenario.run(options, control));
		if (options.json) {
			if (write_json(stdout, result))
				err(EXIT_FAILURE, "standard output");
		} else {
			scenario.print_table(options, control, result);
			json_decref(result);
		}
		fflush(stdout);

		names += std::string(" ") + control_names[control];
		if (options.picture.points)
			fputs("\n\n", options.picture.points);
	}

	script = "names = '" + names + "'; count = words(names)\n" + scenario.script;
	if (options.picture.points && picture_draw(&options.picture, script.c_str(), &problem))
		errx(EXIT_FAILURE, "%s", problem.text);
	return EXIT_SUCCESS;
}
