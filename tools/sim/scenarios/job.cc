// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "patterns.hh"
#include "scenario.hh"

namespace
{
/* An iteration's time limit is this many times the sum of its least time and the timeout. */
constexpr Picos TIME_LIMIT_FACTOR = 100;

constexpr char SCRIPT[] =
	"set xlabel 'iteration'; set xtics 1; set xrange [0.5:1.5<*]\n"
	"set ylabel 'time, us'; set yrange [0:1<*]\n"
	"plot for [i=1:count] points index i-1 using 1:2 with linespoints title word(names, i),"
	" 0 linecolor 'gray' notitle\n";

/* Returns the time of each iteration that has ended. */
json_t *run_iterations(Job &job, const options &options, Progress &progress)
{
	Picos limit = TIME_LIMIT_FACTOR * (job.least_time + picos(options.timeout_ns));
	json_t *times = json_array();

	for (u64 i = 0; i < options.rounds; i++) {
		Engine::run_for(i ? picos(options.gap_ns) : 0);

		Picos start = now();

		for (job.iterate(); !job.is_idle() && now() - start < limit;) {
			Engine::run_for(1 * MS);
			progress.show(static_cast<double>(i) / static_cast<double>(options.rounds));
		}
		if (options.picture.points)
			fprintf(options.picture.points, "%llu %f\n", i + 1,
				ratio(now() - start, US));
		if (!job.is_idle())
			break;
		json_array_append_new(times, json_integer((now() - start) / NS));
	}
	return times;
}

json_t *run(const options &options, control_id control)
{
	Network network(options, control, options.seed);
	const std::unique_ptr<Job> job = create_job(network);
	Progress progress(control);
	json_t *times = run_iterations(*job, options, progress);
	std::vector<double> &latencies = job->latencies_ns;
	json_t *result = json_pack(
		"{ss sI sb sI sI sI sI sI}", "pattern", pattern_names[options.pattern], "hosts",
		options.hosts, "all_racks", options.all_racks, "processes", options.processes,
		"size_bytes", options.size_bytes, "small_bytes", options.small_bytes, "iterations",
		options.rounds, "compute_ns", options.gap_ns);

	std::sort(latencies.begin(), latencies.end());
	json_object_update_new(result,
			       json_pack("{so sI sI so so sI sI sI}", "iteration_times_ns", times,
					 "least_time_ns", job->least_time / NS, "small_requests",
					 latencies.size(), "median_latency_ns",
					 percentile(latencies, 50), "p99_latency_ns",
					 percentile(latencies, 99), "dropped", network.dropped(),
					 "rewinds", network.rewinds, "pauses", network.pauses()));
	return result;
}

void print_row(const options &options, control_id control, json_t *result)
{
	json_t *times = json_object_get(result, "iteration_times_ns"), *time;
	bool has_requests = options.pattern == PATTERN_STORAGE;
	size_t i;

	if (control == options.controls[0])
		printf("%-9s%10s%9s%s  iterations, us\n", "cc", "dropped", "pauses",
		       has_requests ? "  small, us: median      99%" : "");
	printf("%-9s%10lld%9lld", control_names[control], integer_at(result, "dropped"),
	       integer_at(result, "pauses"));
	if (has_requests)
		printf("%19.1f%9.1f", number_at(result, "median_latency_ns") / 1000,
		       number_at(result, "p99_latency_ns") / 1000);
	json_array_foreach(times, i, time)
		printf("  %.1f", json_number_value(time) / 1000);
	puts(json_array_size(times) < options.rounds ? "  unfinished" : "");
}
} // namespace

int job_main(int argc, char **argv)
{
	return run_scenario({ SCENARIO_JOB, run, print_row, SCRIPT }, argc, argv);
}
