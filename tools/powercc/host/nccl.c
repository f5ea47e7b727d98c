// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * NCCL puts a message's size into the immediate data, unless it matches receives by ID: then the ID
 * is there, and the size is byte_len. See recvMatchingScheme in its src/transport/net_ib/, and
 * src/misc/param.cc for the files. RCCL has the same variables, and files with its own name.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "nccl.h"

/* What NCCL's variables have when they leave the choice to it. */
#define AUTOMATIC (-2)

/* Each of these selects matching by ID when it is on. */
static const char *const variables[] = {
	"NCCL_IB_RECEIVER_SIDE_MATCHING_SCHEME",
	"NCCL_IB_RESILIENCY_PORT_FAILOVER",
	"NCCL_IB_OOO_RQ",
};

struct setting {
	const char *name;
	bool found;
	long long value;
	struct message place;
};

/* The first place that has a variable wins. */
static void offer(struct setting *setting, const char *text, const char *place)
{
	if (setting->found || !text)
		return;
	setting->found = true;
	setting->value = strtoll(text, NULL, 0);
	complain(&setting->place, "%s", place);
}

static void search_file(struct setting *setting, const char *path)
{
	size_t length = strlen(setting->name), size = 0;
	FILE *in = fopen(path, "r");
	char *line = NULL;

	if (!in)
		return;
	while (getline(&line, &size, in) > 0) {
		if (!strncmp(line, setting->name, length) && line[length] == '=')
			offer(setting, line + length + 1, path);
	}
	free(line);
	fclose(in);
}

static struct setting look_up(const char *library, const char *name)
{
	const char *own_file = getenv("NCCL_CONF_FILE") ?: "";
	struct setting setting = { .name = name };
	char path[PATH_MAX];

	offer(&setting, getenv(name), "the environment");
	snprintf(path, sizeof(path), "%s/.%s.conf", getenv("HOME") ?: "", library);
	search_file(&setting, *own_file ? own_file : path);
	snprintf(path, sizeof(path), "/etc/%s.conf", library);
	search_file(&setting, path);
	return setting;
}

static bool is_on(const char *library, const char *name, struct message *cause)
{
	const struct setting setting = look_up(library, name);

	complain(cause, "%s=%lld in %s", name, setting.value, setting.place.text);
	/* Only the scheme knows that value. To the others it is just not 0. */
	return setting.value && (setting.value != AUTOMATIC || name != variables[0]);
}

bool nccl_reads_byte_len(struct message *cause)
{
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		if (is_on("nccl", variables[i], cause) || is_on("rccl", variables[i], cause))
			return true;
	}
	return false;
}
