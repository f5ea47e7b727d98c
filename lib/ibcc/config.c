// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include <confuse.h>

#include <util/config_text.h>

#include "config.h"
#include "stage.h"

/* Overrides in the plugin's config file. Each is tried on every port, and one can list any number of GUIDs. */
#define POWERCC_OVERRIDES_MAX 1024

#define OVERRIDE "override"

struct reader {
	const char *path;
	struct message *error;
	struct config *config;
	struct settings top;
	struct settings override;
	enum setting_id last_setting;
	int last_line;
};

/* libConfuse passes its callbacks no context, so this is global while config_load() runs. */
static struct reader *reader;

static int fail_at(int line, const char *key, const char *problem)
{
	return complain(reader->error, "%s:%d: %s: %s", reader->path, line, key, problem);
}

/* The setting last read in @line, or SETTING_COUNT. */
static enum setting_id setting_in_line(int line)
{
	return line == reader->last_line ? reader->last_setting : SETTING_COUNT;
}

static bool may_hold_key(const char *text)
{
	for (; *text; text++) {
		if (!strncasecmp(text, "0x", 2) || strspn(text, "0123456789abcdefABCDEF") >= 6)
			return true;
	}
	return false;
}

static const char *hint_for(const char *text)
{
	static const char *const mellanox[] = {
		"'enable'",	"'num_hosts'",	  "'ca_control_map'",	   "'cct'",
		"'max_errors'", "'error_window'", "'cc_statistics_cycle'",
	};

	for (size_t i = 0; i < ARRAY_SIZE(mellanox); i++) {
		if (strcasestr(text, mellanox[i]))
			return "; it is an option of Mellanox's manager, see osmpowercc.conf(5)";
	}
	if (strstr(text, "end of file"))
		return "; the last setting has no value";
	if (strstr(text, "','"))
		return "; a list needs { }";
	if (strstr(text, "'{'"))
		return "; this takes one value, or lacks an equal sign";
	if (strcasestr(text, "'cc_"))
		return "; it belongs in opensm.conf, and osmpowercc.conf(5) has its name here";
	return "";
}

static void on_syntax_error(cfg_t *cfg, const char *format, va_list arguments)
{
	enum setting_id id = setting_in_line(cfg->line);
	bool after_key = id == SETTING_key || id == SETTING_other_keys;
	const char *hint;
	char text[128], *quote;

	vsnprintf(text, sizeof(text), format, arguments);
	hint = hint_for(text);
	/* The library quotes the word that it failed on, which may be a part of a CC_Key. */
	quote = strchr(text, '\'');
	if (quote && (after_key || may_hold_key(quote)))
		snprintf(quote, text + sizeof(text) - quote, "(not shown: it may be a key)");

	complain(reader->error, "%s:%d: %s%s%s%s", reader->path, cfg->line,
		 id < SETTING_COUNT ? setting_name(id) : "", id < SETTING_COUNT ? ": " : "", text,
		 hint);
}

static int on_value(cfg_t *cfg, cfg_opt_t *option, const char *text, void *result)
{
	bool in_override = !strcmp(cfg_name(cfg), OVERRIDE);
	struct settings *section = in_override ? &reader->override : &reader->top;
	enum setting_id id = option - cfg->opts;
	struct message problem;

	*(long *)result = 0;
	reader->last_setting = id;
	reader->last_line = cfg->line;
	if (setting_scope(id) == SCOPE_FABRIC && in_override)
		return fail_at(cfg->line, option->name,
			       "it is for the whole fabric, not an override");
	if (setting_scope(id) == SCOPE_SELECTOR && !in_override)
		return fail_at(cfg->line, option->name, "it belongs in an override { }");
	if (section->lines[id] && cfg_opt_size(option) == 1) {
		complain(&problem, "already set in line %d", section->lines[id]);
		return fail_at(cfg->line, option->name, problem.text);
	}

	section->lines[id] = cfg->line;
	section->line = section->line ?: cfg->line;
	if (settings_parse(section, id, text, &problem))
		return fail_at(cfg->line, option->name, problem.text);
	return 0;
}

static int check_section(cfg_t *cfg, const struct settings *section)
{
	/* An empty list would pass for a missing one, and so select every port. */
	for (int id = 0; id < SETTING_COUNT; id++) {
		cfg_opt_t *option = &cfg->opts[id];

		if (option->flags & CFGF_MODIFIED && !cfg_opt_size(option) &&
		    (id != SETTING_other_keys || section->lines[id]))
			return fail_at(cfg->line, option->name,
				       "an empty list, in or before this line");
	}
	if (GIVEN(section, table) && (GIVEN(section, min_rate) || GIVEN(section, table_entries)))
		return fail_at(section->lines[SETTING_table], "table",
			       "min_rate and table_entries are for a generated table");
	if (section->rollback && section->restore)
		return fail_at(section->lines[SETTING_restore], "restore",
			       "it cannot be true together with rollback");
	return 0;
}

static int check_lease(const struct settings *top)
{
	struct settings settings = default_settings;
	enum setting_id culprit = GIVEN(top, key_lease) ? SETTING_key_lease : SETTING_period;

	settings_overlay(&settings, top);
	if (settings.key && settings.key_lease && settings.key_lease < 2 * settings.period)
		return fail_at(
			top->lines[culprit], setting_name(culprit),
			"key_lease has to be 0 or at least twice the period, or it runs out");
	return 0;
}

static int compare_items(const void *left, const void *right)
{
	return (*(const u64 *)left > *(const u64 *)right) -
	       (*(const u64 *)left < *(const u64 *)right);
}

void selector_sort(struct list *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), compare_items);
}

bool selector_has(const struct list *list, u64 item)
{
	return bsearch(&item, list->items, list->count, sizeof(item), compare_items);
}

static bool has_selector(const struct settings *settings)
{
	for (int id = 0; id < SETTING_COUNT; id++) {
		if (setting_scope(id) == SCOPE_SELECTOR && settings->given >> id & 1)
			return true;
	}
	return false;
}

static int on_override_end(cfg_t *cfg, cfg_opt_t *option)
{
	struct settings *override = &reader->override;
	struct config *config = reader->config;
	struct settings *overrides;
	struct message problem;

	if (check_section(cfg_opt_getnsec(option, cfg_opt_size(option) - 1), &reader->override))
		return -1;
	if (!has_selector(override))
		return fail_at(cfg->line, OVERRIDE,
			       "it needs node_type, link_speed, guid, description or leaf");
	if (config->override_count == POWERCC_OVERRIDES_MAX) {
		complain(&problem, "more than %d; one can list many GUIDs", POWERCC_OVERRIDES_MAX);
		return fail_at(cfg->line, OVERRIDE, problem.text);
	}

	overrides = reallocarray(config->overrides, config->override_count + 1, sizeof(*override));
	if (!overrides)
		return fail_at(cfg->line, OVERRIDE, strerror(errno));
	selector_sort(&override->guid);
	selector_sort(&override->link_speed);
	config->overrides = overrides;
	config->overrides[config->override_count++] = *override;
	reader->override = (struct settings){};
	return 0;
}

/* The library keeps a dummy number for each value; on_value() takes the real one. */
static void declare_settings(cfg_opt_t *options)
{
	for (int id = 0; id < SETTING_COUNT; id++) {
		options[id] = (cfg_opt_t)CFG_INT_CB(setting_name(id), 0, CFGF_NODEFAULT, on_value);
		if (setting_is_list(id))
			options[id].flags |= CFGF_LIST;
	}
}

static int parse(const char *text)
{
	cfg_opt_t in_override[SETTING_COUNT + 1] = {};
	cfg_opt_t at_top[SETTING_COUNT + 2] = {
		[SETTING_COUNT] = CFG_SEC(OVERRIDE, in_override, CFGF_MULTI),
	};
	cfg_t *cfg;
	bool failed;

	declare_settings(in_override);
	declare_settings(at_top);
	cfg = cfg_init(at_top, CFGF_NOCASE);
	if (!cfg)
		return -1;
	reader->error->text[0] = '\0';
	cfg_set_error_function(cfg, on_syntax_error);
	cfg_set_validate_func(cfg, OVERRIDE, on_override_end);
	failed = cfg_parse_buf(cfg, text) != CFG_SUCCESS || check_section(cfg, &reader->top) ||
		 check_lease(&reader->top);
	/* The library says nothing of an empty name. */
	if (failed && !reader->error->text[0])
		complain(reader->error, "%s:%d: a setting's name is expected", reader->path,
			 cfg->line);
	cfg_free(cfg);
	return failed ? -1 : 0;
}

bool config_names_key(const struct config *config, u64 key)
{
	for (unsigned int i = 0; i < config->key_count; i++) {
		if (config->keys[i] == key)
			return true;
	}
	return false;
}

static int add_keys(struct config *config, const u64 *keys, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!keys[i] || config_names_key(config, keys[i]))
			continue;
		if (config->key_count == CONFIG_KEYS_MAX)
			return -E2BIG;
		config->keys[config->key_count++] = keys[i];
	}
	return 0;
}

static int collect_keys(struct config *config, const char *name, struct message *error)
{
	for (const struct config *from = config; from; from = from->base) {
		if (add_keys(config, &from->top.key, 1) ||
		    add_keys(config, from->top.other_keys.items, from->top.other_keys.count))
			return complain(error, "%s: its stages name more than %d keys together",
					name, CONFIG_KEYS_MAX);
	}
	return 0;
}

/* Takes over @text, which is NULL if memory was short. It leaves the base out. */
static struct config *parse_one(char *text, const char *name, struct message *error)
{
	struct config *config = text ? calloc(1, sizeof(*config)) : NULL;
	struct reader state = { .path = name, .error = error, .config = config };
	char *prepared;
	int err;

	/* For the failures that bring no message of their own. */
	complain(error, "%s: cannot be read", name);
	if (!config) {
		free(text);
		return NULL;
	}

	config->text = text;
	prepared = config_text_prepare(text, name, error);
	reader = &state;
	err = prepared ? parse(prepared) : -1;
	reader = NULL;
	free(prepared);

	config->top = state.top;
	selector_sort(&config->top.stage);
	settings_free(&state.override);
	if (!err)
		return config;
	config_free(config);
	return NULL;
}

static int parse_bases(struct config *config, const char *name, struct message *error)
{
	struct message base_name;
	char *text;

	complain(&base_name, "%s (the config for the ports outside its stage)", name);
	for (int stages = 1; config->top.stage.count; stages++, config = config->base) {
		if (stages > POWERCC_STAGES_MAX)
			return complain(error, "%s: more than %d stages with different configs",
					name, POWERCC_STAGES_MAX);
		if (stage_unquote_base(config->text, &text))
			return complain(error, "%s: out of memory", name);
		if (!text)
			break;
		config->base = parse_one(text, base_name.text, error);
		if (!config->base)
			return -1;
	}
	return 0;
}

struct config *config_parse(const char *text, const char *name, struct message *error)
{
	struct config *config = parse_one(strdup(text), name, error);

	if (config && !parse_bases(config, name, error) && !collect_keys(config, name, error))
		return config;
	config_free(config);
	return NULL;
}

struct config *config_load(const char *path, struct message *error)
{
	struct file_stamp stamp = file_stamp(path);
	struct config *config;
	struct stat status;
	char *text;

	if (!path)
		return config_parse("", "the config", error);
	text = config_text_load(path, error);
	config = text ? config_parse(text, path, error) : NULL;
	free(text);
	if (!config)
		return NULL;

	config->stamp = stamp;
	config->key_exposed = config->key_count && !stat(path, &status) && status.st_mode & 0004;
	return config;
}

void config_free(struct config *config)
{
	for (struct config *base; config; config = base) {
		base = config->base;
		for (size_t i = 0; i < config->override_count; i++)
			settings_free(&config->overrides[i]);
		settings_free(&config->top);
		free(config->overrides);
		free(config->text);
		free(config);
	}
}
