// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "description.h"

/* A managed Mellanox switch puts this before its host name, and a colon after it. */
#define MANAGED_SWITCH "MF0;"

struct description description_trimmed(const char *description)
{
	struct description trimmed = {};
	const char *at = description + strspn(description, " ");

	for (size_t length = 0; *at && length < IB_NODE_DESCRIPTION_SIZE; at++) {
		if (*at != ' ' || (at[1] && at[1] != ' '))
			trimmed.text[length++] = *at;
	}
	return trimmed;
}

bool description_is_factory(const char *description)
{
	return !description[strspn(description, " ")] ||
	       strstr(description, "Mellanox Technologies");
}

bool description_is_sharp(const char *description)
{
	return strstr(description, "Aggregation Node");
}

struct description description_host_name(const char *description, bool of_switch)
{
	struct description name = description_trimmed(description);
	const size_t prefix = strlen(MANAGED_SWITCH);

	if (description_is_factory(description) ||
	    (of_switch && strncmp(name.text, MANAGED_SWITCH, prefix) != 0))
		return (struct description){};
	if (of_switch)
		memmove(name.text, name.text + prefix, sizeof(name.text) - prefix);
	*strchrnul(name.text, of_switch ? ':' : ' ') = '\0';
	return name;
}
