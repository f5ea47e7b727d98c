/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The plugin's settings. They come in layers: the defaults, OpenSM's cc_* options, the top of the
 * config file, and each override that matches a port.
 */
#ifndef POWERCC_IBCC_SETTINGS_H
#define POWERCC_IBCC_SETTINGS_H

#include <stdio.h>

#include <iba/ib_types.h>

#include <settings/quantity.h>
#include <settings/settings.h>

/* Keys tried beside the wanted one. Each costs a silent port a timeout. */
#define POWERCC_OTHER_KEYS_MAX 8

/* Entries in a congestion control table: a port reports at most 255 blocks of 64. */
#define POWERCC_TABLE_ENTRIES_MAX 16320

/* MADs in flight. They share OpenSM's table of 1,000 transactions with its sweeps. */
#define POWERCC_MADS_MAX 256

/* How often the plugin looks at its deadlines and at OpenSM's state. Also the shortest period. */
#define POWERCC_TICK_NS (100ULL * NSEC_PER_MSEC)

/* The longest period and the longest key lease: the lease is 16 bits of seconds. */
#define POWERCC_PERIOD_MAX_NS (65535ULL * NSEC_PER_SEC)

#define SL_COUNT IB_CA_CONG_ENTRY_DATA_SIZE
#define ALL_SLS ((1U << SL_COUNT) - 1)
#define THRESHOLD_MAX 15
#define CREDIT_BYTES 64

struct list {
	u64 *items;
	size_t count;
};

struct per_sl {
	u16 given;
	u16 derived; /* those for which it undoes the layers below */
	u16 values[SL_COUNT];
};

/* As on the wire: port 0 is the lowest bit of the last byte. */
struct port_mask {
	u8 bytes[IB_CC_PORT_MASK_DATA_SIZE];
};

/* Room for the host list of a job that is scattered over a hundred racks. */
struct pattern {
	char text[1024];
};

enum setting_scope {
	SCOPE_FABRIC, /* only at the top of the file */
	SCOPE_PORT, /* there, or in an override */
	SCOPE_SELECTOR, /* says which ports an override is for */
};

/* X(name, scope, type, values). settings.c says what each kind of value means. */
#define SETTINGS(X)                                                                      \
	X(key, FABRIC, u64, KEY)                                                         \
	X(other_keys, FABRIC, struct list, KEYS)                                         \
	X(key_protect, FABRIC, u64, BOOLEAN)                                             \
	X(key_lease, FABRIC, u64, PERIOD_OR_0(NSEC_PER_SEC))                             \
	X(period, FABRIC, u64, NUMBER(TIME, POWERCC_TICK_NS, POWERCC_PERIOD_MAX_NS))     \
	X(log_period, FABRIC, u64, PERIOD_OR_0(POWERCC_TICK_NS))                         \
	X(max_outstanding_mads, FABRIC, u64, NUMBER(NONE, 1, POWERCC_MADS_MAX))          \
	X(stage, FABRIC, struct list, GUIDS)                                             \
	X(node_type, SELECTOR, u64, WORDS("ca", "switch"))                               \
	X(link_speed, SELECTOR, struct list, SPEEDS)                                     \
	X(guid, SELECTOR, struct list, GUIDS)                                            \
	X(description, SELECTOR, struct pattern, PATTERN)                                \
	X(leaf, SELECTOR, struct pattern, PATTERN)                                       \
	X(dry_run, PORT, u64, BOOLEAN)                                                   \
	X(rollback, PORT, u64, BOOLEAN)                                                  \
	X(restore, PORT, u64, BOOLEAN)                                                   \
	X(ignore, PORT, u64, BOOLEAN)                                                    \
	X(rtt, PORT, u64, NUMBER(TIME, POWERCC_RTT_MIN_NS, POWERCC_RTT_MAX_NS))          \
	X(fan_in, PORT, u64, NUMBER(NONE, 1, IB_LID_UCAST_END_HO))                       \
	X(service_levels, PORT, u64, SLS)                                                \
	X(port_control, PORT, u64, WORDS_OR_BIT("qp", "sl"))                             \
	X(min_rate, PORT, u64, NUMBER(RATE, POWERCC_RATE_MIN_BPS, POWERCC_RATE_MAX_BPS)) \
	X(table_entries, PORT, u64, NUMBER(NONE, 1, POWERCC_TABLE_ENTRIES_MAX))          \
	X(table, PORT, struct list, DELAYS)                                              \
	X(ccti_timer, PORT, struct per_sl, TIMERS)                                       \
	X(ccti_increase, PORT, struct per_sl, PER_SL(UINT8_MAX))                         \
	X(trigger_threshold, PORT, struct per_sl, PER_SL(UINT8_MAX))                     \
	X(ccti_min, PORT, struct per_sl, PER_SL(UINT8_MAX))                              \
	X(switch_buffer_bytes, PORT, u64, NUMBER(NONE, 4096, UINT32_MAX))                \
	X(threshold, PORT, u64, NUMBER(NONE, 0, THRESHOLD_MAX))                          \
	X(packet_size, PORT, u64, PACKET_SIZE)                                           \
	X(marking_rate, PORT, u64, NUMBER(NONE, 0, UINT16_MAX))                          \
	X(victim_mask, PORT, struct port_mask, MASK)                                     \
	X(credit_mask, PORT, struct port_mask, MASK)                                     \
	X(credit_starvation_threshold, PORT, u64, NUMBER(NONE, 0, THRESHOLD_MAX))        \
	X(credit_starvation_return_delay, PORT, u64, DELAY)

#define SETTING_ID(name, scope, type, values) SETTING_##name,
#define SETTING_FIELD(name, scope, field_t, values) field_t name;

enum setting_id {
	SETTINGS(SETTING_ID) SETTING_COUNT
};

#define SETTING_BIT(name) (1ULL << SETTING_##name)
#define GIVEN(settings, name) ((settings)->given & SETTING_BIT(name))

/*
 * One layer, or several laid over each other. Times are in ns and rates in bit/s. A layer that
 * settings_parse() filled owns its lists; the result of settings_overlay() borrows them.
 */
struct settings {
	int line; /* of an override's first setting */
	int lines[SETTING_COUNT]; /* where a layer from the file has each; 0 if it does not */
	u64 given;
	u64 to_default; /* those that undo the layers below */

	SETTINGS(SETTING_FIELD)
};

/* A setting with no default here is derived from the port: see plan.c. */
extern const struct settings default_settings;

const char *setting_name(enum setting_id id);
enum setting_scope setting_scope(enum setting_id id);
bool setting_is_list(enum setting_id id);

/* A number's value, or the highest of its values for the service levels. */
u64 setting_highest(const struct settings *settings, enum setting_id id);

/* Takes a value, adds items to a list, or takes the word "default". An error shows no key. */
int settings_parse(struct settings *layer, enum setting_id id, const char *text,
		   struct message *error);

/* A value that @layer has of a setting for ports, as settings_parse() reads it. Not a time or a rate. */
void setting_write(FILE *out, const struct settings *layer, enum setting_id id);

void settings_overlay(struct settings *settings, const struct settings *layer);
void settings_free(struct settings *layer);

static inline void port_mask_set(struct port_mask *mask, unsigned int port)
{
	mask->bytes[sizeof(mask->bytes) - 1 - port / 8] |= 1U << port % 8;
}

static inline bool port_mask_has(const u8 *bytes, unsigned int port)
{
	return bytes[IB_CC_PORT_MASK_DATA_SIZE - 1 - port / 8] >> port % 8 & 1;
}

#endif
