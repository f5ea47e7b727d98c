// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc run: starts a program with the library that paces it. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include <process/environment.h>
#include <process/status.h>
#include <settings/host_config.h>
#include <util/clock.h>

#include "../commands.h"
#include "device.h"
#include "ignored.h"
#include "nccl.h"

#define LIBRARY "libpowercc-verbs.so"
#define DEFAULT_CONFIG "/etc/powercc.conf"

/* As a shell has them. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* Above the descriptors that scripts choose for themselves. */
#define MAILBOX_FD_MIN 512

/* What Linux takes in one variable, less its name. */
#define VARIABLE_BYTES_MAX 131000

static void print_settings(FILE *out)
{
	fputs("Settings, which win over the file's:\n", out);
	write_table_help(out, &device_table);
	fputs("For each QP:\n", out);
	write_table_help(out, &qp_table);
	write_help_item(out, "dscp=N", "the DSCP of all that the program sends over RoCE");
	fputs("\nExamples:\n"
	      "  powercc run --summary -- ib_write_bw -d mlx5_0 server\n"
	      "  powercc run weight=4 dscp=26 -- ./serve\n"
	      "  powercc run observe_only=1 -- ./train\n",
	      out);
}

static const struct usage usage = {
	.name = "run",
	.help = "[OPTION...] [NAME=VALUE...] -- PROGRAM [ARGUMENT...]\n"
		"\n"
		"Runs PROGRAM, and paces its reliable connections and those of its children, on any\n"
		"RDMA device. It needs no module and no privilege. See powercc-run(1).\n"
		"\n"
		"  --summary     print at exit what was paced and how fast, what was not, and why\n"
		"  --summary-file FILE  append that to FILE as JSON instead; %h is the host's name\n"
		"  --config FILE  take settings and rules from FILE (" DEFAULT_CONFIG ")\n"
		"  --cut-immediate  also cut WRITEs with immediate data; the receiver's byte_len\n"
		"                is then that of the last segment\n"
		"  --any-provider  also pace a provider that the library has not been tested with\n"
		"\n",
	.more_help = print_settings,
	.options = (const struct option[]){ HELP_OPTION,
					    { "summary", no_argument, NULL, 's' },
					    { "summary-file", required_argument, NULL, 'f' },
					    { "config", required_argument, NULL, 'c' },
					    { "cut-immediate", no_argument, NULL, 'i' },
					    { "any-provider", no_argument, NULL, 'a' },
					    {} },
	.operands = "NAME=VALUE",
	.most = INT_MAX,
};

/* What the command line sets. */
struct overrides {
	struct edits device;
	struct edits qp;
	bool has_dscp;
	u8 dscp;
	bool warned; /* of a setting that a profile ignores */
};

/* It may be abbreviated. */
static bool is_option(const char *word, const char *name, const char *shortest)
{
	return strlen(word) >= strlen(shortest) && !strncmp(word, name, strlen(word));
}

static bool takes_file(const char *word)
{
	return is_option(word, "--config", "--co") ||
	       is_option(word, "--summary-file", "--summary-");
}

/* As with env(1), the first word that can be nothing else is the program too. */
static int count_own_words(int argc, char **argv)
{
	int count = 1;

	while (count < argc && strcmp(argv[count], "--") != 0 &&
	       (argv[count][0] == '-' || strchr(argv[count], '=') || takes_file(argv[count - 1])))
		count++;
	return count;
}

static int add_override(struct overrides *overrides, const char *name, const char *text,
			struct message *problem)
{
	int id = find_setting(&device_table, name);

	if (!strcasecmp(name, "dscp"))
		return parse_dscp(text, &overrides->has_dscp, &overrides->dscp, problem);
	if (id == POWERCC_SETTING_ecn)
		return complain(problem,
				"only the module has this setting; a NIC handles ECN itself");
	if (id < 0 && find_setting(&qp_table, name) >= 0)
		return edits_add(&overrides->qp, &qp_table, name, text, problem);

	/* The job's weight replaces that of a rule too. */
	if (id == POWERCC_SETTING_weight &&
	    edits_add(&overrides->qp, &qp_table, name, text, problem))
		return -1;
	return edits_add(&overrides->device, &device_table, name, text, problem);
}

static void take_override(struct overrides *overrides, char *text)
{
	const char *name = strsep(&text, "=");
	struct message problem;

	if (add_override(overrides, name, text ?: "", &problem))
		errx(EXIT_USAGE, "%s: %s", shown(name).text, problem.text);
}

/* Only of what the command line names: every rank of every job would repeat the file's mistakes. */
static void check_overrides(const struct section *merged, struct overrides *overrides)
{
	struct powercc_choices choices = {};

	edits_apply(&merged->edits, &choices);
	if (!overrides->warned)
		overrides->warned =
			warn_of_ignored(NULL, &choices, edits_named(&overrides->device));
}

static void write_section(FILE *out, const char *path, const struct host_config *config,
			  const struct section *section, struct overrides *overrides)
{
	struct powercc_rule rules[POWERCC_RULES_MAX];
	struct section merged = { .rules = rules };
	struct message problem;

	if (host_config_merge(config, section, &merged, &problem))
		errx(EXIT_FAILURE, "%s: %s", path, problem.text);
	edits_overlay(&merged.edits, &overrides->device);
	if (!section_rates_are_in_order(&merged))
		errx(EXIT_USAGE, "min_rate_bps must be at most line_rate_bps");
	check_overrides(&merged, overrides);

	/* The kernel gives no device such a name. */
	if (section && strchr(section->device, '\n'))
		return;
	if (section)
		fprintf(out, "device %s\n", section->device);
	fputs("set", out);
	write_choices(out, &device_table, merged.edits.values, merged.edits.given);
	fputs("\nqp", out);
	write_choices(out, &qp_table, overrides->qp.values, overrides->qp.given);
	for (size_t i = 0; i < merged.rule_count; i++) {
		fputs("\nrule", out);
		write_rule(out, &rules[i]);
	}
	fputc('\n', out);
}

static void set_variable(const char *name, const char *value)
{
	if (value ? setenv(name, value, 1) : unsetenv(name))
		err(EXIT_FAILURE, "%s", name);
}

static void export_settings(const char *given_path, struct overrides *overrides)
{
	const char *path = given_path ?: DEFAULT_CONFIG;
	struct host_config config = {};
	struct message problem;
	size_t size;
	char *text;
	FILE *out;

	if ((given_path || !access(path, F_OK)) && host_config_read(&config, path, &problem))
		errx(EXIT_FAILURE, "%s", problem.text);

	out = open_memstream(&text, &size);
	if (!out)
		err(EXIT_FAILURE, NULL);
	if (overrides->has_dscp)
		fprintf(out, "dscp %u\n", overrides->dscp);
	write_section(out, path, &config, NULL, overrides);
	for (size_t i = 0; i < config.device_count; i++)
		write_section(out, path, &config, &config.devices[i], overrides);
	if (fclose(out))
		err(EXIT_FAILURE, NULL);
	if (size > VARIABLE_BYTES_MAX)
		errx(EXIT_FAILURE, "%s: its rules take %zu bytes, and a program can be given %d",
		     path, size, VARIABLE_BYTES_MAX);

	set_variable(POWERCC_ENV_SETTINGS, text);
	free(text);
	host_config_free(&config);
}

/* The socket stays open across exec(), as a shell may end by running a command in its own place. */
static void export_summary(void)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	int mailbox = fcntl(fd, F_DUPFD, MAILBOX_FD_MIN);
	struct sockaddr_un address;
	struct message name;

	complain(&name, "%d %d powercc-summary-%llx", getpid(), mailbox, clock_ns());
	/* Without it, only the line "nothing paced" is missing. */
	if (mailbox >= 0 &&
	    bind(mailbox, (struct sockaddr *)&address, process_address(&address, name.text)))
		close(mailbox);
	close(fd);
	set_variable(POWERCC_ENV_SUMMARY, name.text);
}

/* The program may change its directory, and should not run for hours before the name proves wrong. */
static void export_summary_file(const char *pattern)
{
	char host[HOST_NAME_MAX + 1] = "", directory[PATH_MAX] = "", *path;
	const char *mark = strstr(pattern, "%h") ?: strchr(pattern, '\0');
	int fd;

	if (*mark)
		gethostname(host, sizeof(host));
	if (*pattern != '/' && !getcwd(directory, sizeof(directory)))
		err(EXIT_FAILURE, "the current directory");
	if (asprintf(&path, "%s%s%.*s%s%s", directory, *directory ? "/" : "", (int)(mark - pattern),
		     pattern, host, *mark ? mark + strlen("%h") : "") < 0)
		err(EXIT_FAILURE, NULL);

	fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK, 0666);
	if (fd < 0)
		err(EXIT_FAILURE, "%s", shown(path).text);
	close(fd);
	set_variable(POWERCC_ENV_SUMMARY_FILE, path);
	free(path);
}

/* Beside this command, as in build/; under the same prefix; or wherever the loader looks. */
static void *open_library(void)
{
	static const char *const places[] = { "", "../lib/" };
	char *command = realpath("/proc/self/exe", NULL);
	const char *directory = command ? dirname(command) : NULL;
	char path[PATH_MAX] = LIBRARY;

	for (size_t i = 0; directory && i < ARRAY_SIZE(places); i++) {
		snprintf(path, sizeof(path), "%s/%s" LIBRARY, directory, places[i]);
		if (!access(path, F_OK))
			break;
		snprintf(path, sizeof(path), LIBRARY);
	}
	free(command);
	return dlopen(path, RTLD_LAZY);
}

/* The loader would only warn of a library that it cannot preload, and run the program unpaced. */
static void preload_library(void)
{
	const char *others = getenv("LD_PRELOAD") ?: "";
	void *handle = open_library();
	struct link_map *library;
	char *list;

	if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &library))
		errx(EXIT_FAILURE, "%s; is the package powercc-verbs installed?", dlerror());
	if (strpbrk(library->l_name, " :"))
		errx(EXIT_FAILURE, "%s: LD_PRELOAD cannot hold a path with a space or a colon",
		     shown(library->l_name).text);
	if (strstr(others, LIBRARY))
		return;

	/* Last, as a sanitizer has to be first. */
	if (asprintf(&list, "%s%s%s", others, *others ? ":" : "", library->l_name) < 0)
		err(EXIT_FAILURE, NULL);
	set_variable("LD_PRELOAD", list);
	free(list);
}

/*
 * AddressSanitizer ends a program in which another library is loaded before its own, for fear that
 * this replaces malloc(). Ours does not. The user's options come later, and so win.
 */
static void allow_address_sanitizer(void)
{
	const char *others = getenv("ASAN_OPTIONS") ?: "";
	char *options;

	if (strstr(others, POWERCC_ASAN_OPTION))
		return;
	if (asprintf(&options, POWERCC_ASAN_OPTION "%s%s", *others ? ":" : "", others) < 0)
		err(EXIT_FAILURE, NULL);
	set_variable("ASAN_OPTIONS", options);
	free(options);
}

int run_main(int argc, char **argv)
{
	int own = count_own_words(argc, argv), option, status;
	char **program = argv + own + (own < argc && !strcmp(argv[own], "--"));
	bool summary = false, cuts_immediate = false, any_provider = false;
	struct overrides overrides = {};
	const char *path = NULL, *summary_file = NULL;
	struct message cause;

	while ((option = next_option(&usage, own, argv, NULL)) != -1) {
		if (option == 's')
			summary = true;
		else if (option == 'f')
			summary_file = optarg;
		else if (option == 'i')
			cuts_immediate = true;
		else if (option == 'a')
			any_provider = true;
		else
			path = optarg;
	}
	for (int i = optind; i < own; i++)
		take_override(&overrides, argv[i]);
	if (!*program)
		errx(EXIT_USAGE, "run takes a PROGRAM; see 'powercc run --help'");
	if (cuts_immediate && nccl_reads_byte_len(&cause))
		errx(EXIT_USAGE,
		     "--cut-immediate would give NCCL or RCCL wrong sizes, because of %s",
		     cause.text);

	export_settings(path, &overrides);
	preload_library();
	allow_address_sanitizer();
	set_variable(POWERCC_ENV_SUMMARY, NULL);
	set_variable(POWERCC_ENV_SUMMARY_FILE, NULL);
	if (summary || summary_file)
		export_summary();
	if (summary_file)
		export_summary_file(summary_file);
	set_variable(POWERCC_ENV_CUT_IMMEDIATE, cuts_immediate ? "1" : NULL);
	set_variable(POWERCC_ENV_ANY_PROVIDER, any_provider ? "1" : NULL);
	execvp(*program, program);

	status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	warn("%s", shown(*program).text);
	return status;
}
