// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <jansson.h>

#include <ibcc/snapshot_json.h>
#include <util/clock.h>

#include "loop_json.h"
#include "status.h"

#define FORMAT (JSON_COMPACT | JSON_REAL_PRECISION(6))

/* A weight that has decayed below this is left out. */
#define WEIGHT_MIN 0.05

static json_t *text_or_null(const char *text)
{
	return *text ? json_string(text) : json_null();
}

static json_t *guid_json(u64 guid)
{
	return json_sprintf("0x%016llx", guid);
}

static double seconds(u64 ns)
{
	return (double)ns / NSEC_PER_SEC;
}

static json_t *plan_json(const struct plan_summary *plan)
{
	json_t *json = json_object();

	if (plan->as_switch)
		json_object_update_new(json, json_pack("{si, si, si}", "threshold",
						       plan->marking.threshold, "packet_size",
						       plan->marking.packet_size, "marking_rate",
						       plan->marking.rate));
	if (plan->as_ca)
		json_object_update_new(
			json,
			json_pack("{si, si, si, si, si, si}", "service_level_mask",
				  plan->service_levels, "table_entries", plan->table_entries,
				  "ccti_timer", cl_ntoh16(plan->entry.ccti_timer), "ccti_increase",
				  plan->entry.ccti_increase, "trigger_threshold",
				  plan->entry.trigger_threshold, "ccti_min", plan->entry.ccti_min));
	return json;
}

static json_t *violations_json(const struct violations *violations)
{
	json_t *json = json_pack("{si, sI}", "count", violations->count, "notices",
				 (json_int_t)violations->notices);

	if (violations->notices)
		json_object_update_new(
			json,
			json_pack("{si, ss, ss}", "last_lid", violations->last_lid, "last_method",
				  violations->last_method == IB_MAD_METHOD_SET ? "Set" : "Get",
				  "last_attribute", attribute_name(violations->last_attribute)));
	return json;
}

static json_t *flows_json(const struct congestion *congestion, bool has_qps, u64 now)
{
	json_t *flows = json_array();

	for (unsigned int i = 0; i < congestion->flow_count; i++) {
		const struct logged_flow *flow = &congestion->flows[i];
		json_t *json;

		if (flow->weight < WEIGHT_MIN)
			continue;
		json = json_pack("{si, si, si, sf, sf, sf}", "slid", flow->slid, "dlid", flow->dlid,
				 "sl", flow->sl, "recent_events", flow->weight, "log_entries",
				 flow->entries, "age_s", seconds(now - flow->last_seen));
		if (has_qps)
			json_object_update_new(json,
					       json_pack("{si, si}", "local_qp", flow->local_qp,
							 "remote_qp", flow->remote_qp));
		json_array_append_new(flows, json);
	}
	return flows;
}

static json_t *links_json(const struct congestion *congestion, const struct endport *facts)
{
	json_t *links = json_array();

	for (unsigned int port = 0; port < congestion->link_count && port <= facts->last_port;
	     port++) {
		if (congestion->link_weights[port] >= WEIGHT_MIN && facts->links)
			json_array_append_new(
				links, json_pack("{si, si, sf}", "port", port, "peer_lid",
						 facts->links[port].peer_lid, "recent_events",
						 congestion->link_weights[port]));
	}
	return links;
}

static json_t *congestion_json(struct port *port, u64 now)
{
	struct congestion *congestion = port->log.congestion;

	if (!congestion)
		return NULL;
	congestion_decay(congestion, now);
	return json_pack("{sI, sf, so, so}", "events", (json_int_t)port->log.events,
			 "recent_events", congestion->weight < WEIGHT_MIN ? 0 : congestion->weight,
			 "links", links_json(congestion, port->facts), "flows",
			 flows_json(congestion, !is_switch(port->facts), now));
}

static const char *node_type_name(const struct endport *facts)
{
	if (is_switch(facts))
		return "switch";
	return facts->node_type == IB_NODE_TYPE_ROUTER ? "router" : "ca";
}

static json_t *topology_json(const struct endport *facts)
{
	json_t *links = facts->links ? json_array() : NULL;

	for (unsigned int port = 1; port <= facts->last_port && facts->links; port++) {
		const struct link *link = &facts->links[port];

		if (link->rate_bps)
			json_array_append_new(links, json_pack("{si, si, sI, sb}", "port", port,
							       "peer_lid", link->peer_lid,
							       "link_speed_bps",
							       (json_int_t)link->rate_bps,
							       "to_switch", link->to_switch));
	}
	return links;
}

static json_t *abilities_json(const struct port *port)
{
	const struct abilities *abilities = &port->abilities;

	if (!port->held)
		return NULL;
	return json_pack("{si, sb, sb, sb, sb}", "table_capacity", abilities->table_capacity,
			 "traps", abilities->traps, "port0", abilities->port0, "credit_starvation",
			 abilities->credit_starvation, "fixed_control", abilities->fixed_control);
}

static json_t *number_json(const struct pooled *pooled)
{
	return pooled ? json_integer((json_int_t)pooled->number) : NULL;
}

static json_t *port_json(struct port *port, const struct archive *archive, u64 now)
{
	const struct endport *facts = port->facts;
	bool violated = port->violations.count || port->violations.notices;

	/* clang-format off */
	return json_pack("{so, so, ss, ss, si, si, si, sI, ss, so, sb, sb, sb, sI, sI, so, so*, so*, so*, so*, so*, so*, so*, so*, so*, so*, so*}",
			 "guid", guid_json(facts->guid),
			 "node_guid", guid_json(facts->node_guid),
			 "description", facts->name,
			 "node_type", node_type_name(facts),
			 "port", facts->number,
			 "lid", facts->lid,
			 "lmc", facts->lmc,
			 "link_speed_bps", (json_int_t)facts->rate_bps,
			 "state", port_state_names[port->state],
			 "reason", text_or_null(port->reason),
			 "dry_run", port->dry_run,
			 "kept", port->kept,
			 "keyed", port->key != 0,
			 "updates", (json_int_t)port->updates,
			 "overwrites", (json_int_t)port->overwrites,
			 "plan", plan_json(&port->plan),
			 "time_stamp", port->log.clock_at ? json_integer(port->log.clock) : NULL,
			 "key_violations", violated ? violations_json(&port->violations) : NULL,
			 "congestion", congestion_json(port, now),
			 "loop", loop_json(port, now),
			 "held", number_json(port->held),
			 "saved", number_json(archive_find(archive, facts->guid)),
			 "abilities", abilities_json(port),
			 "link_speed_assumed", facts->rate_assumed ? json_true() : NULL,
			 "sharp", facts->is_sharp ? json_true() : NULL,
			 "last_port", is_switch(facts) ? json_integer(facts->last_port) : NULL,
			 "links", topology_json(facts));
	/* clang-format on */
}

static json_t *pass_json(const struct round *pass)
{
	const struct mad_counts *mads = &pass->mads;

	if (!pass->pass)
		return json_null();
	return json_pack("{sf, sI, sI, sI, sI}", "seconds", seconds(pass->duration_ns), "gets",
			 (json_int_t)mads->gets, "sets", (json_int_t)mads->sets, "unanswered",
			 (json_int_t)mads->unanswered, "malformed", (json_int_t)mads->malformed);
}

static json_t *notes_json(const struct notes *notes)
{
	json_t *json = json_array();

	for (int note = 0; note < NOTE_COUNT; note++) {
		if (notes->texts[note].text[0])
			json_array_append_new(json, json_string(notes->texts[note].text));
	}
	return json;
}

static json_t *setting_json(const struct settings *layer, enum setting_id id)
{
	json_t *json = NULL;
	char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	if (!out)
		return NULL;
	setting_write(out, layer, id);
	if (!fclose(out))
		json = json_string(text);
	free(text);
	return json;
}

static json_t *inherited_json(const struct fabric *fabric)
{
	json_t *json = json_object();

	for (int id = 0; fabric && id < SETTING_COUNT; id++) {
		if (fabric->inherited.given >> id & 1)
			json_object_set_new(json, setting_name(id),
					    setting_json(&fabric->inherited, id));
	}
	return json;
}

/* A path that is not UTF-8 is left out. */
static json_t *config_json(const struct status_head *head, const struct fabric *fabric)
{
	/* clang-format off */
	return json_pack("{so?, so?, ss?, ss, sI, sb, so}",
			 "path", json_string(head->config_path),
			 "own_path", json_string(head->own_config_path),
			 "in_force", head->config ? head->config->stamp.text : NULL,
			 "last_read", head->config_read,
			 "number", (json_int_t)head->config_number,
			 "edited", head->config_edited,
			 "inherited", inherited_json(fabric));
	/* clang-format on */
}

static json_t *files_json(const struct status_head *head, const struct archive *archive)
{
	return json_pack("{so?, so?, ss, so, ss}", "directory", json_string(head->state_directory),
			 "saved_path", json_string(archive->path), "saved", archive->stamp.text,
			 "saved_error", text_or_null(archive->error.text), "refresh",
			 head->refresh);
}

static json_t *rollout_json(const struct rollout *rollout)
{
	return json_pack("{sI, sI, sI, sI}", "staged", (json_int_t)rollout->staged, "dry_run",
			 (json_int_t)rollout->dry_run, "differing", (json_int_t)rollout->differing,
			 "kept", (json_int_t)rollout->kept);
}

static json_t *head_json(const struct status_head *head, const struct reconciler *reconciler)
{
	json_t *summary = json_object();
	size_t tally[PORT_STATE_COUNT];

	reconcile_tally(reconciler, tally);
	for (int state = 0; state < PORT_STATE_COUNT; state++)
		json_object_set_new(summary, port_state_names[state],
				    json_integer((json_int_t)tally[state]));

	/* clang-format off */
	return json_pack("{si, sI, so, so, si, si, si, ss, so, so, so, so, so, sb, sI, so, sb, sI, sb, sI, so, so}",
			 "version", STATUS_VERSION,
			 "written", (json_int_t)time(NULL),
			 "sm_port_guid", guid_json(head->sm_port_guid),
			 "master_port_guid", head->master_port_guid ? guid_json(head->master_port_guid) : json_null(),
			 "sm_lid", reconciler->fabric ? reconciler->fabric->sm_lid : 0,
			 "pid", getpid(),
			 "thread", gettid(),
			 "state", head->state,
			 "message", text_or_null(head->message),
			 "config_error", text_or_null(head->config_error),
			 "config", config_json(head, reconciler->fabric),
			 "files", files_json(head, reconciler->archive),
			 "rollout", rollout_json(&head->rollout),
			 "other_manager", head->other_manager,
			 "overwrites", (json_int_t)head->rollout.overwrites,
			 "notes", notes_json(head->notes),
			 "reads_logs", reconciler->settings.log_period != 0,
			 "sweeps", (json_int_t)head->sweeps,
			 "sweep_pending", head->sweep_pending,
			 "passes", (json_int_t)reconciler->passes,
			 "last_pass", pass_json(&reconciler->last_pass),
			 "summary", summary);
	/* clang-format on */
}

static int dump(FILE *file, const char *before, json_t *json, size_t flags)
{
	char *text = json_dumps(json, FORMAT | flags);
	bool failed = !text || fprintf(file, "%s%s", before, text) < 0;

	free(text);
	json_decref(json);
	return failed ? -1 : 0;
}

struct snapshot_list {
	FILE *file;
	const struct config *config;
	const struct keyring *kept;
	u64 foreign[KEY_NUMBER_UNKNOWN - KEY_NUMBER_FOREIGN]; /* the other keys that have come up */
	int err;
};

static u64 number_of_key(struct snapshot_list *list, u64 key)
{
	const struct settings *top = &list->config->top;

	if (!key || key == top->key)
		return key ? KEY_NUMBER_KEY : 0;
	for (size_t i = 0; i < top->other_keys.count; i++) {
		if (top->other_keys.items[i] == key)
			return KEY_NUMBER_OTHER_KEYS + i;
	}
	for (size_t i = 0; i < list->kept->count; i++) {
		if (list->kept->keys[i] == key)
			return KEY_NUMBER_KEPT + i;
	}
	for (size_t i = 0; i < ARRAY_SIZE(list->foreign); i++) {
		list->foreign[i] = list->foreign[i] ?: key;
		if (list->foreign[i] == key)
			return KEY_NUMBER_FOREIGN + i;
	}
	return KEY_NUMBER_UNKNOWN;
}

static void dump_snapshot(void *context, const struct pooled *pooled)
{
	struct snapshot_list *list = context;
	u64 number = number_of_key(list, snapshot_key(&pooled->snapshot));

	list->err |= dump(list->file, pooled->number ? ",\n" : "\n",
			  snapshot_to_json(&pooled->snapshot, number), 0);
}

/* A port at a time: the tree of a whole fabric would take ten times the plugin's memory. */
static int dump_all(FILE *file, const struct status_head *head, struct reconciler *reconciler)
{
	size_t count = reconciler->fabric ? reconciler->fabric->port_count : 0;
	struct snapshot_list snapshots = { file, .config = reconciler->config,
					   .kept = head->kept_keys };
	u64 now = clock_ns();

	if (dump(file, "{", head_json(head, reconciler), JSON_EMBED))
		return -1;
	fputs(",\"snapshots\":[", file);
	if (snapshots.config)
		pool_list(reconciler->archive->pool, dump_snapshot, &snapshots);
	fputs("],\"ports\":[", file);
	for (size_t i = 0; i < count; i++) {
		if (dump(file, i ? ",\n" : "\n",
			 port_json(&reconciler->ports[i], reconciler->archive, now), 0))
			return -1;
	}
	fputs("\n]}\n", file);
	return snapshots.err || ferror(file) ? -1 : 0;
}

/* An empty file is what a power failure may leave of a status. */
static int check_replaceable(const char *path, struct message *error)
{
	char start[64] = "";
	struct stat existing;
	int length = 0;
	FILE *file;

	if (stat(path, &existing))
		return 0;
	/* The rename would replace even /dev/null. */
	if (!S_ISREG(existing.st_mode))
		return complain(error, "cannot write %s: not a regular file", path);

	file = fopen(path, "re");
	if (!file)
		return complain(error, "cannot write %s: %m", path);
	if (fgets(start, sizeof(start), file))
		sscanf(start, "{\"version\":%*[0-9],\"written\":%n", &length);
	fclose(file);
	if (existing.st_size && !length)
		return complain(error, "cannot write %s: it exists, and is not a status file",
				path);
	return 0;
}

int status_write(const char *path, const struct status_head *head, struct reconciler *reconciler,
		 struct message *error)
{
	char *temporary;
	FILE *file;
	int err;

	if (asprintf(&temporary, "%s.new", path) < 0)
		return complain(error, "cannot write %s: %m", path);
	if (check_replaceable(path, error) || check_replaceable(temporary, error)) {
		free(temporary);
		return -1;
	}

	unlink(temporary);
	file = fopen(temporary, "wxe");
	/* It holds no secret, and a daemon's umask may be 0. */
	err = !file || fchmod(fileno(file), 0644) || dump_all(file, head, reconciler);
	err |= file && fclose(file);
	if (err || rename(temporary, path)) {
		err = complain(error, "cannot write %s: %m", path);
		unlink(temporary);
	}
	free(temporary);
	return err;
}
