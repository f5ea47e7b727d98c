// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Only the trials touch the device, so the report survives a crash or a hang in any of them. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../commands.h"
#include "device_test.h"
#include "pair.h"
#include "trial.h"

#define DEFAULT_TIMEOUT_NS (50 * NSEC_PER_SEC)

/* A free loopback hardly needs pacing. Under a low cap, most requests are cut and held. */
static const char *const library_settings[] = { "enable=1", "cap=200M" };

struct outcome {
	int status; /* as from wait() */
	bool timed_out;
	char *output, *errors; /* it owns both */
};

struct verdict {
	struct message first_problem; /* empty on a pass */
	u64 cut_requests;
	u64 held_ns;
	bool timed_out;
};

static sigset_t awaited_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGALRM);
	return set;
}

static void start_timer(u64 timeout_ns)
{
	u64 us = timeout_ns / NSEC_PER_USEC + 1;
	struct itimerval timer = { .it_value = { (time_t)(us / 1000000), (long)(us % 1000000) } };
	sigset_t set = awaited_signals();

	signal(SIGCHLD, SIG_DFL);
	MUST(!sigprocmask(SIG_BLOCK, &set, NULL) && !setitimer(ITIMER_REAL, &timer, NULL));
}

/* With a @setting, under "powercc run". The host's config file might turn the pacing off. */
static void exec_trial(const char *device, const char *part, const char *setting)
{
	char *self = realpath("/proc/self/exe", NULL);
	int empty_file = memfd_create("config", 0);
	sigset_t set = awaited_signals();
	struct message config;

	complain(&config, "/proc/self/fd/%d", empty_file);
	MUST(self && empty_file >= 0);
	MUST(!sigprocmask(SIG_UNBLOCK, &set, NULL) && !prctl(PR_SET_PDEATHSIG, SIGKILL));
	if (setting)
		execl(self, PROGRAM, "run", "--any-provider", "--config", config.text, setting,
		      "--", self, "doctor", "--test", device, "--part", part, NULL);
	else
		execl(self, PROGRAM, "doctor", "--test", device, "--part", part, NULL);
	err(EXIT_FAILURE, "%s", self);
}

/* Closes @fd. */
static char *take_text(int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);
	char *text = size < 0 ? NULL : calloc(1, size + 1);

	MUST(text && pread(fd, text, size, 0) == size);
	close(fd);
	return text;
}

static struct outcome try_part(const char *device, const char *part, const char *setting)
{
	int output = memfd_create("output", MFD_CLOEXEC),
	    errors = memfd_create("errors", MFD_CLOEXEC);
	sigset_t set = awaited_signals();
	struct outcome outcome = {};
	pid_t pid;

	MUST(output >= 0 && errors >= 0 && !fflush(stdout));
	pid = fork();
	MUST(pid >= 0);
	if (!pid) {
		MUST(dup2(output, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0);
		exec_trial(device, part, setting);
	}

	while (!outcome.timed_out && waitpid(pid, &outcome.status, WNOHANG) != pid)
		outcome.timed_out = sigwaitinfo(&set, NULL) == SIGALRM;
	/* It may be stuck in the driver, so nothing waits for its end. */
	if (outcome.timed_out)
		kill(pid, SIGKILL);
	outcome.output = take_text(output);
	outcome.errors = take_text(errors);
	return outcome;
}

static void outcome_free(struct outcome *outcome)
{
	free(outcome->output);
	free(outcome->errors);
}

static struct message line_at(const char *text)
{
	struct message line;

	complain(&line, "%.*s", (int)strcspn(text, "\n"), text);
	return line;
}

static struct message last_line(const char *text)
{
	size_t length = strlen(text);
	const char *end = length ? memrchr(text, '\n', length - 1) : NULL;

	return line_at(end ? end + 1 : text);
}

static struct message last_error(const struct outcome *outcome)
{
	static const char prefix[] = PROGRAM ": ";
	struct message line = last_line(outcome->errors);

	return strncmp(line.text, prefix, strlen(prefix)) ? line :
							    line_at(line.text + strlen(prefix));
}

/* These three return 0, or -1 with the @problem. */
static int check_end(const struct outcome *outcome, struct verdict *verdict,
		     struct message *problem)
{
	verdict->timed_out |= outcome->timed_out;
	if (outcome->timed_out)
		return complain(problem, "it did not end in time; its last line was '%s'",
				last_line(outcome->output).text);
	if (WIFSIGNALED(outcome->status))
		return complain(problem, "it was killed: %s", strsignal(WTERMSIG(outcome->status)));
	if (outcome->status)
		return complain(problem, "%s", last_error(outcome).text);
	return 0;
}

/* Takes the library's line off the output. */
static int check_pacing(struct outcome *outcome, struct verdict *verdict, struct message *problem)
{
	char *line = strstr(outcome->output, PACING_PREFIX);
	u64 qps, cut_requests, held_ns;

	if (!line || sscanf(line, PACING_FORMAT, &qps, &cut_requests, &held_ns) != 3 || !qps)
		return complain(problem, "nothing was paced: %s",
				*outcome->errors ? last_error(outcome).text :
						   "the library does not answer");
	*line = '\0';
	verdict->cut_requests += cut_requests;
	verdict->held_ns += held_ns;
	return 0;
}

static int check_same(const char *expected, const char *actual, struct message *problem)
{
	size_t start = 0, number = 1;

	for (size_t at = 0; expected[at] == actual[at]; at++) {
		if (!expected[at])
			return 0;
		if (expected[at] == '\n') {
			start = at + 1;
			number++;
		}
	}
	return complain(problem, "line %zu is '%s', and without the library '%s'", number,
			line_at(actual + start).text, line_at(expected + start).text);
}

static const char *record_problem(struct verdict *verdict, const char *part, const char *run,
				  const struct message *problem)
{
	if (!*verdict->first_problem.text)
		complain(&verdict->first_problem, "%s, %s: %s", part, run, problem->text);
	return "FAILED";
}

static const char *compare_with_library(const char *device, const char *part, const char *expected,
					struct verdict *verdict)
{
	for (size_t i = 0; i < ARRAY_SIZE(library_settings); i++) {
		struct outcome paced = try_part(device, part, library_settings[i]);
		struct message problem, run;
		bool failed = check_end(&paced, verdict, &problem) ||
			      check_pacing(&paced, verdict, &problem) ||
			      check_same(expected, paced.output, &problem);

		outcome_free(&paced);
		complain(&run, "with the library and %s", library_settings[i]);
		if (failed)
			return record_problem(verdict, part, run.text, &problem);
	}
	return "the same";
}

/* Returns the result in a few words. */
static const char *test_part(const char *device, const char *part, struct verdict *verdict)
{
	struct outcome alone = try_part(device, part, NULL);
	struct message problem;
	const char *result;

	if (alone.status == W_EXITCODE(EXIT_NOT_OFFERED, 0))
		result = "not offered by the provider";
	else if (check_end(&alone, verdict, &problem))
		result = record_problem(verdict, part, "without the library", &problem);
	else
		result = compare_with_library(device, part, alone.output, verdict);
	outcome_free(&alone);
	return result;
}

static void test_parts(const char *device, struct verdict *verdict)
{
	for (const struct part *part = parts; part->name; part++)
		printf("%s:%*s%s\n", part->name, 11 - (int)strlen(part->name), "",
		       verdict->timed_out ? "not run" : test_part(device, part->name, verdict));
	printf("library:    cut %llu requests, and held requests for %.3f s\n",
	       verdict->cut_requests, (double)verdict->held_ns / NSEC_PER_SEC);
	if (!*verdict->first_problem.text && !(verdict->cut_requests && verdict->held_ns))
		complain(&verdict->first_problem, "the library did not both cut and hold requests");
}

static int print_verdict(const struct verdict *verdict)
{
	bool passed = !*verdict->first_problem.text;

	printf("verdict:    %s\n", passed ? "PASS" : "FAIL");
	if (!passed)
		printf("problem:    %s\n", shown(verdict->first_problem.text).text);
	puts("\nPlease send this report to the maintainers of powercc.");
	puts(passed ?
		     "If 'powercc run' says that it does not know this provider, you can now use\n"
		     "  powercc run --any-provider -- PROGRAM" :
		     "Do not use 'powercc run' on this device, with --any-provider or without, until\n"
		     "the problem is understood.");
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int test_device(const struct device_test *test)
{
	struct verdict verdict = {};
	struct outcome description;
	struct message problem;
	int error;

	if (test->part)
		return run_trial(test->device, test->part);

	start_timer(test->timeout_ns ?: DEFAULT_TIMEOUT_NS);
	description = try_part(test->device, DESCRIBING_PART, NULL);
	fputs(description.output, stdout);
	error = check_end(&description, &verdict, &problem);
	outcome_free(&description);
	if (error) {
		fflush(stdout);
		warnx("cannot test: %s", problem.text);
		return EXIT_FAILURE;
	}
	test_parts(test->device, &verdict);
	return print_verdict(&verdict);
}
