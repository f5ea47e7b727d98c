// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Annex A10's attributes, as one port keeps them. */
#include <stdlib.h>
#include <time.h>

#include "agent.h"

#define BLOCKS_MAX 255
#define PROTECT 0x80

/* Far from 0, which the bytes that libumad2sim damages in a switch's log often are. */
#define CLOCK_START 0x40000000

u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static u32 ticks(const struct agent *agent)
{
	return CLOCK_START + (now_ns() - agent->state.born_ns) / 1024;
}

void agent_reset(struct agent *agent)
{
	free(agent->state.table);
	agent->state = (struct state){ .born_ns = now_ns() };
}

static bool has_key(const struct state *state, const u8 *mad)
{
	u64 key = get_be(state->key_info, 8);

	return !key || key == get_be(mad + AT_KEY, 8);
}

/* The rules of the M_Key: a violation starts the lease, and the right key stops it. */
bool agent_admits(struct agent *agent, const u8 *mad)
{
	struct state *state = &agent->state;
	u64 lease_s = get_be(state->key_info + 10, 2), violations = get_be(state->key_info + 12, 2);

	if (state->lease_end_ns && now_ns() >= state->lease_end_ns)
		state->key_info[8] &= ~PROTECT;
	if (has_key(state, mad)) {
		state->lease_end_ns = 0;
		return true;
	}
	if (mad[AT_METHOD] == METHOD_GET &&
	    (!(state->key_info[8] & PROTECT) || agent->traits.hides_key))
		return true;

	put_be(state->key_info + 12, 2, violations + (violations < UINT16_MAX));
	if (lease_s && !state->lease_end_ns)
		state->lease_end_ns = now_ns() + lease_s * NSEC_PER_SEC;
	return false;
}

static void class_port_info(struct agent *agent, u8 *data, const u8 *set)
{
	if (set)
		memcpy(agent->state.trap, set + 40, sizeof(agent->state.trap));
	data[0] = 1;
	data[1] = 2;
	put_be(data + 2, 2, agent->traits.port0 ? 0x0101 : 0x0001);
	memcpy(data + 40, agent->state.trap, sizeof(agent->state.trap));
}

static void key_info(struct state *state, u8 *mad, const u8 *set)
{
	bool hide = !has_key(state, mad) && state->key_info[8] & PROTECT;

	if (set)
		memcpy(state->key_info, set, sizeof(state->key_info));
	memcpy(mad + AT_DATA, state->key_info, sizeof(state->key_info));
	if (hide)
		memset(mad + AT_DATA, 0, 8);
}

/* Reading clears the counter and the map, and leaves the entries. */
static void congestion_log(struct agent *agent, u8 *data)
{
	u8 *log = agent->state.log;

	for (unsigned int port = 1; port <= agent->last_port; port++) {
		if (agent->state.loads[port].marks)
			agent_log_event(agent, (u64[]){ 0, 0, 0, port });
	}
	log[0] = agent->is_switch ? 1 : 2;
	put_be(log + (agent->is_switch ? 4 : 8), 4, ticks(agent));
	memcpy(data, log, sizeof(agent->state.log));
	memset(log, 0, agent->is_switch ? 40 : 12);
}

/* A switch's fields are SLID, DLID, SL and port; a CA's are QP, remote LID, SL and remote QP. */
void agent_log_event(struct agent *agent, const u64 fields[4])
{
	unsigned int index = agent->state.next_event++;
	u8 *log = agent->state.log, *entry;
	u64 counter = get_be(log + 2, 2);

	put_be(log + 2, 2, counter + (counter < UINT16_MAX));
	if (agent->is_switch) {
		log[8 + 31 - fields[3] % 256 / 8] |= 1 << fields[3] % 8;
		entry = log + 40 + 12 * (index % 15);
		put_be(entry, 2, fields[0]);
		put_be(entry + 2, 2, fields[1]);
		entry[4] = fields[2] << 4;
		put_be(entry + 8, 4, ticks(agent));
	} else {
		put_be(log + 4, 2, get_be(log + 4, 2) | 1 << fields[2] % 16);
		entry = log + 12 + 16 * (index % 13);
		put_be(entry, 3, fields[0]);
		put_be(entry + 4, 3, fields[3]);
		entry[7] = fields[2] << 4;
		put_be(entry + 8, 2, fields[1]);
		put_be(entry + 12, 4, ticks(agent));
	}
}

static void switch_setting(struct state *state, u8 *data, const u8 *set)
{
	/* What each bit of the control map covers. */
	static const struct {
		int offset, size;
	} parts[] = { { 4, 32 }, { 36, 32 }, { 68, 2 }, { 70, 4 }, { 74, 2 } };

	for (size_t bit = 0; set && bit < ARRAY_SIZE(parts); bit++) {
		if (set[3] >> bit & 1)
			memcpy(state->switch_setting + parts[bit].offset, set + parts[bit].offset,
			       parts[bit].size);
	}
	if (set)
		memcpy(state->switch_setting, set, 4);
	memcpy(data, state->switch_setting, sizeof(state->switch_setting));
}

static unsigned int switch_port_setting(struct agent *agent, u64 block, u8 *data, const u8 *set)
{
	if (block * 32 > agent->last_port)
		return STATUS_INVALID;

	for (unsigned int i = 0; set && i < 32; i++) {
		unsigned int port = block * 32 + i;

		if (!(set[4 * i] & 0x80)) {
			if (agent->traits.forgets)
				memset(agent->state.port_settings[port], 0, 4);
			continue;
		}
		if (port > agent->last_port || (!port && !agent->traits.port0))
			return STATUS_INVALID;
		memcpy(agent->state.port_settings[port], set + 4 * i, 4);
	}
	memcpy(data, agent->state.port_settings + block * 32, 128);
	return 0;
}

static void ca_setting(struct agent *agent, u8 *data, const u8 *set)
{
	struct state *state = &agent->state;

	for (int sl = 0; set && sl < 16; sl++) {
		if (get_be(set + 2, 2) >> sl & 1)
			memcpy(state->ca_setting + 4 + 8 * sl, set + 4 + 8 * sl, 8);
	}
	if (set)
		memcpy(state->ca_setting, set, 4);
	if (agent->traits.fixed_control)
		put_be(state->ca_setting, 2, 1);
	memcpy(data, state->ca_setting, sizeof(state->ca_setting));
}

static unsigned int control_table(struct agent *agent, u64 block, u8 *data, const u8 *set)
{
	struct state *state = &agent->state;
	unsigned int limit = set ? get_be(set, 2) : state->table_limit;

	if (block >= agent->traits.capacity || limit >= 64 * agent->traits.capacity)
		return STATUS_INVALID;

	state->table = state->table ?: calloc(BLOCKS_MAX, sizeof(*state->table));
	if (!state->table)
		abort();
	if (set)
		memcpy(state->table[block], set + 4, sizeof(*state->table));
	state->table_limit = limit;
	put_be(data, 2, limit);
	memcpy(data + 4, state->table[block], sizeof(*state->table));
	return 0;
}

static void dump_bytes(FILE *file, const struct agent *agent, const char *name, const void *bytes,
		       size_t size)
{
	fprintf(file, "holds 0x%016llx %s ", agent->guid, name);
	for (size_t i = 0; i < size; i++)
		fprintf(file, "%02x", bytes ? ((const u8 *)bytes)[i] : 0);
	fputc('\n', file);
}

/* Every byte that a Set can change, but for the count of key violations. */
void agent_dump(const struct agent *agent, FILE *file)
{
	const struct state *state = &agent->state;

	dump_bytes(file, agent, "trap", state->trap, sizeof(state->trap));
	dump_bytes(file, agent, "key", state->key_info, 12);
	dump_bytes(file, agent, "switch", state->switch_setting, sizeof(state->switch_setting));
	dump_bytes(file, agent, "ports", state->port_settings, sizeof(state->port_settings));
	dump_bytes(file, agent, "ca", state->ca_setting, sizeof(state->ca_setting));
	dump_bytes(file, agent, "limit", &state->table_limit, sizeof(state->table_limit));
	dump_bytes(file, agent, "table", state->table,
		   agent->traits.capacity * sizeof(*state->table));
}

static bool supports(const struct agent *agent, unsigned int attribute, unsigned int method)
{
	switch (attribute) {
	case CONGESTION_INFO:
	case CONGESTION_LOG:
	case TIME_STAMP:
		return method == METHOD_GET;
	case SWITCH_SETTING:
	case SWITCH_PORT_SETTING:
		return agent->is_switch;
	case CA_SETTING:
	case CONTROL_TABLE:
		return !agent->is_switch || agent->traits.port0;
	default:
		return attribute == CLASS_PORT_INFO || attribute == KEY_INFO;
	}
}

/* Puts the reply's data into @mad, and returns its status. */
unsigned int agent_answer(struct agent *agent, u8 *mad, bool carry_out)
{
	unsigned int attribute = get_be(mad + AT_ATTRIBUTE, 2);
	u64 modifier = get_be(mad + AT_MODIFIER, 4);
	u8 request[MAD_BYTES - AT_DATA], *data = mad + AT_DATA;
	const u8 *set = mad[AT_METHOD] == METHOD_SET && carry_out ? request : NULL;

	if (mad[AT_VERSION] != 2)
		return STATUS_BAD_VERSION;
	if (!supports(agent, attribute, mad[AT_METHOD]))
		return STATUS_UNSUPPORTED;
	memcpy(request, data, sizeof(request));
	memset(mad + AT_LOG, 0, MAD_BYTES - AT_LOG);

	switch (attribute) {
	case CLASS_PORT_INFO:
		class_port_info(agent, data, set);
		break;
	case CONGESTION_INFO:
		data[1] = agent->is_switch && !agent->traits.no_starvation;
		data[2] = supports(agent, CONTROL_TABLE, METHOD_GET) ? agent->traits.capacity : 0;
		break;
	case KEY_INFO:
		key_info(&agent->state, mad, set);
		break;
	case CONGESTION_LOG:
		congestion_log(agent, mad + AT_LOG);
		break;
	case SWITCH_SETTING:
		if (set && agent->traits.no_starvation && set[3] & 0x0a)
			return STATUS_INVALID;
		switch_setting(&agent->state, data, set);
		break;
	case SWITCH_PORT_SETTING:
		return switch_port_setting(agent, modifier, data, set);
	case CA_SETTING:
		ca_setting(agent, data, set);
		break;
	case CONTROL_TABLE:
		return control_table(agent, modifier, data, set);
	default:
		put_be(data, 4, ticks(agent));
	}
	return 0;
}
