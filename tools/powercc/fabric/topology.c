// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>

#include "port_list.h"
#include "tightened.h"
#include "topology.h"

/* A link is hot from this many recent events, and from this share of the hottest one's. */
#define HOT_EVENTS_MIN 1.0
#define HOT_SHARE_MIN 0.1

/* Up to so many hosts of a switch, in one state and all hot or all not, get a node each. */
#define NAMED_HOSTS_MAX 3

struct place {
	json_t *port; /* borrowed from the status; NULL if no port has this LID */
	json_t *node; /* borrowed from the graph */
	u16 switch_lid; /* of a host; 0 if it is not known */
	u16 level; /* 0 for a host, 1 for a switch with hosts, and so on */
	bool hot; /* a host's link is */
};

struct builder {
	struct place *places; /* by LID */
	const json_t *ports;
	double hot_events;
	json_t *nodes;
	json_t *links; /* an object, only to find one by its ends */
};

static struct place *place_at(const struct builder *builder, const json_t *object, const char *key)
{
	return &builder->places[(u16)integer_at(object, key)];
}

static bool is_sharp(const json_t *port)
{
	return json_is_true(json_object_get(port, "sharp"));
}

static json_t *logged_links(const json_t *port)
{
	return json_object_get(json_object_get(port, "congestion"), "links");
}

/* An older plugin's status has only the links that were congested. */
static json_t *links_of(const json_t *port)
{
	return json_object_get(port, "links") ?: logged_links(port);
}

static double events_on(const json_t *port, const json_t *link)
{
	json_t *logged;
	size_t i;

	json_array_foreach(logged_links(port), i, logged) {
		if (integer_at(logged, "port") == integer_at(link, "port"))
			return number_at(logged, "recent_events");
	}
	return 0;
}

static bool is_hot(const struct builder *builder, const json_t *port, const json_t *link)
{
	return events_on(port, link) >= builder->hot_events || tightened_entry(port, link);
}

static void index_ports(struct builder *builder)
{
	json_t *port, *link;
	size_t i, k;

	builder->hot_events = HOT_EVENTS_MIN;
	json_array_foreach(builder->ports, i, port) {
		if (integer_at(port, "lid"))
			place_at(builder, port, "lid")->port = port;
		json_array_foreach(logged_links(port), k, link) {
			if (HOT_SHARE_MIN * number_at(link, "recent_events") > builder->hot_events)
				builder->hot_events =
					HOT_SHARE_MIN * number_at(link, "recent_events");
		}
	}
}

/* Gives the switches that are one link from @level the next. Returns whether there were any. */
static bool climb(struct builder *builder, unsigned int level)
{
	json_t *port, *link;
	bool found = false;
	size_t i, k;

	json_array_foreach(builder->ports, i, port) {
		struct place *place = place_at(builder, port, "lid");

		if (place->level || !port_is_switch(port))
			continue;
		json_array_foreach(links_of(port), k, link) {
			struct place *peer = place_at(builder, link, "peer_lid");
			bool is_host = peer->port && !port_is_switch(peer->port);

			if (is_host) {
				peer->switch_lid = integer_at(port, "lid");
				peer->hot = is_hot(builder, port, link);
			}
			/* Spines have SHARP nodes too. */
			if (level ? peer->level == level : is_host && !is_sharp(peer->port)) {
				place->level = level + 1;
				found = true;
			}
		}
	}
	return found;
}

static void add_node(struct builder *builder, const json_t *ports)
{
	const json_t *first = json_array_get(ports, 0);
	const struct place *place = place_at(builder, first, "lid");
	json_t *guids = json_array(), *node, *port;
	size_t count = json_array_size(ports), i;

	node = json_pack("{sI, so, ss, ss, si, so}", "id",
			 (json_int_t)json_array_size(builder->nodes), "label",
			 count > 1 ? json_sprintf("%zu hosts", count) :
				     json_string(text_at(first, "name").text),
			 "node_type", text_at(first, "node_type").text, "state",
			 text_at(first, "state").text, "level",
			 place->level ?: port_is_switch(first), "ports", guids);
	json_array_append_new(builder->nodes, node);
	json_array_foreach(ports, i, port) {
		json_array_append(guids, json_object_get(port, "guid"));
		place_at(builder, port, "lid")->node = node;
	}
}

static void add_single_nodes(struct builder *builder, const json_t *ports)
{
	json_t *port;
	size_t i;

	json_array_foreach(ports, i, port) {
		json_t *one = json_pack("[O]", port);

		add_node(builder, one);
		json_decref(one);
	}
}

static bool is_drawn_in_switch(const struct place *place, bool unfolded)
{
	return is_sharp(place->port) && place->switch_lid && !place->hot && !unfolded;
}

/* It gets no node of its own, and so no link. */
static void add_to_switch(struct builder *builder, const struct place *place)
{
	json_t *node = builder->places[place->switch_lid].node;

	json_array_append(json_object_get(node, "ports"), json_object_get(place->port, "guid"));
	json_object_set(node, "sharp_state", json_object_get(place->port, "state"));
}

static void add_nodes(struct builder *builder, bool unfolded)
{
	json_t *groups = json_object(), *group, *port;
	struct message key;
	const char *name;
	size_t i;

	json_array_foreach(builder->ports, i, port) {
		const struct place *place = place_at(builder, port, "lid");

		if (place->port != port || is_drawn_in_switch(place, unfolded))
			continue;
		if (port_is_switch(port) || is_sharp(port) || unfolded)
			complain(&key, "%lld", integer_at(port, "lid"));
		else
			complain(&key, "%u %d %s", place->switch_lid, place->hot,
				 text_at(port, "state").text);
		if (!json_object_get(groups, key.text))
			json_object_set_new(groups, key.text, json_array());
		json_array_append(json_object_get(groups, key.text), port);
	}

	json_object_foreach(groups, name, group) {
		const json_t *first = json_array_get(group, 0);
		bool stands_out =
			port_is(first, PORT_FAILING) || place_at(builder, first, "lid")->hot;

		if (stands_out && json_array_size(group) <= NAMED_HOSTS_MAX)
			add_single_nodes(builder, group);
		else
			add_node(builder, group);
	}
	json_decref(groups);

	json_array_foreach(builder->ports, i, port) {
		const struct place *place = place_at(builder, port, "lid");

		if (place->port == port && is_drawn_in_switch(place, unfolded))
			add_to_switch(builder, place);
	}
}

static void add_to(json_t *edge, const char *key, json_int_t amount)
{
	json_object_set_new(edge, key, json_integer(integer_at(edge, key) + amount));
}

/* Both switches list a cable between them, so only the one with the lower LID counts it. */
static void add_link(struct builder *builder, const json_t *port, const json_t *link)
{
	const struct place *near = place_at(builder, port, "lid"),
			   *far = place_at(builder, link, "peer_lid");
	bool counts = near < far || !port_is_switch(far->port) || !json_object_get(port, "links");
	bool downwards = near->level != far->level ? near->level > far->level : near < far;
	json_int_t from = integer_at((downwards ? near : far)->node, "id");
	json_int_t to = integer_at((downwards ? far : near)->node, "id");
	double events = events_on(port, link);
	struct message key;
	json_t *edge;

	if (!near->node || !far->node || near == far)
		return;
	complain(&key, "%lld %lld", from, to);
	edge = json_object_get(builder->links, key.text);
	if (!edge) {
		edge = json_pack("{sI, sI, si, s[]}", "from", from, "to", to, "cables", 0, "hot");
		json_object_set_new(builder->links, key.text, edge);
	}
	add_to(edge, "cables", counts);
	if (is_hot(builder, port, link))
		json_array_append_new(json_object_get(edge, "hot"),
				      json_pack("{sI, sI, sf, sO*}", "node",
						integer_at(near->node, "id"), "port",
						integer_at(link, "port"), "recent_events", events,
						"tightened", tightened_entry(port, link)));
}

json_t *topology_make(const json_t *status, bool unfolded)
{
	struct builder builder = {
		.places = calloc(UINT16_MAX + 1, sizeof(*builder.places)),
		.ports = json_object_get(status, "ports"),
		.nodes = json_array(),
		.links = json_object(),
	};
	json_t *links = json_array(), *port, *link;
	const char *key;
	size_t i, k;

	if (!builder.places)
		err(EXIT_FAILURE, NULL);
	index_ports(&builder);
	for (unsigned int level = 0; climb(&builder, level); level++)
		continue;
	add_nodes(&builder, unfolded);
	json_array_foreach(builder.ports, i, port) {
		json_array_foreach(links_of(port), k, link)
			add_link(&builder, port, link);
	}

	json_object_foreach(builder.links, key, link)
		json_array_append(links, link);
	json_decref(builder.links);
	free(builder.places);
	return json_pack("{so, so}", "nodes", builder.nodes, "links", links);
}
