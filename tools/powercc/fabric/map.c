// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc fabric map: the topology, its hot links and its failing ports, for Graphviz. */
#include <err.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <util/output.h>

#include "port_list.h"
#include "status_file.h"
#include "subcommands.h"
#include "topology.h"

#define HOT_COLOR "#d95f02"

static const struct usage usage = {
	.name = "fabric map",
	.help = "[OPTION...]\n"
		"\n"
		"Draws the switches and their links, with the hot links and the failing ports\n"
		"marked. The hosts of a switch share a box, unless they stand out. Without\n"
		"--output, it prints the graph in Graphviz's language.\n"
		"\n"
		"  --output PICTURE\n"
		"                draw it with Graphviz; the name ends in .svg, .png or .pdf\n"
		"  --all         a box for each host\n" STATUS_FILE_HELP
		"  --json        the nodes and the links as JSON\n"
		"\n"
		"Example:\n"
		"  powercc fabric map --output fabric.svg\n",
	.options = (const struct option[]){ { "output", required_argument, NULL, 'o' },
					    { "all", no_argument, NULL, 'a' },
					    STATUS_FILE_OPTION,
					    JSON_OPTION,
					    HELP_OPTION,
					    {} },
};

static const char *const state_colors[PORT_STATE_COUNT] = {
	[PORT_IN_SYNC] = "#e5f0fa", [PORT_PENDING] = "#fff2b3", [PORT_UNSUPPORTED] = "#e0e0e0",
	[PORT_FAILING] = "#ff9999", [PORT_IGNORED] = "#ffffff",
};

/* Inside quotes, Graphviz still reads backslash sequences and HTML's entities. */
static void write_text(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '&')
			fputs("&amp;", out);
		else
			fprintf(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
	}
}

static void write_node(FILE *out, const json_t *node)
{
	enum port_state state = PORT_IN_SYNC;

	for (int each = 0; each < PORT_STATE_COUNT; each++) {
		if (port_is(node, each))
			state = each;
	}
	fprintf(out, "\tn%lld [label=\"", integer_at(node, "id"));
	write_text(out, text_at(node, "label").text);
	if (state != PORT_IN_SYNC)
		fprintf(out, "\\n%s", port_state_names[state]);
	if (!strcmp(text_at(node, "sharp_state").text, port_state_names[PORT_FAILING]))
		fputs("\\nSHARP node failing", out);
	fprintf(out, "\", fillcolor=\"%s\"%s];\n", state_colors[state],
		port_is_switch(node) ? "" : ", style=\"filled,rounded\"");
}

/* A hot link's arrow points the way that the marked packets go. */
static void write_heat(FILE *out, const json_t *link)
{
	const json_t *hot = json_object_get(link, "hot");
	bool forward = false, back = false;
	double events = 0;
	size_t i, tightened = 0;
	json_t *port;

	json_array_foreach(hot, i, port) {
		tightened += json_object_get(port, "tightened") != NULL;
		events += number_at(port, "recent_events");
		forward |= integer_at(port, "node") == integer_at(link, "from");
		back |= integer_at(port, "node") == integer_at(link, "to");
	}
	fprintf(out, "color=\"" HOT_COLOR "\", fontcolor=\"" HOT_COLOR "\", penwidth=3, dir=%s, ",
		!back	? "forward" :
		forward ? "both" :
			  "back");
	if (json_array_size(hot) == 1)
		fprintf(out, "xlabel=\"port %lld: %.0f", integer_at(json_array_get(hot, 0), "port"),
			events);
	else
		fprintf(out, "xlabel=\"%zu ports: %.0f", json_array_size(hot), events);
	if (tightened && json_array_size(hot) == 1)
		fprintf(out, ", tightened to %lld",
			integer_at(json_object_get(json_array_get(hot, 0), "tightened"),
				   "marking_rate"));
	else if (tightened)
		fprintf(out, ", %zu tightened", tightened);
	fputc('"', out);
}

static void write_link(FILE *out, const json_t *nodes, const json_t *link)
{
	const json_t *from = json_array_get(nodes, integer_at(link, "from"));
	const json_t *to = json_array_get(nodes, integer_at(link, "to"));

	fprintf(out, "\tn%lld -> n%lld [", integer_at(link, "from"), integer_at(link, "to"));
	if (integer_at(from, "level") == integer_at(to, "level"))
		fputs("constraint=false, ", out);
	if (!port_is_switch(to))
		fputs("weight=50, ", out);
	if (json_array_size(json_object_get(link, "hot")))
		write_heat(out, link);
	else if (port_is_switch(to) && integer_at(link, "cables") > 1)
		fputs("penwidth=2", out);
	fputs("];\n", out);
}

/* From left to right, and with straight lines: Graphviz takes minutes to bend thousands. */
static void write_graph(FILE *out, const json_t *graph)
{
	const json_t *nodes = json_object_get(graph, "nodes");
	json_t *item;
	size_t i;

	fputs("digraph fabric {\n"
	      "\tgraph [rankdir=LR, splines=line, ranksep=2, nodesep=0.08, outputorder=edgesfirst,\n"
	      "\t       ordering=out, nslimit=2, fontname=sans, fontsize=11, labelloc=t,\n"
	      "\t       label=\"Orange: a switch port that marked packets, with its recent events\"];\n"
	      "\tnode [shape=box, style=filled, height=0.3, fontname=sans, fontsize=11];\n"
	      "\tedge [dir=none, color=\"#00000038\", fontname=sans, fontsize=11, tailport=e, headport=w];\n",
	      out);
	json_array_foreach(nodes, i, item)
		write_node(out, item);
	json_array_foreach(json_object_get(graph, "links"), i, item)
		write_link(out, nodes, item);
	fputs("}\n", out);
}

static const char *format_option(const char *path)
{
	static const char *const options[] = { "-Tsvg", "-Tpng", "-Tpdf" };
	const char *dot = strrchr(path, '.');

	for (size_t i = 0; dot && i < ARRAY_SIZE(options); i++) {
		if (!strcasecmp(dot + 1, options[i] + strlen("-T")))
			return options[i];
	}
	errx(EXIT_USAGE,
	     "--output takes the name of the picture, which ends in .svg, .png or .pdf");
}

/* Both files are passed by descriptor, so no name reaches Graphviz's command line. */
static int run_dot(const char *format, FILE *in, FILE *out, struct message *problem)
{
	char *const arguments[] = { "dot", (char *)format, NULL };
	posix_spawn_file_actions_t actions;
	int cause, status;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(in), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
	cause = posix_spawnp(&child, "dot", &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (cause)
		return complain(problem, "--output needs Graphviz: dot: %s", strerror(cause));
	if (waitpid(child, &status, 0) < 0 || status)
		return complain(problem, "Graphviz's dot failed");
	return 0;
}

static int draw(const json_t *graph, const char *path, const char *format)
{
	FILE *source = tmpfile();
	struct message problem;
	struct output output;
	bool failed;

	if (source)
		write_graph(source, graph);
	if (!source || ferror(source) || fseek(source, 0, SEEK_SET))
		err(EXIT_FAILURE, "a temporary file");
	failed = output_open(&output, path, &problem) ||
		 run_dot(format, source, output.file, &problem) || output_commit(&output, &problem);
	output_discard(&output);
	fclose(source);
	if (failed)
		warnx("%s", problem.text);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int fabric_map_main(int argc, char **argv)
{
	const char *status_path = NULL, *picture = NULL, *format = NULL;
	bool json = false, unfolded = false;
	int option, result = EXIT_SUCCESS;
	json_t *status, *graph;

	while ((option = next_option(&usage, argc, argv, &json)) != -1) {
		if (option == 'f') {
			status_path = optarg;
		} else if (option == 'a') {
			unfolded = true;
		} else {
			picture = optarg;
			format = format_option(picture);
		}
	}

	status = status_file_load(status_path);
	if (!json_array_size(json_object_get(status, "ports")))
		errx(EXIT_FAILURE, "the plugin has read no ports: %s",
		     text_at(status, "message").text);
	if (!json_object_get(status, "config"))
		warnx("the status is from an older plugin, and has only the links that were congested");

	graph = topology_make(status, unfolded);
	if (picture)
		result = draw(graph, picture, format);
	if (json)
		print_json(json_incref(graph));
	else if (!picture)
		write_graph(stdout, graph);
	json_decref(graph);
	json_decref(status);
	return result;
}
