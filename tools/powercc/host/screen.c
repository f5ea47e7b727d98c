// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include <curses.h>

#include "screen.h"

static SCREEN *screen;
static int next_line;

/* Messages wait here while the terminal is taken, since giving it back would wipe them. */
static FILE *real_stderr;
static char *messages;
static size_t messages_size;

static void give_back(void)
{
	endwin();
	fclose(stderr);
	stderr = real_stderr;
	fputs(messages, stderr);
	free(messages);
}

static void take_terminal(void)
{
	FILE *held = open_memstream(&messages, &messages_size);

	screen = newterm(NULL, stdout, stdin);
	if (!screen || !held)
		errx(EXIT_FAILURE, "cannot use this terminal; set TERM, or use --count");

	real_stderr = stderr;
	stderr = held;
	atexit(give_back);
	cbreak();
	noecho();
	curs_set(0);
}

void screen_begin(bool in_place)
{
	if (!screen && in_place && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		take_terminal();
	if (screen)
		erase();
	next_line = 0;
}

void screen_line(const char *format, ...)
{
	va_list arguments;
	char line[1024];

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);

	if (screen)
		mvaddnstr(next_line++, 0, line, COLS);
	else
		puts(line);
}

bool screen_is_full(void)
{
	return screen && next_line >= LINES;
}

bool screen_wait(u64 time_ns)
{
	int time_ms = (int)(time_ns / NSEC_PER_MSEC);

	if (!screen) {
		fflush(stdout);
		napms(time_ms);
		return !ferror(stdout);
	}

	timeout(time_ms);
	return tolower(getch() & A_CHARTEXT) != 'q';
}
