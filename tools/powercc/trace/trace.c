// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <csv.h>
#include <err.h>
#include <stdlib.h>

#include "trace_number.h"
#include "trace_state.h"

/* Bytes in one line of a trace. A real one has under 1,000. */
#define POWERCC_TRACE_LINE_MAX 65536

/* Rows above the header, such as a title. With more, the file is something else. */
#define POWERCC_TRACE_TITLE_ROWS_MAX 100

enum column {
	COLUMN_TIME,
	COLUMN_RTT,
	COLUMN_ACK_SEQ,
	COLUMN_SND_NXT,
	COLUMN_ECN,
	/* A recording has all three of these. One alone may be another tool's column. */
	COLUMN_APP_LIMITED,
	COLUMN_EVENT,
	COLUMN_STATE,
	/* A recording may lack these. */
	COLUMN_STEP,
	COLUMN_BYTES,
	COLUMN_QPS,
	COLUMN_COUNT,
};

#define NEEDED_COLUMNS (COLUMN_ECN + 1)
#define NO_HEADER "no header names the columns time_ns, rtt_ns, ack_seq, snd_nxt and ecn"

static const char *const column_names[COLUMN_COUNT] = {
	"time_ns", "rtt_ns", "ack_seq", "snd_nxt", "ecn", "app_limited",
	"event",   "state",  "step_ns", "bytes",   "qps",
};

static const char *const event_names[] = {
	[POWERCC_EVENT_ACK] = "ack",
	[POWERCC_EVENT_NAK] = "nak",
	[POWERCC_EVENT_TIMEOUT] = "timeout",
	[POWERCC_EVENT_STATE] = "state",
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SEPARATORS ",;\t"

struct reader {
	const char *name;
	trace_row_fn *on_row;
	void *data;

	size_t lines;
	size_t line; /* on which the present row began */
	size_t row_bytes;
	size_t title_rows;
	char stated_separator; /* by a line such as "sep=;", or 0 */
	size_t header_fields; /* 0 until the header has been read */
	size_t positions[COLUMN_COUNT]; /* counted from 1; 0 if not in the header */

	size_t fields;
	size_t numbers; /* fields that begin with a digit */
	const char *repeated_name;
	bool has_text;
	char *cells[COLUMN_COUNT]; /* the present row's, owned by the reader */
	u64 last_time_ns;
};

#define fail(reader, format, ...) \
	errx(EXIT_FAILURE, "%s: line %zu: " format, (reader)->name, (reader)->line, ##__VA_ARGS__)

static void on_field(void *field, size_t length, void *data)
{
	struct reader *reader = data;

	reader->fields++;
	reader->has_text |= length > 0;
	reader->numbers += length && isdigit(*(u8 *)field);

	for (int column = 0; column < COLUMN_COUNT; column++) {
		if (!reader->header_fields && !strcasecmp(field, column_names[column])) {
			if (reader->positions[column])
				reader->repeated_name = column_names[column];
			reader->positions[column] = reader->fields;
		} else if (reader->positions[column] == reader->fields) {
			free(reader->cells[column]);
			reader->cells[column] = strdup(field);
			if (!reader->cells[column])
				err(EXIT_FAILURE, NULL);
		}
	}
}

/* A title may mention a column, and a header may lack one. */
static bool is_header(const struct reader *reader)
{
	int named = 0;

	for (int column = 0; column < NEEDED_COLUMNS; column++)
		named += reader->positions[column] != 0;
	return named > NEEDED_COLUMNS / 2;
}

static void skip_title(struct reader *reader)
{
	/* A row of data must not be dropped as a title. */
	if (reader->numbers >= NEEDED_COLUMNS ||
	    ++reader->title_rows > POWERCC_TRACE_TITLE_ROWS_MAX)
		fail(reader, NO_HEADER " above this line");
	memset(reader->positions, 0, sizeof(reader->positions));
	reader->repeated_name = NULL;
}

static void take_header(struct reader *reader)
{
	if (reader->repeated_name)
		fail(reader, "two columns are named %s", reader->repeated_name);
	for (int column = 0; column < NEEDED_COLUMNS; column++) {
		if (!reader->positions[column])
			fail(reader, "the header has no column %s", column_names[column]);
	}
	reader->header_fields = reader->fields;
}

static u64 cell_value(const struct reader *reader, enum column column)
{
	char *text = reader->cells[column];
	u64 value;
	int error = trace_number_parse(text, &value);

	if ((column == COLUMN_ECN || column == COLUMN_APP_LIMITED) && (error || value > 1))
		fail(reader, "%s is '%.40s', not 0 or 1", column_names[column], text);
	if (error == -EDOM)
		fail(reader,
		     "%s is '%.40s', which may be rounded; save the column with all its digits",
		     column_names[column], text);
	if (error == -EINVAL)
		fail(reader, "%s is '%.40s', not a whole number in plain digits",
		     column_names[column], text);
	if (error)
		fail(reader, "%s is '%.40s', which is over 64 bits", column_names[column], text);
	return value;
}

static u64 optional_value(const struct reader *reader, enum column column)
{
	return reader->positions[column] ? cell_value(reader, column) : 0;
}

static void take_recorded_cells(const struct reader *reader, struct trace_row *row)
{
	const char *event = reader->cells[COLUMN_EVENT];
	struct message problem;

	row->recorded = true;
	row->ack.app_limited = cell_value(reader, COLUMN_APP_LIMITED);
	row->ack.step_ns = optional_value(reader, COLUMN_STEP);
	row->ack.bytes = optional_value(reader, COLUMN_BYTES);
	row->ack.qps = optional_value(reader, COLUMN_QPS);
	while (strcasecmp(event, event_names[row->event]) != 0) {
		if (++row->event == ARRAY_SIZE(event_names))
			fail(reader, "event is '%.40s', not ack, nak, timeout or state", event);
	}
	if (row->event == POWERCC_EVENT_STATE &&
	    state_parse(reader->cells[COLUMN_STATE], row, &problem))
		fail(reader, "state: %s", problem.text);
}

static void take_row(struct reader *reader)
{
	struct trace_row row = {};
	struct powercc_ack ack = {};

	if (reader->fields != reader->header_fields)
		fail(reader, "%zu fields, but the header has %zu", reader->fields,
		     reader->header_fields);

	ack.now_ns = cell_value(reader, COLUMN_TIME);
	ack.rtt_ns = cell_value(reader, COLUMN_RTT);
	ack.ack_seq = cell_value(reader, COLUMN_ACK_SEQ);
	ack.snd_nxt = cell_value(reader, COLUMN_SND_NXT);
	ack.ecn = cell_value(reader, COLUMN_ECN);
	if (ack.ack_seq > ack.snd_nxt)
		fail(reader, "ack_seq is beyond snd_nxt; they must not wrap");
	if (ack.now_ns < reader->last_time_ns)
		fail(reader, "time_ns goes back from %llu to %llu", reader->last_time_ns,
		     ack.now_ns);

	reader->last_time_ns = ack.now_ns;
	row.ack = ack;
	if (reader->positions[COLUMN_APP_LIMITED] && reader->positions[COLUMN_EVENT] &&
	    reader->positions[COLUMN_STATE])
		take_recorded_cells(reader, &row);
	reader->on_row(&row, reader->data);
}

static void on_row_end(int terminator __attribute__((unused)), void *data)
{
	struct reader *reader = data;

	if (reader->has_text && reader->header_fields)
		take_row(reader);
	else if (reader->has_text && is_header(reader))
		take_header(reader);
	else if (reader->has_text)
		skip_title(reader);
	reader->fields = 0;
	reader->numbers = 0;
	reader->has_text = false;
	reader->row_bytes = 0;
}

static void append(struct reader *reader, char *line, size_t *length, int c)
{
	if (++reader->row_bytes > POWERCC_TRACE_LINE_MAX)
		fail(reader, "the row is over %d bytes long", POWERCC_TRACE_LINE_MAX);
	line[(*length)++] = (char)c;
}

/* Reads a line that ends in LF, CRLF or CR, and ends it in LF. Returns its length, or 0. */
static size_t read_line(struct reader *reader, FILE *in, char line[POWERCC_TRACE_LINE_MAX + 1])
{
	size_t length = 0;
	int c = getc(in);

	if (c == EOF)
		return 0;

	reader->lines++;
	if (!reader->row_bytes)
		reader->line = reader->lines;
	for (; c != EOF && c != '\n' && c != '\r'; c = getc(in)) {
		if (!c)
			fail(reader, "a NUL byte; a trace is ASCII or UTF-8 text");
		append(reader, line, &length, c);
	}
	if (c == '\r') {
		c = getc(in);
		if (c != '\n')
			ungetc(c, in);
	}
	append(reader, line, &length, '\n');
	line[length] = '\0';
	return length;
}

/* libcsv would otherwise trim a tab that is a separator. */
static int is_blank(unsigned char c)
{
	return c == ' ';
}

/* Any line up to the header may be the header, so each chooses anew. */
static void choose_separator(struct reader *reader, struct csv_parser *parser, const char *line)
{
	char separator, end;

	if (sscanf(line, "sep=%c%c", &separator, &end) == 2 && end == '\n')
		reader->stated_separator = separator;
	separator = (char)(reader->stated_separator ?: line[strcspn(line, SEPARATORS)]);
	if (separator) {
		csv_set_delim(parser, separator);
		csv_set_space_func(parser, separator == '\t' ? is_blank : NULL);
	}
}

static void parse_line(struct reader *reader, struct csv_parser *parser, const char *line)
{
	if (!reader->header_fields && !reader->fields)
		choose_separator(reader, parser, line);
	if (csv_parse(parser, line, strlen(line), on_field, on_row_end, reader) != strlen(line))
		fail(reader, "%s", csv_strerror(csv_error(parser)));
}

void trace_read(FILE *in, const char *name, trace_row_fn *on_row, void *data)
{
	struct reader reader = { .name = name, .on_row = on_row, .data = data };
	char line[POWERCC_TRACE_LINE_MAX + 1];
	struct csv_parser parser;

	csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL);
	while (read_line(&reader, in, line)) {
		bool marked = !strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK));

		make_spaces_plain(line);
		parse_line(&reader, &parser, line + (marked ? strlen(BYTE_ORDER_MARK) : 0));
	}
	if (ferror(in))
		err(EXIT_FAILURE, "%s", name);
	if (reader.row_bytes)
		fail(&reader, "the file ends inside a quoted field");
	if (!reader.header_fields)
		errx(EXIT_FAILURE, "%s: %s" NO_HEADER, name, reader.title_rows ? "" : "empty; ");

	csv_free(&parser);
	for (int column = 0; column < COLUMN_COUNT; column++)
		free(reader.cells[column]);
}

void trace_write_header(FILE *out, bool recorded)
{
	for (int column = 0; column < NEEDED_COLUMNS; column++)
		fprintf(out, "%s,", column_names[column]);
	fputs("base_rtt_ns,power,rate_bps,committed_bps", out);
	for (int column = COLUMN_APP_LIMITED; recorded && column < COLUMN_COUNT; column++)
		fprintf(out, ",%s", column_names[column]);
	fputc('\n', out);
}

void trace_write_row(FILE *out, const struct trace_row *row, const struct powercc_law *law)
{
	const struct powercc_ack *ack = &row->ack;

	fprintf(out, "%llu,%llu,%llu,%llu,%d,%llu,%.6f,%llu,%llu", ack->now_ns, ack->rtt_ns,
		ack->ack_seq, ack->snd_nxt, ack->ecn, law->base_rtt_ns,
		(double)law->power / POWERCC_ONE, law->rate_bps, law->committed_bps);
	if (row->recorded)
		fprintf(out, ",%d,%s,", ack->app_limited,
			row->event < ARRAY_SIZE(event_names) ? event_names[row->event] : "unknown");
	if (row->event == POWERCC_EVENT_STATE)
		state_write(out, row);
	if (row->recorded)
		fprintf(out, ",%llu,%llu,%llu", ack->step_ns, ack->bytes, ack->qps);
	fputc('\n', out);
}
