// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <math.h>

#include <settings/size.h>
#include <util/json.h>

#include "report.h"

static void print_settings(const struct options *options, const struct results *results,
			   enum control control)
{
	const struct programmed *set =
		&results->trials[control][ffs((int)options->scenarios) - 1].programmed;

	printf("%-10s", fabric_controls[control]);
	if (set->marking.threshold && set->marking.tightest_rate < set->marking.rate)
		printf("threshold %u, marking rate %u to %u; ", set->marking.threshold,
		       set->marking.rate, set->marking.tightest_rate);
	else if (set->marking.threshold)
		printf("threshold %u, marking rate %u; ", set->marking.threshold,
		       set->marking.rate);
	else
		printf("the switch does not mark; ");
	if (set->entries)
		printf("%u entries, increase %u, timer %u", set->entries, set->increase,
		       set->timer);
	else
		printf("the CA does not react on SL %llu", options->sl);
	if (control == CONTROL_MELLANOX)
		printf("; %s table", results->mellanox.table);
	putchar('\n');
}

static void print_figure(double value, int decimals, const char *unit)
{
	int width = 10 - (int)strlen(unit);

	if (isnan(value))
		printf("%10s", "-");
	else
		printf("%*.*f%s", width, decimals, value, unit);
}

static void print_row(const char *scenario, enum control control, const struct figures *figures)
{
	printf("%-13s%-8s", scenario, fabric_controls[control]);
	print_figure(100 * figures->victim, 1, "%");
	print_figure(100 * figures->use, 1, "%");
	print_figure(figures->jain, 3, "");
	print_figure(figures->wait_ns / NSEC_PER_USEC, 1, "");
	print_figure(figures->score, 3, "");
	putchar('\n');
}

void print_results(const struct options *options, const struct results *results)
{
	printf("Links of %s, a fan-in of %llu, an RTT of %s, buffers of %s\n",
	       format_quantity(options->rate_bps, POWERCC_UNIT_RATE).text, options->fan_in,
	       format_quantity(options->rtt_ns, POWERCC_UNIT_TIME).text,
	       format_size(options->buffer_bytes).text);
	for (int control = 0; control < CONTROL_COUNT; control++) {
		if (chosen(options->controls, control) && control != CONTROL_NONE)
			print_settings(options, results, control);
	}

	printf("\n%-13s%-8s%10s%10s%10s%10s%10s\n", "scenario", "cc", "victim", "use", "Jain",
	       "wait, us", "score");
	for (int i = 0; i < SCENARIO_COUNT; i++) {
		for (int control = 0; control < CONTROL_COUNT; control++) {
			if (chosen(options->scenarios, i) && chosen(options->controls, control))
				print_row(scenarios[i].name, control,
					  &results->trials[control][i].figures);
		}
	}
}

static json_t *figure_json(double value)
{
	return isnan(value) ? json_null() : json_real(value);
}

static json_t *settings_json(const struct programmed *set)
{
	return json_pack("{si, si, si, si, si, si}", "threshold", set->marking.threshold,
			 "marking_rate", set->marking.rate, "packet_size", set->marking.packet_size,
			 "table_entries", set->entries, "ccti_increase", set->increase,
			 "ccti_timer", set->timer);
}

static json_t *trial_json(const struct results *results, enum control control, int scenario)
{
	const struct trial *trial = &results->trials[control][scenario];
	const struct figures *figures = &trial->figures;
	json_t *json = json_pack(
		"{so, sI, so, so, so, so, so, so, sI, sI}", "settings",
		settings_json(&trial->programmed), "duration_ns", llround(trial->duration_ns),
		"settle_ns", figure_json(trial->settle_ns), "victim", figure_json(figures->victim),
		"utilization", figure_json(figures->use), "jain", figure_json(figures->jain),
		"wait_ns", figure_json(figures->wait_ns), "score", figure_json(figures->score),
		"becns", trial->becns, "victim_becns", trial->victim_becns);

	if (trial->period_ns)
		json_object_set_new(json, "loop",
				    json_pack("{sI, sI, sI, sI, si}", "period_ns", trial->period_ns,
					      "counter_reads", trial->counter_reads, "tightenings",
					      trial->tightenings, "changes", trial->changes,
					      "tightened_ports", trial->tightened_ports));
	if (control == CONTROL_MELLANOX) {
		json_object_set_new(json, "table", json_string(results->mellanox.table));
		json_object_set_new(json, "best_score",
				    figure_json(results->mellanox.best_scores[scenario]));
	}
	return json;
}

int print_results_json(const struct options *options, const struct results *results)
{
	json_t *by_scenario = json_object();

	for (int i = 0; i < SCENARIO_COUNT; i++) {
		json_t *by_control;

		if (!chosen(options->scenarios, i))
			continue;
		by_control = json_object();
		for (int control = 0; control < CONTROL_COUNT; control++) {
			if (chosen(options->controls, control))
				json_object_set_new(by_control, fabric_controls[control],
						    trial_json(results, control, i));
		}
		json_object_set_new(by_scenario, scenarios[i].name, by_control);
	}
	return write_json(stdout,
			  json_pack("{sI, si, sI, sI, sI, sI, sI, sI, sI, sI, sI, so}",
				    "link_speed_bps", options->rate_bps, "fan_in",
				    (int)options->fan_in, "rtt_ns", options->rtt_ns, "buffer_bytes",
				    options->buffer_bytes, "mtu_bytes", options->mtu_bytes, "sl",
				    options->sl, "receiver_rate_bps", options->receiver_bps,
				    "size_bytes", options->size_bytes, "gap_ns", options->gap_ns,
				    "dwell_ns", options->dwell_ns, "seed", options->seed,
				    "scenarios", by_scenario));
}
