// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * libConfuse 3.3 counts a comment as three lines and rejects one inside a list. It also drops an
 * unquoted asterisk, and takes the end of the file for a closing quote or brace, so that a file
 * cut short would be half applied. It reads ${NAME} from the environment, and takes a|b for a path
 * into another section. This removes the comments and refuses the rest.
 *
 * Its scanner takes quadratic time for a long token: a word, a run of blanks, or text in single
 * quotes. So words have a limit, a run of blanks becomes one, and all quotes become double.
 *
 * It would take the unit in "25 Gbit/s" for the next setting's name, so that blank is removed.
 * It would take the next setting's name for a value that is missing, so that is refused.
 */
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config_text.h"

/* Bytes in one word, inside quotes too. The longest value that any setting takes has 1,023. */
#define POWERCC_CONFIG_WORD_MAX 4096
#define LONG_WORD "a word is over 4096 bytes long"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"
#define SPACES BLANKS "\r\n"
#define WORD_ENDS SPACES ",={}"
#define DIGITS "0123456789"

/* It matches no setting's name. It does match units that no setting takes, for a clear error. */
#define UNIT_PATTERN \
	"@(%|?([numkgt]|[kmgt]i|nano|micro|milli)?(b|bit|byte|sec|second)?(s|ps|/s|/sec))"

#define NO_VARIABLES "${...} is not expanded; single quotes keep it as text"

struct copy {
	const char *in;
	char *out;
	int line;
	size_t word_bytes; /* of the word that is being written */
};

static bool is_past_limit(const struct copy *copy)
{
	return copy->word_bytes > POWERCC_CONFIG_WORD_MAX;
}

static void put(struct copy *copy, char c)
{
	copy->word_bytes = strchr(WORD_ENDS, c) ? 0 : copy->word_bytes + 1;
	*copy->out++ = c;
}

/* Copies quoted text into double quotes, with its meaning. Returns NULL, or what is wrong. */
static const char *copy_quoted(struct copy *copy)
{
	const char quote = *copy->in, *at = copy->in;
	int lines = 0;

	put(copy, '"');
	while (*++at != quote) {
		if (quote == '"' && !strncmp(at, "${", 2))
			return NO_VARIABLES;
		if (*at == '\\' && at[1] && (quote == '"' || strchr("\\'\n", at[1])))
			put(copy, *at++);
		else if (!*at)
			return "a quote is not closed";
		else if (quote == '\'' && strchr("\\\"$", *at))
			put(copy, '\\');
		put(copy, *at);
		if (is_past_limit(copy))
			return LONG_WORD;
		lines += *at == '\n';
	}
	put(copy, '"');
	copy->in = at + 1;
	copy->line += lines;
	return NULL;
}

static bool is_between_number_and_unit(const struct copy *copy)
{
	int length = (int)strcspn(copy->in, WORD_ENDS "#");
	char word[32];

	if (!copy->word_bytes ||
	    strspn(copy->out - copy->word_bytes, DIGITS ".") < copy->word_bytes)
		return false;
	snprintf(word, sizeof(word), "%.*s", length, copy->in);
	return length && !fnmatch(UNIT_PATTERN, word, FNM_EXTMATCH | FNM_CASEFOLD);
}

/* 1,500M is 1.5M to some, and 1500M to others. */
static bool is_number_with_comma(const char *value)
{
	const char *start = value + strspn(value, BLANKS), *end = start + strspn(start, DIGITS ".");

	return end > start && *end == ',' && isdigit((u8)end[1]);
}

static bool is_comment(const char *at)
{
	return *at == '#' || !strncmp(at, "//", 2);
}

static const char *next_token(const char *at)
{
	for (at += strspn(at, SPACES); is_comment(at); at += strspn(at, SPACES))
		at += strcspn(at, "\r\n");
	return at;
}

static const char *after_word(const char *at)
{
	at += strcspn(at, WORD_ENDS "#");
	return at + strspn(at, BLANKS);
}

/* A value may stand in the next line, so only what follows it tells it from a name. */
static bool lacks_value(const char *after_equal_sign)
{
	const char *value = next_token(after_equal_sign), *next;

	if (!isalpha((u8)*value))
		return !*value || *value == '}';
	next = after_word(value);
	if (*next == '=' || !strncmp(next, "+=", 2) || *next_token(next) == '{')
		return true;
	/* A later line that opens a section with a title. */
	return value > after_equal_sign + strspn(after_equal_sign, BLANKS) &&
	       *after_word(next) == '{';
}

/* Returns NULL, or what is wrong with the text at @at, which is outside quotes. */
static const char *check_unquoted(const char *at, bool after_quote)
{
	if (!strncmp(at, "${", 2))
		return NO_VARIABLES;
	if (*at == '|' || (*at == '=' && after_quote))
		return "a setting's name has no quotes, and a | needs them";
	if (*at == '=' && is_number_with_comma(at + 1))
		return "a comma in a number; write 2.5 or 2500, and put a list in { }";
	if (*at == '=' && lacks_value(at + 1))
		return "a setting has no value; give it one, or remove the setting";
	if (*at == '*')
		return "a pattern with * needs quotes, and a comment starts with #";
	if (*at == ';')
		return "a setting ends without ';', and a comment starts with #";
	if (!isascii(*at))
		return "a character that is not ASCII; use plain quotes, and us for microseconds";
	return NULL;
}

/* Returns NULL, or what is wrong in @copy->line. The output takes at most twice the input. */
static const char *prepare(struct copy *copy)
{
	int depth = 0, opened = 0;
	bool after_quote = false;

	if (!strncmp(copy->in, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		copy->in += strlen(BYTE_ORDER_MARK);

	while (*copy->in) {
		const char *at = copy->in, *problem = check_unquoted(at, after_quote);

		if (is_comment(at)) {
			copy->in += strcspn(at, "\r\n");
			continue;
		}
		if (*at == '"' || *at == '\'') {
			problem = copy_quoted(copy);
		} else if (isblank(*at)) {
			copy->in += strspn(at, BLANKS);
			if (!is_between_number_and_unit(copy))
				put(copy, ' ');
		} else if (*at == '\n' || *at == '\r') {
			copy->in += strncmp(at, "\r\n", 2) ? 1 : 2;
			copy->line++;
			put(copy, '\n');
		} else {
			put(copy, *copy->in++);
		}
		if (problem || is_past_limit(copy))
			return problem ?: LONG_WORD;

		if (*at == '{' && !depth++)
			opened = copy->line;
		depth -= *at == '}';
		if (!isspace(*at) && *at != '+')
			after_quote = *at == '"' || *at == '\'';
	}
	if (depth <= 0)
		return NULL;
	copy->line = opened;
	return "a brace is not closed";
}

/* The caller frees the result. */
static char *prepared_copy(const char *text, const char *path, struct message *error)
{
	char *result = calloc(2 * strlen(text) + 1, 1);
	struct copy copy = { .in = text, .out = result, .line = 1 };
	const char *problem = result ? prepare(&copy) : strerror(errno);

	if (!problem)
		return result;
	complain(error, "%s:%d: %s", path, copy.line, problem);
	free(result);
	return NULL;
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

char *config_text_load(const char *path, struct message *error)
{
	/* Opening a FIFO would block. */
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct message scratch;
	const char *problem;
	char *text = NULL;

	problem = read_all(fd, &text, &scratch);
	if (fd >= 0)
		close(fd);
	if (!problem && text)
		return text;
	complain(error, "%s: %s", path, problem);
	free(text);
	return NULL;
}

char *config_text_prepare(const char *text, const char *path, struct message *error)
{
	char *copy = strdup(text), *result = NULL;

	if (copy) {
		make_spaces_plain(copy);
		result = prepared_copy(copy, path, error);
	} else {
		complain(error, "%s: %m", path);
	}
	free(copy);
	return result;
}

char *config_text_read(const char *path, struct message *error)
{
	char *text = config_text_load(path, error);
	char *result = text ? config_text_prepare(text, path, error) : NULL;

	free(text);
	return result;
}
