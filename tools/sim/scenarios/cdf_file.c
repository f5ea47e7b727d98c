// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <util/array.h>

#include "../command/options.h"
#include "cdf_file.h"
#include "cdf_line.h"

/* Bytes in a file of flow sizes. Published ones have at most a few thousand lines. */
#define POWERCC_SIM_CDF_BYTES_MAX (1 << 20)

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

#define NEEDS_TWO "it needs two numbers, a size and a share, as in '10000 0.15'"
#define CUMULATIVE "a share has to be cumulative: that of all flows up to the size"
#define ASK_FOR_UNIT \
	"give --cdf-unit 1 for bytes, or the bytes in one unit, such as 1460 for packets"

struct reader {
	const char *path;
	u64 unit_bytes; /* 0 if not given */
	size_t line;
	struct cdf cdf;

	size_t columns; /* of each point */
	size_t mean_line; /* 0 if the file states no mean */
	double mean;
	unsigned int marks;
	bool has_percent;
	bool has_bare_share;
};

#define fail(reader, format, ...) \
	errx(EXIT_FAILURE, "%s: line %zu: " format, (reader)->path, (reader)->line, ##__VA_ARGS__)

static char *read_text(const char *path)
{
	static char text[POWERCC_SIM_CDF_BYTES_MAX + 1];
	FILE *file = fopen(path, "r");
	size_t length = file ? fread(text, 1, sizeof(text), file) : 0;

	if (!file || ferror(file))
		err(EXIT_FAILURE, "%s", path);
	fclose(file);
	if (length == sizeof(text))
		errx(EXIT_FAILURE, "%s: over %d bytes", path, POWERCC_SIM_CDF_BYTES_MAX);
	if (strlen(text) != length)
		errx(EXIT_FAILURE, "%s: not text in UTF-8", path);
	make_spaces_plain(text);
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		return text + strlen(BYTE_ORDER_MARK);
	return text;
}

/* As strsep(), for lines that end in LF, CR or both. */
static char *next_line(char **rest)
{
	char *end = *rest ? *rest + strcspn(*rest, "\r\n") : NULL;

	if (end && !strncmp(end, "\r\n", 2))
		*end = ' ';
	return strsep(rest, "\r\n");
}

/* A word of @text that names a unit other than bytes, or NULL. */
static const char *other_unit_in(const char *text)
{
	/* These mean the same inside a word, as in "SizeInPackets" or "npkts". */
	static const char *const stems[] = { "packets", "packet", "pkts",     "pkt",   "segment",
					     "frame",	"kbyte",  "kilobyte", "Mbyte", "megabyte" };
	static const char *const units[] = { "MSS", "MTU", "bits", "KB", "KiB",
					     "MB",  "MiB", "GB",   "GiB" };

	for (size_t i = 0; i < ARRAY_SIZE(stems); i++) {
		if (strcasestr(text, stems[i]))
			return stems[i];
	}
	while (*text) {
		size_t length = 0;

		while (isalpha((u8)text[length]))
			length++;
		for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
			if (length == strlen(units[i]) && !strncasecmp(text, units[i], length))
				return units[i];
		}
		text += length ?: 1;
	}
	return NULL;
}

/* Homa and pFabric publish files in bytes and in packets, and nothing in a file says which. */
static void need_unit(const struct reader *reader, const char *form)
{
	if (!reader->unit_bytes)
		fail(reader, "%s, the sizes may be bytes or packets; " ASK_FOR_UNIT, form);
}

/* Each of these would make a number mean something else than it does in the other lines. */
static void check_notation(struct reader *reader, const struct cdf_line *line)
{
	reader->marks |= line->marks;
	if (reader->marks & MARK_COMMA && reader->marks != MARK_COMMA)
		fail(reader, "the numbers have both points and commas; do not separate thousands");

	reader->has_percent |= line->has_percent;
	reader->has_bare_share |= !line->has_percent && line->numbers[line->count - 1] > 0;
	if (reader->has_percent && reader->has_bare_share)
		fail(reader, "some shares have a percent sign, and some have none");
}

static void check_columns(struct reader *reader, const struct cdf_line *line)
{
	if (line->count == 1)
		fail(reader, NEEDS_TWO);
	if (line->count == CDF_COLUMNS_MAX && (line->numbers[1] != 1 || reader->columns == 2))
		fail(reader,
		     "it has three numbers, not a size and a share; with decimal commas, put a ; between the two");
	if (reader->columns > line->count)
		fail(reader, "it has two numbers, and the lines before it have three");
	if (line->count == CDF_COLUMNS_MAX)
		need_unit(reader, "with three columns, as in pFabric's files");
	reader->columns = line->count;
}

/* A lone number under the smallest size is no mean, but a size that has lost its share. */
static void check_mean(const struct reader *reader, double smallest_size)
{
	struct reader at_mean = *reader;

	at_mean.line = reader->mean_line;
	if (reader->mean < smallest_size)
		fail(&at_mean, NEEDS_TWO);
	need_unit(&at_mean, "with the mean on the first line, as in Homa's files");
}

static void add_point(struct reader *reader, const struct cdf_line *line)
{
	struct cdf *cdf = &reader->cdf;
	struct cdf_point last = cdf->count ? cdf->points[cdf->count - 1] : (typeof(last)){};
	struct cdf_point point = { .bytes = line->numbers[0] * (double)(reader->unit_bytes ?: 1),
				   .share = line->numbers[line->count - 1] };

	check_columns(reader, line);
	check_notation(reader, line);
	if (reader->mean_line && !cdf->count)
		check_mean(reader, line->numbers[0]);
	if (point.bytes > POWERCC_SIM_BYTES_MAX)
		fail(reader, "the size is over 4 GB");
	if (point.bytes < last.bytes)
		fail(reader, "the size is under the one before");
	if (point.share < last.share)
		fail(reader, "the share is under the one before; " CUMULATIVE);

	cdf->points = array_grow(cdf->points, cdf->count, sizeof(point));
	if (!cdf->points)
		err(EXIT_FAILURE, NULL);
	cdf->points[cdf->count++] = point;
}

static void take_line(struct reader *reader, char *text)
{
	bool at_top = !reader->cdf.count, asks = at_top && !reader->unit_bytes;
	char *comment = text;
	struct message problem;
	struct cdf_line line;
	const char *unit;

	strsep(&comment, "#");
	/* A comment may be about anything, so it cannot make a file wrong. */
	unit = asks && comment ? other_unit_in(comment) : NULL;
	if (unit)
		warnx("%s: line %zu: the comment says '%s', but the sizes are read as bytes; see --cdf-unit",
		      reader->path, reader->line, unit);

	unit = asks ? other_unit_in(text) : NULL;
	if (cdf_line_parse(&line, text, at_top, &problem))
		fail(reader, "%s", problem.text);
	if (unit)
		fail(reader, "it says '%s', so the sizes may not be bytes; " ASK_FOR_UNIT, unit);

	if (line.count == 1 && at_top && !reader->mean_line) {
		reader->mean_line = reader->line;
		reader->mean = line.numbers[0];
	} else if (line.count) {
		add_point(reader, &line);
	}
}

/* For a file that is no CDF as it stands: its first column may end as the shares should. */
static void check_column_order(const struct reader *reader)
{
	const struct cdf *cdf = &reader->cdf;
	double last = cdf->points[cdf->count - 1].bytes / (double)(reader->unit_bytes ?: 1);

	if (cdf->count > 1 && (last == 1 || last == 100))
		errx(EXIT_FAILURE,
		     "%s: the first column ends at %g, so the columns seem swapped; put the size first, and the share last",
		     reader->path, last);
}

/* Returns the last share, which stands for all flows. */
static double check_shares(const struct reader *reader)
{
	const struct cdf_point *first = reader->cdf.points, *last = first + reader->cdf.count - 1;
	const char *path = reader->path;

	if (first->share == last->share && first->bytes < last->bytes)
		errx(EXIT_FAILURE, "%s: every size has the share %.10g; " CUMULATIVE, path,
		     last->share);
	if (reader->has_percent && last->share != 100)
		errx(EXIT_FAILURE, "%s: the shares end at %.10g%%, not at 100%%; " CUMULATIVE, path,
		     last->share);
	if (last->share > 1 && last->share != 100)
		check_column_order(reader);
	if (last->share != 1 && last->share != 100)
		errx(EXIT_FAILURE, "%s: the shares end at %.10g, not at 1 or 100; " CUMULATIVE,
		     path, last->share);
	return last->share;
}

struct cdf cdf_read(const char *path, u64 unit_bytes)
{
	struct reader reader = { .path = path, .unit_bytes = unit_bytes };
	struct cdf *cdf = &reader.cdf;
	char *rest = read_text(path), *text;
	double total;

	for (reader.line = 1; (text = next_line(&rest)); reader.line++)
		take_line(&reader, text);

	if (!cdf->count)
		errx(EXIT_FAILURE, "%s: no line has a size and a share", path);
	total = check_shares(&reader);
	for (size_t i = 0; i < cdf->count; i++)
		cdf->points[i].share /= total;
	if (cdf_mean_bytes(cdf) < 1) {
		check_column_order(&reader);
		errx(EXIT_FAILURE, "%s: the mean size is under a byte", path);
	}
	if (reader.marks == MARK_UNCLEAR_POINT)
		warnx("%s: the points in the sizes are read as decimal points: 10.000 is 10", path);
	return *cdf;
}
