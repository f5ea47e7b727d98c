// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "flow_text.h"

struct quantity format_qpn(u32 qpn)
{
	return qpn ? format_quantity(qpn, POWERCC_UNIT_NONE) : (struct quantity){ "-" };
}

struct message format_owner(const struct flow *flow)
{
	struct message owner = { "-" };

	if (flow->pid)
		complain(&owner, "%s[%u]", shown(flow->command).text, flow->pid);
	else if (flow->service.ulp[0])
		complain(&owner, "[%s]", shown(flow->service.ulp).text);
	else if (flow->command[0])
		complain(&owner, "[%s]", shown(flow->command).text);
	return owner;
}

void print_flow_heading(const struct flow *flow)
{
	printf("%s qp %s %s -> %s qp %u dscp %u owner %s", shown(flow->device).text,
	       format_qpn(flow->qpn).text, format_address(flow->local).text,
	       format_address(flow->remote).text, flow->remote_qpn, flow->dscp,
	       format_owner(flow).text);
	if (flow->in_library)
		fputs(" library", stdout);
	if (flow->service.port)
		printf(" service %u", flow->service.port);
	for (int label = 0; label < JOB_LABEL_COUNT; label++) {
		if (flow->job.labels[label][0])
			printf(" %s %s", job_label_names[label],
			       escape_name(flow->job.labels[label], " ").text);
	}
	write_choices(stdout, &qp_table, flow->choices.values, flow->choices.given);
}

json_t *with_job(json_t *object, const struct job *job)
{
	for (int label = 0; label < JOB_LABEL_COUNT; label++) {
		if (job->labels[label][0])
			json_object_set_new(object, job_label_names[label],
					    name_json(job->labels[label]));
	}
	return object;
}

json_t *limits_json(const u64 *limited_ns)
{
	json_t *object = json_object();

	for (int limit = 0; limit < LIMIT_COUNT; limit++)
		set_number(object, limit_name(limit), limited_ns[limit]);
	return object;
}

static void set_library_number(json_t *object, const struct flow *flow, const char *key, u64 value)
{
	json_object_set_new(object, key,
			    flow->in_library ? json_integer((json_int_t)value) : json_null());
}

#define SET_NUMBER(name, attribute) set_number(object, #name, flow->name);

json_t *flow_json(const struct flow *flow)
{
	json_t *object = json_pack("{s:o}", "device", name_json(flow->device));

	set_number(object, "id", flow->id);
	set_if_known(object, "qpn", flow->qpn);
	set_number(object, "remote_qpn", flow->remote_qpn);
	json_object_set_new(object, "local_address", json_string(format_address(flow->local).text));
	json_object_set_new(object, "remote_address",
			    json_string(format_address(flow->remote).text));
	set_number(object, "dscp", flow->dscp);
	set_if_known(object, "pid", flow->pid);
	json_object_set_new(object, "command",
			    flow->command[0] ? name_json(flow->command) : json_null());
	with_job(object, &flow->job);
	set_if_known(object, "service_port", flow->service.port);
	json_object_set_new(object, "ulp",
			    flow->service.ulp[0] ? name_json(flow->service.ulp) : json_null());
	json_object_set_new(object, "settings",
			    table_json(&qp_table, flow->choices.values, flow->choices.given));
	json_object_set_new(
		object, "profile",
		json_string(format_value(&powercc_qp_settings[POWERCC_QP_profile], flow->profile)
				    .text));
	json_object_set_new(object, "pacer", json_string(flow->in_library ? "library" : "module"));
	json_object_set_new(object, "paced", json_boolean(flow->paced));
	json_object_set_new(object, "whole_reads", json_boolean(flow->whole_reads));
	FLOW_NUMBERS(SET_NUMBER);
	set_if_known(object, "rtt_ns", flow->rtt_ns);
	set_if_known(object, "base_rtt_ns", flow->base_rtt_ns);
	set_percentiles(object, flow->percentiles_ns);
	json_object_set_new(object, "limit", json_string(limit_name(flow->limit)));
	json_object_set_new(object, "limited_ns", limits_json(flow->limited_ns));
	json_object_set_new(object, "totals", totals_json(&flow->totals));
	set_if_known(object, "port", flow->port);
	set_library_number(object, flow, "uncut_requests", flow->uncut_requests);
	set_library_number(object, flow, "uncut_bytes", flow->uncut_bytes);
	set_library_number(object, flow, "stalls", flow->stalls);
	set_library_number(object, flow, "stalled_ns", flow->stalled_ns);
	return object;
}
