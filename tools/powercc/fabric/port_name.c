// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <ibcc/description.h>
#include <ibcc/pattern.h>

#include "port_list.h"
#include "port_name.h"

#define LEAF_PREFIX "leaf="

static struct description trimmed(const json_t *port)
{
	return description_trimmed(text_at(port, "description").text);
}

/* For each description, the GUID of its node, or null if several nodes have it. */
static json_t *owners_of_descriptions(const json_t *ports)
{
	json_t *owners = json_object(), *port;
	size_t i;

	json_array_foreach(ports, i, port) {
		json_t *guid = json_object_get(port, "node_guid");
		json_t *owner = json_object_get(owners, trimmed(port).text);

		json_object_set(owners, trimmed(port).text,
				!owner || json_equal(owner, guid) ? guid : json_null());
	}
	return owners;
}

/* It is the node's GUID, because OpenSM's node name map takes that. */
static json_t *name_of(const json_t *port, const json_t *owners)
{
	struct description name = trimmed(port);

	if (!description_is_factory(name.text) && !json_is_null(json_object_get(owners, name.text)))
		return json_string(name.text);
	return json_sprintf("%s%s%s", name.text, name.text[0] ? " " : "",
			    text_at(port, "node_guid").text);
}

static struct quantity lid_at(const json_t *object, const char *key)
{
	return format_quantity(integer_at(object, key), POWERCC_UNIT_NONE);
}

/* @leaves is by the LID at the other end of a link. */
static void add_leaf(json_t *leaves, const json_t *port)
{
	static const char *const keys[] = { "guid", "node_guid", "node_type", "description",
					    "name" };
	json_t *leaf = json_object(), *link;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(keys); i++)
		json_object_set(leaf, keys[i], json_object_get(port, keys[i]));
	json_array_foreach(json_object_get(port, "links"), i, link)
		json_object_set(leaves, lid_at(link, "peer_lid").text, leaf);
	json_decref(leaf);
}

void name_ports(json_t *status)
{
	const json_t *ports = json_object_get(status, "ports");
	json_t *owners = owners_of_descriptions(ports), *leaves = json_object(), *port;
	size_t i;

	json_array_foreach(ports, i, port) {
		json_object_set_new(port, "name", name_of(port, owners));
		if (port_is_switch(port))
			add_leaf(leaves, port);
	}
	json_array_foreach(ports, i, port) {
		json_t *leaf = json_object_get(leaves, lid_at(port, "lid").text);

		if (leaf && !port_is_switch(port))
			json_object_set(port, "leaf", leaf);
	}
	json_decref(leaves);
	json_decref(owners);
}

struct endport port_identity(const json_t *port)
{
	struct endport identity = {
		.guid = strtoull(text_at(port, "guid").text, NULL, 16),
		.node_guid = strtoull(text_at(port, "node_guid").text, NULL, 16),
		.node_type = port_is_switch(port) ? IB_NODE_TYPE_SWITCH : IB_NODE_TYPE_CA,
	};

	snprintf(identity.name, sizeof(identity.name), "%.*s", (int)sizeof(identity.name) - 1,
		 text_at(port, "description").text);
	return identity;
}

static bool is_called(const json_t *port, const char *pattern)
{
	struct endport identity = port_identity(port);

	return pattern_matches(pattern, &identity) ||
	       !strcasecmp(pattern, text_at(port, "name").text);
}

bool port_matches(const json_t *port, const char *pattern)
{
	const json_t *leaf = port_is_switch(port) ? port : json_object_get(port, "leaf");

	if (leaf && !strncasecmp(pattern, LEAF_PREFIX, strlen(LEAF_PREFIX)) &&
	    is_called(leaf, pattern + strlen(LEAF_PREFIX)))
		return true;
	return is_called(port, pattern);
}
