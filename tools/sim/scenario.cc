// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <string>
#include <unistd.h>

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

int run_scenario(const Scenario &scenario, int argc, char **argv)
{
	options options = {};
	std::string names;

	parse_options(&options, scenario.id, argc, argv);
	for (unsigned int i = 0; i < options.control_count; i++) {
		control_id control = options.controls[i];
		json_t *result = json_pack(
			"{ss sI sI sI sb sI sI sI sI}", "cc", control_names[control], "rate_bps",
			options.rate_bps, "seed", options.seed, "buffer_bytes",
			options.buffer_bytes, "lossy", options.lossy, "ack_every",
			options.ack_every, "noise_ns", options.noise_ns, "fail_at_ns",
			options.fail_at_ns, "timeout_ns", options.timeout_ns);

		json_object_update_new(result, scenario.run(options, control));
		if (options.json) {
			print_json(result);
		} else {
			scenario.print_table(options, control, result);
			json_decref(result);
		}
		fflush(stdout);

		names += std::string(" ") + control_names[control];
		if (options.picture.points)
			fputs("\n\n", options.picture.points);
	}

	if (options.picture.points)
		picture_draw(&options.picture,
			     ("names = '" + names + "'; count = words(names)\n" + scenario.script)
				     .c_str());
	return EXIT_SUCCESS;
}
