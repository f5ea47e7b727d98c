// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command_line.h"
#include "gnuplot.h"
#include "output.h"

/* Both files are passed by descriptor, so no name that a user typed reaches gnuplot or a shell. */
#define PREAMBLE                                             \
	"set terminal %s size 1000,800 background 'white'\n" \
	"set output '/dev/fd/%d'\n"                          \
	"points = '/dev/fd/%d'\n"                            \
	"set grid; set lmargin 12; set key above right\n"

#define NOT_FOUND_STATUS 127

int picture_begin(struct picture *picture, const char *path, struct message *problem)
{
	const char *ending = strrchr(path, '.') ?: "";

	*picture = (struct picture){ .path = path };
	if (!strcasecmp(ending, ".svg")) {
		picture->terminal = "svg";
	} else if (!strcasecmp(ending, ".png")) {
		picture->terminal = "pngcairo";
	} else {
		complain(problem,
			 "--plot takes the name of the picture, which ends in .svg or .png");
		return EXIT_USAGE;
	}

	/* Found out now, so that a long run is not wasted. */
	if (access(dirname(strdupa(path)), W_OK)) {
		complain(problem, "%.400s: %m", path);
		return EXIT_FAILURE;
	}

	picture->points = tmpfile();
	if (!picture->points) {
		complain(problem, "a temporary file: %m");
		return EXIT_FAILURE;
	}
	return 0;
}

static int run_gnuplot(const struct picture *picture, const char *script, FILE *out,
		       struct message *problem)
{
	FILE *gnuplot;
	int status;

	if (fflush(picture->points) || ferror(picture->points))
		return complain(problem, "a temporary file: %m");

	gnuplot = popen("gnuplot --default-settings", "w");
	if (!gnuplot)
		return complain(problem, "gnuplot: %m");
	fprintf(gnuplot, PREAMBLE "%s", picture->terminal, fileno(out), fileno(picture->points),
		script);

	status = pclose(gnuplot);
	if (!status)
		return 0;
	return complain(problem, WEXITSTATUS(status) == NOT_FOUND_STATUS ? "--plot needs gnuplot" :
									   "gnuplot failed");
}

int picture_draw(struct picture *picture, const char *script, struct message *problem)
{
	struct output output;
	/* gnuplot may be missing, or end before it has read its script. */
	sighandler_t handler = signal(SIGPIPE, SIG_IGN);
	bool failed = output_open(&output, picture->path, problem) ||
		      run_gnuplot(picture, script, output.file, problem) ||
		      output_commit(&output, problem);

	signal(SIGPIPE, handler);
	output_discard(&output);
	fclose(picture->points);
	picture->points = NULL;
	return failed ? -1 : 0;
}
