// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>
#include <stdlib.h>

#include <confuse.h>

#include <util/array.h>
#include <util/config_text.h>

#include "host_config.h"

/* Device sections in the host's config file. Each is compared with all before it. */
#define POWERCC_DEVICE_SECTIONS_MAX 1024

#define DEVICE "device"
#define RULE "rule"

/* Every spelling of every setting, two more options and the terminator. */
#define OPTIONS_MAX (POWERCC_SETTING_COUNT * SPELLINGS + 3)

struct options {
	cfg_opt_t list[OPTIONS_MAX];
	struct spelling names[OPTIONS_MAX];
	int count;
};

/* libConfuse passes its callbacks no context, so this is global while a file is read. */
static struct reader {
	const char *path;
	struct host_config *config;
	struct section device;
	struct edits rule_edits;
	struct powercc_match rule_match;
	struct message error;
} reader;

static void on_error(cfg_t *cfg, const char *format, va_list arguments)
{
	struct message problem;

	vsnprintf(problem.text, sizeof(problem.text), format, arguments);
	complain(&reader.error, "%s:%d: %s", reader.path, cfg->line, problem.text);
}

static int fail(const cfg_t *cfg, const char *key, const char *problem)
{
	return complain(&reader.error, "%s:%d: %s: %s", reader.path, cfg->line, key, problem);
}

static struct section *section_of(cfg_t *cfg)
{
	return strcmp(cfg_name(cfg), DEVICE) ? &reader.config->top : &reader.device;
}

static int on_value(cfg_t *cfg, cfg_opt_t *option, const char *text, void *result)
{
	struct message problem;
	int error;

	*(long *)result = 0;
	if (!strcmp(cfg_name(cfg), RULE))
		error = edits_add_to_rule(&reader.rule_edits, &reader.rule_match, option->name,
					  text, &problem);
	else
		error = edits_add(&section_of(cfg)->edits, &device_table, option->name, text,
				  &problem);
	return error ? fail(cfg, option->name, problem.text) : 0;
}

static int on_rule_end(cfg_t *cfg, cfg_opt_t *option __attribute__((unused)))
{
	struct section *section = section_of(cfg);
	struct powercc_rule *rules;
	struct message problem;

	if (section_has_match(section, &reader.rule_match))
		return fail(cfg, RULE, "an earlier one has the same match");
	if (section->rule_count == POWERCC_RULES_MAX) {
		complain(&problem, "a device has at most %d", POWERCC_RULES_MAX);
		return fail(cfg, RULE, problem.text);
	}

	rules = array_grow(section->rules, section->rule_count, sizeof(*rules));
	if (!rules)
		return fail(cfg, RULE, strerror(errno));
	section->rules = rules;
	section->rules[section->rule_count++] =
		edits_as_rule(&reader.rule_edits, &reader.rule_match);
	reader.rule_edits = (struct edits){};
	reader.rule_match = (struct powercc_match){};
	return 0;
}

static int on_device_end(cfg_t *cfg, cfg_opt_t *option)
{
	const char *name = cfg_title(cfg_opt_getnsec(option, cfg_opt_size(option) - 1));
	struct host_config *config = reader.config;
	struct section *devices;
	struct message problem;

	if (!*name || strlen(name) >= sizeof(reader.device.device)) {
		complain(&problem, "a name has 1 to %zu bytes", sizeof(reader.device.device) - 1);
		return fail(cfg, DEVICE, problem.text);
	}
	if (config->device_count == POWERCC_DEVICE_SECTIONS_MAX) {
		complain(&problem, "a file has at most %d", POWERCC_DEVICE_SECTIONS_MAX);
		return fail(cfg, DEVICE, problem.text);
	}

	devices = array_grow(config->devices, config->device_count, sizeof(*devices));
	if (!devices)
		return fail(cfg, DEVICE, strerror(errno));
	config->devices = devices;
	snprintf(reader.device.device, sizeof(reader.device.device), "%s", name);
	config->devices[config->device_count++] = reader.device;
	reader.device = (struct section){};
	return 0;
}

/* The library keeps a dummy number for each value; on_value() takes the real one. */
static void declare_value(struct options *options, struct spelling name)
{
	for (int i = 0; i < options->count; i++) {
		if (!strcmp(options->list[i].name, name.text))
			return;
	}
	options->names[options->count] = name;
	options->list[options->count] = (cfg_opt_t)CFG_INT_CB(options->names[options->count].text,
							      0, CFGF_NODEFAULT, on_value);
	options->count++;
}

static void declare_table(struct options *options, const struct setting_table *table)
{
	for (int id = 0; id < table->count; id++) {
		for (int number = 0; number < SPELLINGS; number++)
			declare_value(options, setting_spelling(&table->settings[id], number));
	}
}

static void declare_section(struct options *options, const char *name, struct options *inner,
			    cfg_flag_t flags, cfg_validate_callback_t on_end)
{
	options->list[options->count] = (cfg_opt_t)CFG_SEC(name, inner->list, CFGF_MULTI | flags);
	options->list[options->count++].validcb = on_end;
}

static bool parse(const char *text)
{
	struct options top = {}, device = {}, rule = {};
	cfg_t *cfg;
	bool parsed;

	declare_table(&rule, &qp_table);
	declare_value(&rule, (struct spelling){ "to" });
	declare_value(&rule, (struct spelling){ "dscp" });
	/* Only to say why a rule cannot have them. */
	declare_value(&rule, (struct spelling){ "port" });
	declare_value(&rule, (struct spelling){ "service" });
	declare_table(&device, &device_table);
	declare_section(&device, RULE, &rule, 0, on_rule_end);
	declare_table(&top, &device_table);
	declare_section(&top, RULE, &rule, 0, on_rule_end);
	declare_section(&top, DEVICE, &device, CFGF_TITLE | CFGF_NO_TITLE_DUPES, on_device_end);

	cfg = cfg_init(top.list, CFGF_NOCASE);
	if (!cfg) {
		complain(&reader.error, "%s: %m", reader.path);
		return false;
	}
	cfg_set_error_function(cfg, on_error);
	parsed = cfg_parse_buf(cfg, text) == CFG_SUCCESS;
	/* The library says nothing of an empty name. */
	if (!parsed && !reader.error.text[0])
		complain(&reader.error, "%s:%d: a setting's name is expected", reader.path,
			 cfg->line);
	cfg_free(cfg);
	return parsed;
}

int host_config_read(struct host_config *config, const char *path, struct message *problem)
{
	char *text;
	bool parsed;

	*config = (struct host_config){};
	reader = (struct reader){ .path = path, .config = config };

	text = config_text_read(path, &reader.error);
	parsed = text && parse(text);
	free(text);
	if (!parsed) {
		*problem = reader.error;
		free(reader.device.rules);
		host_config_free(config);
	}
	reader = (struct reader){};
	return parsed ? 0 : -1;
}

void host_config_free(struct host_config *config)
{
	for (size_t i = 0; i < config->device_count; i++)
		free(config->devices[i].rules);
	free(config->devices);
	free(config->top.rules);
}
