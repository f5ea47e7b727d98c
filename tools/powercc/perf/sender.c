// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../commands.h"
#include "sender.h"

void write_shell_word(FILE *out, const char *word)
{
	fputs(" '", out);
	for (; *word; word++) {
		if (*word == '\'')
			fputs("'\\''", out);
		else
			fputc(*word, out);
	}
	fputc('\'', out);
}

/* For a shell, as ssh takes no list of words. The caller frees it. */
static char *command_line(const struct client_options *options, u32 number, bool paced)
{
	char *own = realpath("/proc/self/exe", NULL), *text;
	const char *program = number ? PROGRAM : own;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!own || !out)
		err(EXIT_FAILURE, "cannot build the senders' command");
	fputs("exec", out);
	if (paced) {
		write_shell_word(out, program);
		fputs(" run --", out);
	}
	write_shell_word(out, program);
	fprintf(out, " perf client --held --json --port %u%s", options->port + number,
		options->comparison.load);
	if (!number && options->source) {
		fputs(" --bind", out);
		write_shell_word(out, options->source);
	}
	write_shell_word(out, options->host);
	if (fclose(out))
		err(EXIT_FAILURE, NULL);
	free(own);
	return text;
}

/* The launcher may have options of its own, so a shell splits it into words. */
static void execute(const struct client_options *options, u32 number, bool paced)
{
	const struct comparison_options *comparison = &options->comparison;
	char *command = command_line(options, number, paced), *launch = command;

	if (number && asprintf(&launch, "exec %s \"$@\"", comparison->rsh ?: "ssh") < 0)
		err(EXIT_FAILURE, NULL);
	signal(SIGPIPE, SIG_DFL);
	execl("/bin/sh", "sh", "-c", launch, "sh", comparison->hosts[number] ?: "", command, NULL);
	err(EXIT_FAILURE, "/bin/sh");
}

struct sender sender_launch(const struct client_options *options, u32 number, bool paced)
{
	struct sender sender = { .host = options->comparison.hosts[number] ?: "this host" };
	int input[2], output[2];

	fflush(stdout);
	if (pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC))
		err(EXIT_FAILURE, "pipe");
	sender.pid = fork();
	if (sender.pid < 0)
		err(EXIT_FAILURE, "fork");
	if (!sender.pid) {
		dup2(input[0], STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		execute(options, number, paced);
	}

	close(input[0]);
	close(output[1]);
	sender.input = input[1];
	sender.output = fdopen(output[0], "r");
	if (!sender.output)
		err(EXIT_FAILURE, NULL);
	return sender;
}

void sender_await(const struct sender *sender, bool paced)
{
	const struct message host = shown(sender->host);
	char pacer[16];

	if (fscanf(sender->output, "%15s", pacer) != 1)
		errx(EXIT_FAILURE, "the sender on %s has not connected", host.text);
	if (!strcmp(pacer, paced ? PACED_BY_LIBRARY : PACED_BY_NOTHING))
		return;

	if (!strcmp(pacer, PACED_BY_MODULE))
		errx(EXIT_FAILURE,
		     "on %s the module would pace both runs; 'powercc set DEVICE enable=0' turns it off",
		     host.text);
	if (!strcmp(pacer, PACED_BY_LIBRARY))
		errx(EXIT_FAILURE, "start a comparison without 'powercc run'");
	if (!strcmp(pacer, PACED_BY_NOTHING))
		errx(EXIT_FAILURE,
		     "on %s the library paces no QP; 'powercc run --summary' says why", host.text);
	errx(EXIT_FAILURE, "the shell on %s prints '%s' before the sender's output", host.text,
	     shown(pacer).text);
}

void sender_start(const struct sender *sender)
{
	if (write(sender->input, "\n", 1) < 0)
		err(EXIT_FAILURE, "the sender on %s", shown(sender->host).text);
}

json_t *sender_finish(struct sender *sender)
{
	json_t *report;

	report = json_loadf(sender->output, 0, NULL);
	close(sender->input);
	fclose(sender->output);
	waitpid(sender->pid, NULL, 0);
	if (!json_is_object(report))
		errx(EXIT_FAILURE, "the sender on %s has given no report",
		     shown(sender->host).text);
	return report;
}
