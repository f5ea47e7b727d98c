// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <powercc/limits.h>
#include <tools/powercc/commands.h>

#include "cdf.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SEPARATORS " \t,;\""

static bool take_number(char **rest, double *value)
{
	char *start = *rest + strspn(*rest, SEPARATORS);

	*value = strtod(start, rest);
	return *rest != start && isfinite(*value) && *value >= 0 && strchr(SEPARATORS, **rest);
}

/* Returns what is wrong with @line, or NULL. */
static const char *add_point(struct cdf *cdf, char *line)
{
	struct cdf_point point, last = cdf->count ? cdf->points[cdf->count - 1] : (typeof(last)){};

	if (!take_number(&line, &point.bytes) || !take_number(&line, &point.share) ||
	    line[strspn(line, SEPARATORS)])
		return "it needs two numbers, bytes and a share, as in '10000 0.15'";
	if (point.bytes > POWERCC_SIM_BYTES_MAX)
		return "the size is over 4 GB";
	if (point.bytes < last.bytes)
		return "the size is under the one before";
	if (point.share < last.share)
		return "the share is under the one before; it has to be cumulative";

	cdf->points = grow_array(cdf->points, cdf->count, sizeof(point));
	cdf->points[cdf->count++] = point;
	return NULL;
}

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

struct cdf cdf_read(const char *path)
{
	char *rest = read_text(path), *line;
	bool may_be_header = true;
	struct cdf cdf = {};
	double total;

	for (size_t number = 1; (line = next_line(&rest)); number++) {
		const char *problem;

		line[strcspn(line, "#")] = '\0';
		if (!line[strspn(line, SEPARATORS)])
			continue;
		problem = may_be_header && !strpbrk(line, "0123456789") ? NULL :
									  add_point(&cdf, line);
		if (problem)
			errx(EXIT_FAILURE, "%s: line %zu: %s", path, number, problem);
		may_be_header = false;
	}

	if (!cdf.count)
		errx(EXIT_FAILURE, "%s: no line has a size and a share", path);
	total = cdf.points[cdf.count - 1].share;
	if (total != 1 && total != 100)
		errx(EXIT_FAILURE, "%s: the shares end at %.10g, not at 1 or 100", path, total);
	for (size_t i = 0; i < cdf.count; i++)
		cdf.points[i].share /= total;
	if (cdf_mean_bytes(&cdf) < 1)
		errx(EXIT_FAILURE, "%s: the mean size is under a byte", path);
	return cdf;
}

/* The first point's share is of flows of just its size. */
double cdf_mean_bytes(const struct cdf *cdf)
{
	const struct cdf_point *point = cdf->points;
	double mean = point->bytes * point->share;

	for (; point + 1 < cdf->points + cdf->count; point++)
		mean += (point[0].bytes + point[1].bytes) / 2 * (point[1].share - point[0].share);
	return mean;
}

u64 cdf_bytes_at(const struct cdf *cdf, double share)
{
	const struct cdf_point *low = cdf->points, *high = low + cdf->count - 1;

	if (share <= low->share)
		return (u64)fmax(low->bytes, 1);
	while (high - low > 1) {
		const struct cdf_point *middle = low + (high - low) / 2;

		*(middle->share < share ? &low : &high) = middle;
	}
	return (u64)fmax(low->bytes + (high->bytes - low->bytes) * (share - low->share) /
					      (high->share - low->share),
			 1);
}
