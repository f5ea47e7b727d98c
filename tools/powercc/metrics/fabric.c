// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The OpenSM plugin's metrics, from its status files. */
#include <ibcc/status_format.h>

#include "../fabric/status_file.h"
#include "prometheus.h"

/* A number in a status or in one of its ports, at @key or, below that, at @inner_key. */
struct field {
	const char *name;
	const char *help;
	const char *key;
	const char *inner_key;
};

static const struct field manager_fields[] = {
	{ "fabric_written_timestamp_seconds", "When the plugin last wrote its status", "written",
	  NULL },
	{ "fabric_stale", "Whether the plugin has stopped writing its status", "stale", NULL },
	{ "fabric_config_error", "Whether the config could not be read", "config_error", NULL },
	{ "fabric_sweeps_total", "Heavy sweeps seen", "sweeps", NULL },
	{ "fabric_passes_total", "Passes over all ports", "passes", NULL },
	{ "fabric_last_pass_seconds", "How long the last pass took", "last_pass", "seconds" },
	{ "fabric_last_pass_sets", "Sets sent in the last pass", "last_pass", "sets" },
	{ "fabric_last_pass_unanswered", "MADs of the last pass that got no answer", "last_pass",
	  "unanswered" },
	{ "fabric_config_edited", "Whether the config file differs from the config in force",
	  "config", "edited" },
	{ "fabric_staged_ports", "Ports in a stage", "rollout", "staged" },
	{ "fabric_dry_run_ports", "Ports in a dry run", "rollout", "dry_run" },
	{ "fabric_differing_ports", "Ports that differ from a standby's config", "rollout",
	  "differing" },
	{ "fabric_kept_ports", "Ports that keep an earlier master's settings", "rollout", "kept" },
	{ "fabric_other_manager", "Whether another congestion manager has OpenSM's port",
	  "other_manager", NULL },
	{ "fabric_overwrites_total", "Checks that found another manager's settings on a port",
	  "overwrites", NULL },
};

/* Only ports that have the field get a series, so a quiet fabric has few. */
static const struct field port_fields[] = {
	{ "fabric_port_congestion_events_total", "Congestion events in the port's log",
	  "congestion", "events" },
	{ "fabric_port_key_violations_total", "Requests with a wrong CC_Key", "key_violations",
	  "count" },
};

/* Only for a switch's links that the control loop has tightened at some time. */
static const struct field link_fields[] = {
	{ "fabric_link_marking_rate", "The marking rate that the control loop has set",
	  "marking_rate", NULL },
	{ "fabric_link_rest_marking_rate", "The marking rate without a hot spot", "rest_rate",
	  NULL },
	{ "fabric_link_feeder_wait_ratio",
	  "How much of the time a feeding link waited before the port was tightened", "feeder_wait",
	  NULL },
	{ "fabric_link_tightenings_total", "How often the control loop has tightened the port",
	  "tightenings", NULL },
};

static const json_t *find_field(const json_t *object, const struct field *field)
{
	const json_t *value = json_object_get(object, field->key);

	return field->inner_key ? json_object_get(value, field->inner_key) : value;
}

static double field_number(const json_t *value)
{
	return json_is_number(value) ? json_number_value(value) :
				       json_is_true(value) || json_is_string(value);
}

/* With a state too, unless that is NULL. */
static json_t *manager_labels(const json_t *status, const char *state)
{
	return json_pack("{s:s, s:s*}", "sm", text_at(status, "sm_port_guid").text, "state", state);
}

static json_t *port_labels(const json_t *status, const json_t *port, const char *state)
{
	json_t *labels = manager_labels(status, state);

	json_object_update_new(labels,
			       json_pack("{s:s, s:I, s:s}", "guid", text_at(port, "guid").text,
					 "port", integer_at(port, "port"), "description",
					 text_at(port, "description").text));
	return labels;
}

static void write_masters(FILE *out, const json_t *statuses)
{
	struct metric metric = metric_begin(out, "fabric_master", "The SM that is master");
	json_t *status;
	size_t i;

	json_array_foreach(statuses, i, status) {
		const struct message master = text_at(status, "master_port_guid");
		json_t *labels;

		if (!master.text[0] || json_is_true(json_object_get(status, "stale")))
			continue;
		labels = manager_labels(status, text_at(status, "state").text);
		json_object_set_new(labels, "master", json_string(master.text));
		metric_sample(&metric, labels, 1);
	}
}

static void write_managers(FILE *out, const json_t *statuses)
{
	struct metric metric = metric_begin(out, "fabric_state", "The plugin's state");
	const char *state;
	json_t *status, *count;
	size_t i;

	json_array_foreach(statuses, i, status)
		metric_sample(&metric, manager_labels(status, text_at(status, "state").text), 1);

	for (const struct field *field = manager_fields;
	     field < manager_fields + ARRAY_SIZE(manager_fields); field++) {
		metric = metric_begin(out, field->name, field->help);
		json_array_foreach(statuses, i, status) {
			if (find_field(status, field))
				metric_sample(&metric, manager_labels(status, NULL),
					      field_number(find_field(status, field)));
		}
	}

	metric = metric_begin(out, "fabric_ports", "Ports in each state");
	json_array_foreach(statuses, i, status) {
		json_object_foreach(json_object_get(status, "summary"), state, count)
			metric_sample(&metric, manager_labels(status, state),
				      json_number_value(count));
	}
}

static void write_ports(FILE *out, const json_t *statuses)
{
	struct metric metric = metric_begin(out, "fabric_port_state", "A port that is not in sync");
	json_t *status, *port;
	size_t i, j;

	json_array_foreach(statuses, i, status) {
		json_array_foreach(json_object_get(status, "ports"), j, port) {
			const struct message state = text_at(port, "state");

			if (strcmp(state.text, port_state_names[PORT_IN_SYNC]) != 0)
				metric_sample(&metric, port_labels(status, port, state.text), 1);
		}
	}

	for (const struct field *field = port_fields; field < port_fields + ARRAY_SIZE(port_fields);
	     field++) {
		metric = metric_begin(out, field->name, field->help);
		json_array_foreach(statuses, i, status) {
			json_array_foreach(json_object_get(status, "ports"), j, port) {
				if (find_field(port, field))
					metric_sample(&metric, port_labels(status, port, NULL),
						      field_number(find_field(port, field)));
			}
		}
	}
}

static void write_switch_links(const struct metric *metric, const struct field *field,
			       const json_t *status, const json_t *port)
{
	json_t *link, *labels;
	size_t i;

	json_array_foreach(json_object_get(port, "loop"), i, link) {
		if (!find_field(link, field))
			continue;
		labels = port_labels(status, port, NULL);
		json_object_set_new(labels, "port", json_integer(integer_at(link, "port")));
		metric_sample(metric, labels, field_number(find_field(link, field)));
	}
}

static void write_links(FILE *out, const json_t *statuses)
{
	json_t *status, *port;
	size_t i, j;

	for (const struct field *field = link_fields; field < link_fields + ARRAY_SIZE(link_fields);
	     field++) {
		const struct metric metric = metric_begin(out, field->name, field->help);

		json_array_foreach(statuses, i, status) {
			json_array_foreach(json_object_get(status, "ports"), j, port)
				write_switch_links(&metric, field, status, port);
		}
	}
}

void write_fabric_metrics(FILE *out, const char *status_path)
{
	size_t unreadable = 0;
	json_t *statuses = status_path ? json_pack("[o]", status_file_load(status_path)) :
					 status_files_load(&unreadable);

	if (json_array_size(statuses) || unreadable) {
		const struct metric metric = metric_begin(out, "fabric_unreadable_files",
							  "Status files that could not be read");

		metric_sample(&metric, NULL, (double)unreadable);
	}
	if (json_array_size(statuses)) {
		write_managers(out, statuses);
		write_masters(out, statuses);
		write_ports(out, statuses);
		write_links(out, statuses);
	}
	json_decref(statuses);
}
