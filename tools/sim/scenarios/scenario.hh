// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the scenarios share. */
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "../network/network.hh"

#include <jansson.h>

extern "C" {
#include <util/json.h>
}

/* On standard error, once a second; so a short run says nothing. */
class Progress
{
      public:
	explicit Progress(control_id control);
	~Progress();

	void show(double share);

      private:
	const char *const name;
	std::chrono::steady_clock::time_point shown = std::chrono::steady_clock::now();
	bool line_is_open = false;
};

double jain_index(const std::vector<double> &shares);

/* By the nearest rank; null if there is no value. */
json_t *percentile(const std::vector<double> &sorted, size_t percent);

struct Scenario {
	scenario_id id;
	/* Returns the result as JSON, and adds the picture's points if there is to be one. */
	json_t *(*run)(const options &options, control_id control);
	void (*print_table)(const options &options, control_id control, json_t *result);
	/* For gnuplot: "points" has a block for each of the "count" words of "names". */
	const char *script;
};

/* Runs it with each algorithm that the command line names. */
int run_scenario(const Scenario &scenario, int argc, char **argv);
