// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The performance management attributes of the control loop. ibsim's own counters stand still. There
 * is no 64-bit PortXmitWait, because it lies in the bytes that libumad2sim damages.
 */
#include "agent.h"

#define PORT_SAMPLES_CONTROL 0x10
#define PORT_COUNTERS 0x12
#define PORT_COUNTERS_EXTENDED 0x1d

#define TICK_WORDS 32
#define WORD_BITS 32

/* A port always sends a little, and has waited a little. */
#define IDLE_GBIT 1
#define FIRST_WAIT_TICKS 1000

static struct load *advance(struct agent *agent, unsigned int port)
{
	struct load *load = &agent->state.loads[port];
	u64 now = now_ns();

	if (load->counted_ns) {
		load->sent_bits += (load->send_gbit ?: IDLE_GBIT) * (now - load->counted_ns);
		load->waited_bits += load->wait_gbit * (now - load->counted_ns);
	}
	load->counted_ns = now;
	return load;
}

void agent_set_load(struct agent *agent, const u64 fields[4])
{
	struct load *load = advance(agent, fields[0] % 256);

	load->send_gbit = fields[1];
	load->wait_gbit = fields[2];
	load->marks = fields[3];
}

/* Puts the reply's data into @mad, and returns its status. */
unsigned int agent_answer_counters(struct agent *agent, u8 *mad)
{
	enum counters_kind kind = agent->traits.counters;
	u8 *data = mad + AT_DATA, port = data[1];
	const struct load *load = advance(agent, port);
	u64 ticks = FIRST_WAIT_TICKS + load->waited_bits / WORD_BITS / TICK_WORDS;

	if (mad[AT_VERSION] != 1)
		return STATUS_BAD_VERSION;
	if (mad[AT_METHOD] != METHOD_GET || kind == COUNTERS_UNSUPPORTED)
		return STATUS_UNSUPPORTED;
	if (port > agent->last_port)
		return STATUS_INVALID;

	switch (get_be(mad + AT_ATTRIBUTE, 2)) {
	case CLASS_PORT_INFO:
		data[0] = 1;
		data[1] = 1;
		put_be(data + 2, 2, 0x1200); /* PortXmitWait, and the extended counters */
		return 0;
	case PORT_SAMPLES_CONTROL:
		data[2] = TICK_WORDS - 1;
		return 0;
	case PORT_COUNTERS:
		put_be(data + 40, 4,
		       kind == COUNTERS_STUCK || ticks > UINT32_MAX ? UINT32_MAX : ticks);
		return 0;
	case PORT_COUNTERS_EXTENDED:
		put_be(data + 8, 8, load->sent_bits / WORD_BITS);
		return 0;
	default:
		return STATUS_UNSUPPORTED;
	}
}
