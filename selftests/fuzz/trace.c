// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * "powercc replay" on any file. It either refuses the file, or keeps the rate within its bounds
 * and prints a trace whose own replay is the same trace.
 */
#include <csv.h>
#include <setjmp.h>

#include "fuzz.h"

/* For a trace that brings no settings. */
#define LINE_RATE "25G"

static jmp_buf refusal;
static struct csv_parser *open_parser;
static struct reader *open_reader;

/* A bad trace ends the command, which would end the fuzzer. */
#define errx refuse
#define warnx disregard
#define csv_parse(parser, text, size, on_field, on_row_end, reader) \
	csv_parse(open_parser = (parser), text, size, on_field, on_row_end, open_reader = (reader))

#include <tools/powercc/trace/replay.c>
#include <tools/powercc/trace/trace.c>

/* Frees what the command leaves to exit(). */
void refuse(int status, const char *format, ...)
{
	struct message message;
	va_list arguments;

	va_start(arguments, format);
	assert(vsnprintf(message.text, sizeof(message.text), format, arguments) <
	       (int)sizeof(message.text));
	va_end(arguments);
	assert(status != EXIT_SUCCESS);

	if (open_reader) {
		csv_free(open_parser);
		for (int column = 0; column < COLUMN_COUNT; column++)
			free(open_reader->cells[column]);
	}
	longjmp(refusal, 1);
}

void disregard(const char *format, ...)
{
}

static void check_row(struct trace_row *row, void *data)
{
	struct replay *replay = data;
	const struct powercc_params *params = &replay->params;
	const struct powercc_law *law = &replay->law;
	u64 most_bps;

	if (!replay->started && row->event != POWERCC_EVENT_STATE)
		choose(&replay->choices, POWERCC_SETTING_line_rate_bps, LINE_RATE);
	replay_row(row, replay);

	/* The line rate is for each of the QPs that share a recorded law of adaptive. */
	most_bps = powercc_is_adaptive(params) && row->recorded ? POWERCC_RATE_MAX_BPS :
								  params->line_rate_bps;
	assert(row->ack.ack_seq <= row->ack.snd_nxt);
	assert(law->rate_bps >= params->min_rate_bps && law->rate_bps <= most_bps);
	assert(law->committed_bps >= params->min_rate_bps && law->committed_bps <= most_bps);
	for (int id = 0; id < POWERCC_LAW_FIELD_COUNT; id++)
		assert(row->state.by_id[id] <= powercc_law_fields[id].max);
}

static bool is_accepted(FILE *in, const char *profile)
{
	struct replay replay = {};

	choose(&replay.choices, POWERCC_SETTING_profile, profile);
	open_reader = NULL;
	if (setjmp(refusal))
		return false;
	trace_read(in, "input", check_row, &replay);
	return true;
}

/* Returns the output for the caller to free, or NULL if the trace is refused. */
static char *replay_text(const void *text, size_t size, const char *profile)
{
	FILE *in = fmemopen((void *)text, size, "r");
	FILE *real_stdout = stdout;
	char *output;
	bool accepted;

	stdout = open_memstream(&output, &size);
	accepted = is_accepted(in, profile);
	fclose(stdout);
	fclose(in);
	stdout = real_stdout;
	if (accepted)
		return output;
	free(output);
	return NULL;
}

/* A changed byte mostly spoils a trace, so half the changes put an extreme in a number's place. */
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed)
{
	size_t start = rand_r(&seed) % (size + 1), end, length;
	u64 value = U64_MAX >> rand_r(&seed) % 64 >> rand_r(&seed) % 2;
	char number[24];

	while (start < size && !isdigit(data[start]))
		start++;
	end = start;
	while (start && isdigit(data[start - 1]))
		start--;
	while (end < size && isdigit(data[end]))
		end++;

	length = sprintf(number, "%llu", rand_r(&seed) % 4 ? value + rand_r(&seed) % 2 : 0);
	if (rand_r(&seed) % 2 || size - (end - start) + length > max_size)
		return LLVMFuzzerMutate(data, size, max_size);
	memmove(data + start + length, data + end, size - end);
	memcpy(data + start, number, length);
	return size - (end - start) + length;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const char *const *profiles = powercc_settings[POWERCC_SETTING_profile].words;
	const char *profile = profiles[size % ARRAY_SIZE(powercc_settings->words)] ?: "default";
	char *once = replay_text(data, size, profile);

	if (once && *once) {
		char *twice = replay_text(once, strlen(once), profile);

		assert(twice && !strcmp(once, twice));
		free(twice);
	}
	free(once);
	return 0;
}
