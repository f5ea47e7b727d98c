// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <settings/size.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <util/command_line.h>

#include "settings.h"

#define PREFIX "MODEL_NIC_"
#define GIGA 1000000000ULL
#define MAX_PROVIDERS 8

struct options options;
struct model_nic_settings settings;
struct model_nic_stats stats;

static const struct nic_provider *providers[MAX_PROVIDERS];
static size_t provider_count;

void die(const char *format, ...)
{
	va_list arguments;

	fputs("model NIC: ", stderr);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	_exit(EXIT_USAGE);
}

void *must_allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		die("out of memory");
	return memory;
}

bool nic_has_timestamps(void)
{
	return settings.timestamps;
}

void nic_add_provider(const struct nic_provider *provider)
{
	if (provider_count == MAX_PROVIDERS)
		die("too many back ends");
	providers[provider_count++] = provider;
}

static const struct nic_provider *find_provider(const char *name)
{
	for (size_t i = 0; name && i < provider_count; i++) {
		if (!strcmp(providers[i]->name, name))
			return providers[i];
	}
	die("no back end for the provider '%s'", name ?: "");
}

static u64 quantity_of(const char *name, enum powercc_unit unit, u64 min, u64 max, u64 value)
{
	const char *text = getenv(name);
	struct message problem;

	if (text && parse_option_value(text, unit, min, max, &value, &problem))
		die("%s: %s", name, problem.text);
	return value;
}

static u64 size_of(const char *name, u64 max)
{
	const char *text = getenv(name);
	struct message problem;
	u64 bytes = 0;

	if (text && parse_size(text, 0, max, &bytes, &problem))
		die("%s: %s", name, problem.text);
	return bytes;
}

static double real_of(const char *name, double min, double max, double value)
{
	const char *text = getenv(name);
	char *end;

	if (!text)
		return value;
	value = strtod(text, &end);
	if (end == text || *end || !(value >= min && value <= max))
		die("%s: '%s' is not a number from %g to %g", name, text, min, max);
	return value;
}

void settings_load(void)
{
	if (options.provider)
		return;

	settings = (struct model_nic_settings){
		.port_bps = quantity_of(PREFIX "PORT", POWERCC_UNIT_RATE, 10 * GIGA, 800 * GIGA,
					100 * GIGA),
		.rate_bps = quantity_of(PREFIX "RATE", POWERCC_UNIT_RATE, 1000, 800 * GIGA, 0),
		.delay_ns = quantity_of(PREFIX "DELAY", POWERCC_UNIT_TIME, 0, NSEC_PER_SEC,
					2 * NSEC_PER_USEC),
		.buffer_bytes = size_of(PREFIX "BUFFER", U32_MAX),
		.loss = real_of(PREFIX "LOSS", 0, 1, 0),
		.drift_ppm = (int64_t)real_of(PREFIX "DRIFT", -100000, 100000, 20),
		.timestamps = !getenv(PREFIX "NO_TIMESTAMPS"),
		.copy_data = !getenv(PREFIX "NO_DATA"),
	};
	options = (struct options){
		.provider = find_provider(getenv(PREFIX "PROVIDER")),
		.seed = quantity_of(PREFIX "SEED", POWERCC_UNIT_NONE, 0, U32_MAX, 1),
		.peer_sends = size_of(PREFIX "PEER_SENDS", 1 << 30),
		.ideal_peer = getenv(PREFIX "IDEAL_PEER") || getenv(PREFIX "PEER_SENDS"),
		.tsc = getenv(PREFIX "TSC"),
		.print_stats = getenv(PREFIX "STATS"),
	};
}
