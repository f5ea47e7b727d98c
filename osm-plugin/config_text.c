// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * libConfuse 3.3 counts a comment as three lines and rejects one inside a list. It also drops an
 * unquoted asterisk, and takes the end of the file for a closing quote or brace, so that a file
 * cut short would be half applied. It reads ${NAME} from the environment, and takes a|b for a path
 * into another section. This blanks the comments and refuses the rest.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <powercc/limits.h>

#include "config_text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

#define NO_VARIABLES "${...} is not expanded; single quotes keep it as text"

/* Moves @position from an opening quote to its closing one. Returns NULL, or what is wrong. */
static const char *skip_quoted(char **position, int *line)
{
	char *at = *position;
	const char quote = *at;
	int lines = 0;

	while (*++at != quote) {
		if (quote == '"' && !strncmp(at, "${", 2))
			return NO_VARIABLES;
		if (*at == '\\' && at[1])
			at++;
		if (!*at)
			return "a quote is not closed";
		lines += *at == '\n';
	}
	*position = at;
	*line += lines;
	return NULL;
}

/* Returns NULL, or what is wrong in @line. */
static const char *prepare(char *text, int *line)
{
	int depth = 0, opened = 0;
	bool after_quote = false;
	const char *problem;

	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		memset(text, ' ', strlen(BYTE_ORDER_MARK));

	for (char *at = text; *at; at++) {
		if (*at == '#' || !strncmp(at, "//", 2)) {
			memset(at, ' ', strcspn(at, "\r\n"));
		} else if (*at == '"' || *at == '\'') {
			problem = skip_quoted(&at, line);
			if (problem)
				return problem;
		} else if (!strncmp(at, "${", 2)) {
			return NO_VARIABLES;
		} else if (*at == '|' || (*at == '=' && after_quote)) {
			return "a setting's name has no quotes, and a | needs them";
		} else if (*at == '*') {
			return "a pattern with * needs quotes, and a comment starts with #";
		} else if (*at == ';') {
			return "a setting ends without ';', and a comment starts with #";
		} else if (!isascii(*at)) {
			return "a character that is not ASCII; use plain quotes, and us for microseconds";
		} else if (*at == '{' && !depth++) {
			opened = *line;
		} else if (*at == '}') {
			depth--;
		} else if (*at == '\n' || (*at == '\r' && at[1] != '\n')) {
			*at = '\n';
			++*line;
		}
		if (!isspace(*at) && *at != '+')
			after_quote = *at == '"' || *at == '\'';
	}
	if (depth <= 0)
		return NULL;
	*line = opened;
	return "a brace is not closed";
}

/* Returns NULL, or what is wrong. */
static const char *read_all(int fd, char **text, struct message *scratch)
{
	struct stat status;
	ssize_t size;

	if (fd < 0 || fstat(fd, &status))
		return strerror(errno);
	if (!S_ISREG(status.st_mode))
		return "not a regular file";
	if (status.st_size > POWERCC_CONFIG_BYTES_MAX) {
		complain(scratch, "larger than %d bytes", POWERCC_CONFIG_BYTES_MAX);
		return scratch->text;
	}

	*text = calloc(status.st_size + 1, 1);
	size = *text ? read(fd, *text, status.st_size) : -1;
	if (size < 0)
		return strerror(errno);
	if (size != status.st_size)
		return "it changed while it was read";
	return (size_t)size == strlen(*text) ? NULL : "not ASCII or UTF-8 text";
}

char *config_text_read(const char *path, struct message *error)
{
	/* Opening a FIFO would block. */
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct message scratch;
	const char *problem;
	char *text = NULL;
	int line = 1;

	problem = read_all(fd, &text, &scratch);
	if (fd >= 0)
		close(fd);

	if (problem || !text) {
		complain(error, "%s: %s", path, problem);
	} else {
		problem = prepare(text, &line);
		if (!problem)
			return text;
		complain(error, "%s:%d: %s", path, line, problem);
	}
	free(text);
	return NULL;
}
