// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>

#include <ibcc/snapshot_json.h>
#include <ibcc/state_files.h>

#include "inventory.h"
#include "port_list.h"
#include "port_name.h"
#include "status_file.h"

/* The lowest byte keeps the number, so that two such keys still compare. */
#define UNRESOLVED_KEY 0x756e7265736f6c00ULL

bool is_unresolved_key(u64 key)
{
	return (key & ~0xffULL) == UNRESOLVED_KEY;
}

static u64 key_of_number(const struct inventory *inventory, u64 number)
{
	const struct config *config = inventory->in_force;
	u64 kept[KEY_NUMBER_FOREIGN - KEY_NUMBER_KEPT] = {};

	if (number >= KEY_NUMBER_KEPT && number < KEY_NUMBER_FOREIGN && inventory->knows_keys) {
		state_read_keys(inventory->state_directory, kept, ARRAY_SIZE(kept));
		return kept[number - KEY_NUMBER_KEPT];
	}
	if (config && number == KEY_NUMBER_KEY)
		return config->top.key;
	if (config && number - KEY_NUMBER_OTHER_KEYS < config->top.other_keys.count)
		return config->top.other_keys.items[number - KEY_NUMBER_OTHER_KEYS];
	return 0;
}

static void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count + 1, size);

	if (!memory)
		err(EXIT_FAILURE, NULL);
	return memory;
}

static struct config *load_in_force(const char *path, const json_t *about)
{
	const char *stamp = json_string_value(json_object_get(about, "in_force"));
	struct config *config;
	struct message error;

	if (!stamp)
		return NULL;
	config = config_load(*stamp ? path : NULL, &error);
	if (config && !strcmp(config->stamp.text, stamp))
		return config;
	config_free(config);
	return NULL;
}

/* The history has it even if the file has been edited since. */
static void find_in_force(struct inventory *inventory, const json_t *about)
{
	const json_t *files = json_object_get(inventory->status, "files");
	const char *directory = json_string_value(json_object_get(files, "directory"));
	struct message error;

	inventory->state_directory = directory;
	if (directory)
		inventory->in_force = config_load(
			history_path(directory, integer_at(about, "number")).text, &error);
	inventory->knows_keys = inventory->in_force;
	if (!inventory->in_force)
		inventory->in_force = load_in_force(inventory->config_path, about);
}

static void load_inherited(struct settings *inherited, const json_t *json)
{
	struct message error;

	for (int id = 0; id < SETTING_COUNT; id++) {
		const char *text = json_string_value(json_object_get(json, setting_name(id)));

		if (text && settings_parse(inherited, id, text, &error))
			errx(EXIT_FAILURE, "the status is damaged: %s: %s", setting_name(id),
			     error.text);
	}
}

static void load_snapshots(struct inventory *inventory, const json_t *snapshots)
{
	inventory->snapshot_count = json_array_size(snapshots);
	inventory->snapshots = allocate(inventory->snapshot_count, sizeof(*inventory->snapshots));
	for (size_t i = 0; i < inventory->snapshot_count; i++) {
		struct snapshot *snapshot = &inventory->snapshots[i];
		u64 number, key;

		if (snapshot_from_json(snapshot, json_array_get(snapshots, i)))
			errx(EXIT_FAILURE, "the status is damaged: snapshot %zu", i);
		number = snapshot_key(snapshot);
		if (!number)
			continue;
		key = key_of_number(inventory, number);
		snapshot->blocks[PART_KEY]->key.cc_key =
			cl_hton64(key ?: UNRESOLVED_KEY | (u8)number);
	}
}

static const struct snapshot *snapshot_at(const struct inventory *inventory, const json_t *port,
					  const char *key)
{
	size_t number = integer_at(port, key);

	if (!json_is_integer(json_object_get(port, key)) || number >= inventory->snapshot_count)
		return NULL;
	return &inventory->snapshots[number];
}

static bool flag_at(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

static void load_facts(struct endport *facts, const json_t *json)
{
	json_t *link;
	size_t i;

	*facts = port_identity(json);
	facts->rate_bps = integer_at(json, "link_speed_bps") ?: 1;
	facts->last_port = integer_at(json, "last_port");

	facts->links = allocate(facts->last_port, sizeof(*facts->links));
	json_array_foreach(json_object_get(json, "links"), i, link) {
		if ((u64)integer_at(link, "port") <= facts->last_port)
			facts->links[integer_at(link, "port")] = (struct link){
				.rate_bps = integer_at(link, "link_speed_bps"),
				.to_switch = flag_at(link, "to_switch"),
			};
	}
}

static void load_port(const struct inventory *inventory, struct known_port *port, json_t *json)
{
	const json_t *abilities = json_object_get(json, "abilities");

	*port = (struct known_port){
		.json = json,
		.abilities = {
			.table_capacity = integer_at(abilities, "table_capacity"),
			.traps = flag_at(abilities, "traps"),
			.port0 = flag_at(abilities, "port0"),
			.credit_starvation = flag_at(abilities, "credit_starvation"),
			.fixed_control = flag_at(abilities, "fixed_control"),
		},
		.held = snapshot_at(inventory, json, "held"),
		.saved = snapshot_at(inventory, json, "saved"),
	};
	for (int state = 0; state < PORT_STATE_COUNT; state++) {
		if (port_is(json, state))
			port->state = state;
	}
	load_facts(&port->facts, json);
	if (json_object_get(json, "leaf")) {
		port->leaf = port_identity(json_object_get(json, "leaf"));
		port->facts.leaf = &port->leaf;
	}
}

void inventory_load(struct inventory *inventory, const char *status_path)
{
	const json_t *about, *ports;

	*inventory = (struct inventory){ .status = status_file_load(status_path) };
	about = json_object_get(inventory->status, "config");
	if (!about)
		errx(EXIT_FAILURE, "%s; restart OpenSM with this version's plugin",
		     "the status is from an older plugin, and lacks what the ports hold");
	inventory->config_path = json_string_value(json_object_get(about, "path"));
	if (!inventory->config_path)
		errx(EXIT_FAILURE, "the plugin names no config file: %s",
		     text_at(inventory->status, "config_error").text);

	find_in_force(inventory, about);
	load_inherited(&inventory->inherited, json_object_get(about, "inherited"));
	load_snapshots(inventory, json_object_get(inventory->status, "snapshots"));

	ports = json_object_get(inventory->status, "ports");
	inventory->port_count = json_array_size(ports);
	inventory->ports = allocate(inventory->port_count, sizeof(*inventory->ports));
	for (size_t i = 0; i < inventory->port_count; i++)
		load_port(inventory, &inventory->ports[i], json_array_get(ports, i));
}

void inventory_free(struct inventory *inventory)
{
	for (size_t i = 0; i < inventory->port_count; i++)
		free(inventory->ports[i].facts.links);
	for (size_t i = 0; i < inventory->snapshot_count; i++)
		snapshot_free(&inventory->snapshots[i]);
	free(inventory->ports);
	free(inventory->snapshots);
	settings_free(&inventory->inherited);
	config_free(inventory->in_force);
	json_decref(inventory->status);
}
