// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "description.h"
#include "hostlist.h"
#include "pattern.h"
#include "values.h"

static bool is_guid_of(const char *item, size_t length, const struct endport *port)
{
	char text[sizeof("00:02:c9:03:00:00:12:34")] = "";
	u64 guid;

	if (length >= sizeof(text))
		return false;
	memcpy(text, item, length);
	return !parse_guid(NULL, text, &guid) && (guid == port->guid || guid == port->node_guid);
}

static bool list_has(const char *list, const struct endport *port, const char *description)
{
	struct description host = description_host_name(description, is_switch(port));
	struct description short_host = host;
	bool has_domain = strchr(host.text, '.');

	*strchrnul(short_host.text, '.') = '\0';
	while (*(list += strspn(list, ", \t\r\n"))) {
		const char *item = list;
		size_t length = hostlist_item_length(item);

		list += length;
		while (length && isspace((u8)item[length - 1]))
			length--;
		if (is_guid_of(item, length, port) ||
		    hostlist_item_matches(item, length, description) ||
		    hostlist_item_matches(item, length, host.text) ||
		    (has_domain && hostlist_item_matches(item, length, short_host.text)))
			return true;
	}
	return false;
}

/* Wildcards are for the whole description only: "*1" means mlx5_1, and not also gpu01's mlx5_0. */
bool pattern_matches(const char *pattern, const struct endport *port)
{
	struct description trimmed = description_trimmed(port->name);
	size_t length = strlen(pattern);

	if (hostlist_item_matches(pattern, length, port->name))
		return true;
	if (strcmp(trimmed.text, port->name) != 0 &&
	    hostlist_item_matches(pattern, length, trimmed.text))
		return true;
	return !strpbrk(pattern, "*?") && list_has(pattern, port, trimmed.text);
}

bool pattern_matches_leaf(const char *pattern, const struct endport *port)
{
	const struct endport *leaf = is_switch(port) ? port : port->leaf;

	return leaf && pattern_matches(pattern, leaf);
}
