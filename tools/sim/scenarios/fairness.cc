// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "scenario.hh"

namespace
{
constexpr unsigned int RECEIVER = 0;

/* In another pod, the same rack, the same pod, and another pod again. */
constexpr std::array<unsigned int, 4> SENDERS = { HOSTS - 1, 1, RACK_HOSTS, HOSTS / 2 };
constexpr size_t PHASES = 2 * SENDERS.size() - 1;

constexpr Picos STEPS = 50; /* in half a phase */

constexpr char SCRIPT[] =
	"set multiplot layout count,1 margins 0.09,0.97,0.07,0.95 spacing 0.02\n"
	"set yrange [0:*]; set format x ''; set key at screen 0.97,1 top right horizontal\n"
	"do for [i=1:count] {\n"
	"  set ylabel word(names, i).\"\\nGbit/s\"\n"
	"  if (i == count) { set format x; set xlabel 'ms' }\n"
	"  plot for [flow=1:4] points index i-1 using 1:flow+1 with lines title 'flow '.flow\n"
	"  unset key\n"
	"}\n"
	"unset multiplot\n";

using Rates = std::array<double, SENDERS.size()>;

/* Returns each flow's rate in that time. */
Rates run_for(Network &network, Picos time)
{
	Rates bps = {};

	for (size_t i = 0; i < bps.size(); i++)
		bps[i] = static_cast<double>(network.qps[i].receiver.wire_bytes);
	Engine::run_for(time);
	for (size_t i = 0; i < bps.size(); i++)
		bps[i] = (static_cast<double>(network.qps[i].receiver.wire_bytes) - bps[i]) /
			 bytes_in(time, 1);
	return bps;
}

Rates run_half_phase(Network &network, Picos step)
{
	FILE *points = network.options.picture.points;
	Rates mean = {};

	for (Picos i = 0; i < STEPS; i++) {
		Rates bps = run_for(network, step);

		for (size_t flow = 0; flow < bps.size(); flow++)
			mean[flow] += bps[flow] / STEPS;
		if (points)
			fprintf(points, "%f %f %f %f %f\n", ratio(now(), MS), bps[0] / 1e9,
				bps[1] / 1e9, bps[2] / 1e9, bps[3] / 1e9);
	}
	return mean;
}

json_t *run_phase(Network &network, Picos step)
{
	Picos start = now();
	json_t *rates = json_array();
	std::vector<double> shares;
	double total_bps = 0;

	run_half_phase(network, step);

	Rates bps = run_half_phase(network, step);

	for (size_t i = 0; i < bps.size(); i++) {
		const Flow &flow = network.qps[i].flow;
		bool runs = flow.start <= start && start < flow.stop;

		json_array_append_new(rates, runs ? json_integer(llround(bps[i])) : json_null());
		if (runs)
			shares.push_back(bps[i]);
		total_bps += bps[i];
	}
	return json_pack("{sI so sf sf}", "start_ns", start / NS, "rates_bps", rates, "utilization",
			 std::min(total_bps / link_bps(network.options), 1.0), "jain",
			 jain_index(shares));
}

json_t *run(const options &options, control_id control)
{
	Picos step = (options.duration_ns ? picos(options.duration_ns) : 10 * MS) / (2 * STEPS);
	Picos phase = 2 * STEPS * step, start = 0;
	json_t *rtts = json_array(), *phases = json_array();
	Network network(options, control, options.seed);
	Progress progress(control);

	for (unsigned int sender : SENDERS) {
		network.add({ sender, RECEIVER, start, ENDLESS,
			      start + phase * Picos{ SENDERS.size() } });
		json_array_append_new(rtts, json_integer(network.idle_time({ sender, RECEIVER, 0,
									     PAYLOAD_BYTES }) /
							 NS));
		start += phase;
	}
	for (size_t i = 0; i < PHASES; i++) {
		progress.show(ratio(now(), phase) / PHASES);
		json_array_append_new(phases, run_phase(network, step));
	}
	return json_pack("{so so}", "base_rtts_ns", rtts, "phases", phases);
}

void print_rows(const options &options, control_id control, json_t *result)
{
	json_t *rtts = json_object_get(result, "base_rtts_ns");
	json_t *phases = json_object_get(result, "phases"), *phase, *value;
	size_t i, flow;

	if (control == options.controls[0]) {
		printf("Gbit/s of each flow, under its base RTT\n%-9s%9s", "cc", "from, ms");
		json_array_foreach(rtts, flow, value)
			printf("%6.1f us", json_number_value(value) / 1000);
		printf("%8s%7s\n", "use", "Jain");
	}
	json_array_foreach(phases, i, phase) {
		printf("%-9s%9.4g", i ? "" : control_names[control],
		       number_at(phase, "start_ns") / 1e6);
		json_array_foreach(json_object_get(phase, "rates_bps"), flow, value) {
			if (json_is_null(value))
				printf("%9s", "");
			else
				printf("%9.2f", json_number_value(value) / 1e9);
		}
		printf("%7.1f%%%7.3f\n", number_at(phase, "utilization") * 100,
		       number_at(phase, "jain"));
	}
}
} // namespace

int fairness_main(int argc, char **argv)
{
	return run_scenario({ SCENARIO_FAIRNESS, run, print_rows, SCRIPT }, argc, argv);
}
