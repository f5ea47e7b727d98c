// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "gnuplot.h"
#include "output.h"

/* Both files are passed by descriptor, so no name that a user typed reaches gnuplot or a shell. */
#define PREAMBLE                                             \
	"set terminal %s size 1000,800 background 'white'\n" \
	"set output '/dev/fd/%d'\n"                          \
	"points = '/dev/fd/%d'\n"                            \
	"set grid; set lmargin 12; set key above right\n"

#define NOT_FOUND_STATUS 127

void picture_begin(struct picture *picture, const char *path)
{
	const char *ending = strrchr(path, '.') ?: "";

	*picture = (struct picture){ .path = path };
	if (!strcasecmp(ending, ".svg"))
		picture->terminal = "svg";
	else if (!strcasecmp(ending, ".png"))
		picture->terminal = "pngcairo";
	else
		errx(EXIT_USAGE,
		     "--plot takes the name of the picture, which ends in .svg or .png");

	/* Else a long run would be for nothing. */
	if (access(dirname(strdupa(path)), W_OK))
		err(EXIT_FAILURE, "%s", path);

	picture->points = tmpfile();
	if (!picture->points)
		err(EXIT_FAILURE, "a temporary file");
}

void picture_draw(struct picture *picture, const char *script)
{
	FILE *out, *gnuplot;
	int status;

	if (fflush(picture->points) || ferror(picture->points))
		err(EXIT_FAILURE, "a temporary file");

	out = output_open(picture->path);
	signal(SIGPIPE, SIG_IGN);
	gnuplot = popen("gnuplot --default-settings", "w");
	if (!gnuplot)
		err(EXIT_FAILURE, "gnuplot");
	fprintf(gnuplot, PREAMBLE "%s", picture->terminal, fileno(out), fileno(picture->points),
		script);

	status = pclose(gnuplot);
	if (status)
		errx(EXIT_FAILURE, WEXITSTATUS(status) == NOT_FOUND_STATUS ?
					   "--plot needs gnuplot" :
					   "gnuplot failed");
	fclose(picture->points);
	output_commit(out, picture->path);
}
