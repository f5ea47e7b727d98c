// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "stage.h"

#define STAGE_HEADING "\n# Added by \"powercc fabric apply --only\"."
#define BASE_HEADING "\n# The ports outside the stage keep the following config."
#define QUOTE "#|"

bool stage_has(const struct config *config, const struct endport *port)
{
	const struct list *stage = &config->top.stage;

	return !stage->count || selector_has(stage, port->guid) ||
	       selector_has(stage, port->node_guid);
}

const struct config *config_for_port(const struct config *config, const struct endport *port)
{
	while (config->base && !stage_has(config, port))
		config = config->base;
	return config;
}

/* A file may begin as a copy of a staged one, and so have older headings. */
static const char *find_last(const char *text, const char *heading)
{
	const char *last = NULL;

	for (; (text = strstr(text, heading)); text++)
		last = text;
	return last;
}

/* With its end, which may be LF, CR or both. */
static size_t line_length(const char *line)
{
	size_t length = strcspn(line, "\r\n");

	length += line[length] == '\r';
	return length + (line[length] == '\n');
}

int stage_unquote_base(const char *text, char **base)
{
	const char *line = find_last(text, BASE_HEADING);
	char *end;

	*base = line ? calloc(strlen(line) + 1, 1) : NULL;
	if (!*base)
		return line ? -ENOMEM : 0;

	for (end = *base; *line; line += line_length(line)) {
		if (strncmp(line, QUOTE, strlen(QUOTE)) != 0)
			continue;
		line += strlen(QUOTE);
		line += *line == ' ';
		end = mempcpy(end, line, line_length(line));
	}
	return 0;
}

size_t stage_own_length(const struct config *config)
{
	const char *added = config->top.stage.count ? find_last(config->text, STAGE_HEADING) : NULL;

	if (!added && config->base)
		added = find_last(config->text, BASE_HEADING);
	return added ? (size_t)(added - config->text) : strlen(config->text);
}

static bool is_stage_of(const struct config *staged, const struct config *config)
{
	size_t length = strlen(config->text);

	return staged->top.stage.count && stage_own_length(staged) == length &&
	       !strncmp(staged->text, config->text, length);
}

static bool is_covered(const struct config *staged, const struct list *ports)
{
	for (size_t i = 0; i < staged->top.stage.count; i++) {
		if (!selector_has(ports, staged->top.stage.items[i]))
			return false;
	}
	return staged->top.stage.count;
}

static void write_stage(FILE *out, const struct list *ports, const struct list *earlier)
{
	fputs(STAGE_HEADING "\nstage = {", out);
	for (size_t i = 0; i < ports->count; i++)
		fprintf(out, "%s\n\t0x%016llx", i ? "," : "", ports->items[i]);
	for (size_t i = 0; earlier && i < earlier->count; i++) {
		if (!selector_has(ports, earlier->items[i]))
			fprintf(out, ",\n\t0x%016llx", earlier->items[i]);
	}
	fputs("\n}\n", out);
}

static void write_base(FILE *out, const char *line)
{
	fputs(BASE_HEADING "\n", out);
	for (; *line; line += line_length(line))
		fprintf(out, QUOTE " %.*s", (int)line_length(line), line);
}

char *stage_compose(const struct config *config, const struct list *ports,
		    const struct config *in_force, bool may_end)
{
	const struct config *base = in_force;
	const struct list *earlier = NULL;
	char *text = NULL;
	size_t length;
	FILE *out;

	while (base && is_covered(base, ports ?: &config->top.stage))
		base = base->base;
	if (base && ports && is_stage_of(base, config)) {
		earlier = &base->top.stage;
		base = base->base;
	}
	/* The last of the staged ports go back to what all others have. */
	if (may_end && base && !strcmp(base->text, config->text))
		return strdup(base->text);

	out = open_memstream(&text, &length);
	if (!out)
		return NULL;
	fputs(config->text, out);
	if (ports)
		write_stage(out, ports, earlier);
	if (base)
		write_base(out, base->text);
	if (!fclose(out))
		return text;
	free(text);
	return NULL;
}
