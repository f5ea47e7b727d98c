// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <err.h>

#include "scenario.hh"

extern "C" {
#include "cdf_file.h"
}

namespace
{
struct SizeClass {
	const char *name;
	u64 under_bytes;
};

constexpr std::array<SizeClass, 4> CLASSES = { { { "under 10 KB", 10000 },
						 { "10 to 100 KB", 100000 },
						 { "100 KB to 1 MB", 1000000 },
						 { "over 1 MB", U64_MAX } } };

/* The time limit is this many times the sum of --duration and the longest flow's idle time. */
constexpr Picos TIME_LIMIT_FACTOR = 100;

constexpr char SCRIPT[] =
	"set multiplot layout 2,1\n"
	"set logscale y 2; set yrange [1:2<*]; set xrange [-0.3:3.3]\n"
	"set ylabel 'median slowdown'\n"
	"plot for [i=1:count] points index i-1 using 1:2:xtic(4) with linespoints title word(names, i),"
	" 1 linecolor 'gray' notitle\n"
	"set ylabel '99th percentile'\n"
	"plot for [i=1:count] points index i-1 using 1:3:xtic(4) with linespoints notitle, 1 linecolor 'gray' notitle\n"
	"unset multiplot\n";

/* Poisson arrivals. Returns when to give up on them. */
Picos add_flows(Network &network, const options &options)
{
	/* Read once for all runs, so that it may be a pipe. */
	static const cdf sizes = cdf_read(options.cdf, options.cdf_unit_bytes);
	Picos duration = options.duration_ns ? picos(options.duration_ns) : 10 * MS;
	double offered_bps = options.load * link_bps(options) * UPLINK_SPEEDUP * UPLINKS * RACKS;
	double flows = bytes_in(duration, offered_bps) / cdf_mean_bytes(&sizes);
	Random random(Stream::TRAFFIC);
	Picos longest = picos(options.timeout_ns);

	if (flows > POWERCC_SIM_FLOWS_MAX)
		errx(EXIT_FAILURE, "that is %.0f flows, and a run takes %d; lower --duration",
		     flows, POWERCC_SIM_FLOWS_MAX);

	for (double count = 0; (count -= log(random.fraction())) < flows;) {
		Flow flow = {};

		flow.start = static_cast<Picos>(static_cast<double>(duration) * count / flows);
		flow.from = random.below(HOSTS);
		flow.to = (u64{ flow.from / RACK_HOSTS + 1 } * RACK_HOSTS +
			   random.below(HOSTS - RACK_HOSTS)) %
			  HOSTS;
		flow.bytes = cdf_bytes_at(&sizes, random.fraction());
		network.add(flow);
		longest = std::max(longest, network.idle_time(flow));
	}
	return TIME_LIMIT_FACTOR * (duration + longest);
}

json_t *summarise(size_t index, std::vector<double> &slowdowns, FILE *points)
{
	std::sort(slowdowns.begin(), slowdowns.end());

	json_t *result = json_pack("{ss sI so so}", "sizes", CLASSES[index].name, "flows",
				   slowdowns.size(), "median_slowdown", percentile(slowdowns, 50),
				   "p99_slowdown", percentile(slowdowns, 99));

	if (points)
		fprintf(points, "%zu %f %f \"%s\"\n", index,
			slowdowns.empty() ? NAN : number_at(result, "median_slowdown"),
			slowdowns.empty() ? NAN : number_at(result, "p99_slowdown"),
			CLASSES[index].name);
	return result;
}

json_t *run(const options &options, control_id control)
{
	std::array<std::vector<double>, CLASSES.size()> slowdowns;
	u64 flows = 0, finished = 0, dropped = 0, rewinds = 0, pauses = 0;
	json_t *classes = json_array();
	Progress progress(control);

	for (u64 turn = 0; turn < options.runs; turn++) {
		Network network(options, control, options.seed + turn);
		Picos deadline = add_flows(network, options);

		while (!network.all_finished() && now() < deadline) {
			Engine::run_for(1 * MS);
			progress.show((static_cast<double>(turn) + network.share_delivered()) /
				      static_cast<double>(options.runs));
		}

		/* A flow that has not finished counts with its time so far. */
		for (const Qp &qp : network.qps) {
			size_t index = 0;

			while (qp.flow.bytes >= CLASSES[index].under_bytes)
				index++;
			slowdowns[index].push_back(
				ratio(std::min(qp.finished, now()) - qp.flow.start,
				      network.idle_time(qp.flow)));
		}
		flows += network.qps.size();
		finished += network.finished;
		dropped += network.dropped();
		rewinds += network.rewinds;
		pauses += network.pauses();
	}

	for (size_t i = 0; i < CLASSES.size(); i++)
		json_array_append_new(classes, summarise(i, slowdowns[i], options.picture.points));
	return json_pack("{so sI sf sI so sI sI sI sI sI}", "cdf", name_json(options.cdf),
			 "cdf_unit_bytes", std::max<u64>(options.cdf_unit_bytes, 1), "load",
			 options.load, "runs", options.runs, "classes", classes, "flows", flows,
			 "finished", finished, "dropped", dropped, "rewinds", rewinds, "pauses",
			 pauses);
}

void print_row(const options &options, control_id control, json_t *result)
{
	json_t *classes = json_object_get(result, "classes"), *sizes;
	size_t i;

	if (control == options.controls[0]) {
		printf("Slowdown, median / 99th percentile\n%-9s", "cc");
		for (const SizeClass &each : CLASSES)
			printf("%17s", each.name);
		puts("  finished");
	}
	printf("%-9s", control_names[control]);
	json_array_foreach(classes, i, sizes) {
		if (integer_at(sizes, "flows"))
			printf("%9.2f /%6.2f", number_at(sizes, "median_slowdown"),
			       number_at(sizes, "p99_slowdown"));
		else
			printf("%17s", "-");
	}
	printf("  %lld of %lld\n", integer_at(result, "finished"), integer_at(result, "flows"));
}
} // namespace

int workload_main(int argc, char **argv)
{
	return run_scenario({ SCENARIO_WORKLOAD, run, print_row, SCRIPT }, argc, argv);
}
