// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <process/environment.h>
#include <transport/pacer.h>

#include "../support/pages.h"
#include "device.h"

/* In one line of the settings: more than there are of them. */
#define WORDS_MAX 32

static int take_line(struct device *device, const char *keyword, char *rest,
		     struct message *problem)
{
	bool is_rule = !strcmp(keyword, "rule"), is_set = !strcmp(keyword, "set");
	char *words[WORDS_MAX + 1] = {};
	struct powercc_match match = {};
	struct edits edits = {};

	if (!strcmp(keyword, "dscp"))
		return parse_dscp(rest ?: "", &device->has_dscp, &device->dscp, problem);
	if (!is_rule && !is_set && strcmp(keyword, "qp") != 0)
		return complain(problem, "'%s' is no keyword", shown(keyword).text);
	for (int i = 0; i < WORDS_MAX && rest; i++)
		words[i] = strsep(&rest, " ");
	if (edits_from_words(&edits, is_set ? &device_table : &qp_table, is_rule ? &match : NULL,
			     words, problem))
		return -1;

	if (is_set)
		edits_apply(&edits, &device->choices);
	else if (!is_rule)
		device->qp_choices = edits_as_rule(&edits, &match).choices;
	else if (device->rule_count < POWERCC_RULES_MAX)
		device->rules[device->rule_count++] = edits_as_rule(&edits, &match);
	else
		return complain(problem, "a device has at most %d rules", POWERCC_RULES_MAX);
	return 0;
}

static int take_settings(struct device *device, char *text, struct message *problem)
{
	bool applies = true;
	char *line;

	while ((line = strsep(&text, "\n"))) {
		const char *keyword = strsep(&line, " ");

		if (!strcmp(keyword, "device")) {
			applies = line && !strcasecmp(line, device->sums.name);
			if (applies) {
				device->choices = (struct powercc_choices){};
				device->qp_choices = (struct powercc_qp_choices){};
				device->rule_count = 0;
			}
		} else if (*keyword && applies && take_line(device, keyword, line, problem)) {
			return -1;
		}
	}
	return 0;
}

/* Not ibv_query_device_ex(), whose fallback would need libibverbs at link time. */
static int read_limits(struct device *device, struct ibv_context *context)
{
	struct ibv_device_attr_ex attr;
	int err = verbs_get_ctx(context)->query_device_ex(context, NULL, &attr, sizeof(attr));

	if (err)
		return err;
	device->cq_entries_max = attr.orig_attr.max_cqe;
	if (device->provider->stamps && attr.completion_timestamp_mask)
		device->clock = (struct nic_clock){ .khz = attr.hca_core_clock,
						    .mask = attr.completion_timestamp_mask };
	return 0;
}

static enum process_reason judge(struct device *device, struct ibv_context *context)
{
	const struct provider *provider = device->provider;

	if (context->device->transport_type == IBV_TRANSPORT_IWARP)
		return PROCESS_REASON_iwarp;
	if (!provider->name && !getenv(POWERCC_ENV_ANY_PROVIDER))
		return PROCESS_REASON_provider;
	if (provider->no_locks && !strcmp(getenv(provider->no_locks) ?: "", "1"))
		return PROCESS_REASON_single_threaded;
	return read_limits(device, context) ? PROCESS_REASON_resources : PACED;
}

struct device *device_create(struct ibv_context *context)
{
	const struct ibv_device *verbs = context->device;
	char *text = strdup(getenv(POWERCC_ENV_SETTINGS) ?: "");
	struct device *device = text ? calloc_pages(sizeof(*device)) : NULL;
	struct powercc_params params;
	struct message problem;

	if (!device) {
		free(text);
		return NULL;
	}

	snprintf(device->sums.name, sizeof(device->sums.name), "%s", verbs->name);
	device->provider = provider_of(verbs);
	device->verdict = PROCESS_REASON_disabled;
	device->cuts_immediate = getenv(POWERCC_ENV_CUT_IMMEDIATE);
	if (take_settings(device, text, &problem)) {
		fprintf(stderr, "powercc: %s is not paced: " POWERCC_ENV_SETTINGS ": %s\n",
			shown(verbs->name).text, problem.text);
	} else {
		device_resolve(device, &device->qp_choices, POWERCC_RATE_MAX_BPS, &params);
		if (params.enable)
			device->verdict = judge(device, context);
		device->sums.observes = params.observe_only;
	}
	free(text);
	return device;
}

struct powercc_qp_choices device_qp_choices(const struct device *device, const u8 *address, u8 dscp)
{
	const struct powercc_rule *rule =
		powercc_best_rule(device->rules, device->rule_count, address, dscp);
	struct powercc_qp_choices choices = device->qp_choices;

	for (int id = 0; rule && id < POWERCC_QP_SETTING_COUNT; id++) {
		if (!choices.given[id]) {
			choices.given[id] = rule->choices.given[id];
			choices.values[id] = rule->choices.values[id];
		}
	}
	return choices;
}

void device_resolve(const struct device *device, const struct powercc_qp_choices *choices,
		    u64 link_bps, struct powercc_params *params)
{
	powercc_qp_resolve(params, &device->choices, choices, link_bps);
	if (device->provider->software)
		powercc_default_floor(params, &device->choices, POWERCC_SOFT_RTT_FLOOR_NS);
}

/* The first character of one of the module's settings, or 0 if the module lacks the device. */
static char module_setting(const struct device *device, const char *name)
{
	char path[PATH_MAX], value = 0;
	int fd;

	snprintf(path, sizeof(path), "/sys/kernel/powercc/%s/%s", device->sums.name, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	if (read(fd, &value, 1) != 1)
		value = 0;
	close(fd);
	return value;
}

bool device_is_paced_by_module(const struct device *device)
{
	return module_setting(device, "enable") == '1' &&
	       module_setting(device, "observe_only") == '0';
}

/* The user expects the other reasons, but not that a job's weight is lost. */
static bool is_worth_a_line(const struct device *device, enum process_reason reason)
{
	if (reason == PROCESS_REASON_module)
		return device->qp_choices.given[POWERCC_QP_weight];
	return reason != PROCESS_REASON_not_rc && reason != PROCESS_REASON_disabled;
}

void device_count_unpaced(struct device *device, enum process_reason reason)
{
	struct message line;

	if (device->sums.unpaced_qps[reason]++ || !is_worth_a_line(device, reason))
		return;
	complain(&line, "powercc: %s: QPs pass unpaced: %s", shown(device->sums.name).text,
		 process_reasons[reason].description);
	dprintf(STDERR_FILENO, "%s\n", line.text);
}
