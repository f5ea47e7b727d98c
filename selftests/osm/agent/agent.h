/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A congestion control agent for every port of ibsim, preloaded into the server. It goes by byte
 * offsets and uses none of OpenSM's structures, so that it cannot share the plugin's mistakes.
 * ibsim has one thread.
 */
#ifndef POWERCC_AGENT_H
#define POWERCC_AGENT_H

#include <stdio.h>

#include <util/types.h>

#define EXPORTED __attribute__((visibility("default")))

#define MAD_BYTES 256
#define CLASS_SUBNET 0x01
#define CLASS_PERFORMANCE 0x04
#define CLASS_CC 0x21

/* What ibsim and its clients exchange, in network order. The LIDs are 16 bits, at the start. */
struct record {
	u32 dlid, slid, dqp, sqp, status;
	u64 length;
	u8 mad[MAD_BYTES];
};

/* Offsets in a MAD. */
enum {
	AT_CLASS = 1,
	AT_VERSION = 2,
	AT_METHOD = 3,
	AT_STATUS = 4,
	AT_TID = 8,
	AT_ATTRIBUTE = 16,
	AT_MODIFIER = 20,
	AT_KEY = 24,
	AT_LOG = 32,
	AT_DATA = 64,
};

enum {
	METHOD_GET = 0x01,
	METHOD_SET = 0x02,
	METHOD_TRAP = 0x05,
	METHOD_REPRESS = 0x07,
	METHOD_RESPONSE = 0x81,
};

enum {
	CLASS_PORT_INFO = 0x01,
	NOTICE = 0x02,
	CONGESTION_INFO = 0x11,
	KEY_INFO = 0x12,
	CONGESTION_LOG = 0x13,
	SWITCH_SETTING = 0x14,
	SWITCH_PORT_SETTING = 0x15,
	CA_SETTING = 0x16,
	CONTROL_TABLE = 0x17,
	TIME_STAMP = 0x18,
};

enum {
	STATUS_BUSY = 0x01,
	STATUS_REDIRECT = 0x02,
	STATUS_BAD_VERSION = 0x04,
	STATUS_UNSUPPORTED = 0x0c,
	STATUS_INVALID = 0x1c,
};

enum fault {
	FAULT_NONE,
	FAULT_LOST, /* the request is lost, and the sender gets a timeout */
	FAULT_REPLY_LOST, /* the same, after it was carried out */
	FAULT_SWALLOWED, /* not even a timeout */
	FAULT_UNSUPPORTED,
	FAULT_BUSY,
	FAULT_STUCK, /* a Set succeeds and changes nothing */
	FAULT_SHORT,
	FAULT_WRONG_METHOD,
	FAULT_WRONG_ATTRIBUTE,
	FAULT_NOISE, /* random data in a good reply */
	FAULT_COUNT
};

enum counters_kind {
	COUNTERS_WORKING,
	COUNTERS_STUCK, /* PortXmitWait is at its maximum */
	COUNTERS_UNSUPPORTED,
	COUNTERS_SILENT,
};

/* The traffic of one port. A wait counts as the data that could have been sent. */
struct load {
	u64 send_gbit;
	u64 wait_gbit;
	bool marks;
	u64 counted_ns;
	u64 sent_bits;
	u64 waited_bits;
};

/* What a port is like. It outlives a reset. */
struct traits {
	unsigned int capacity; /* in blocks of 64 entries */
	unsigned int port0; /* a switch's port 0 does congestion control */
	unsigned int fixed_control; /* its port control is always 1 */
	unsigned int no_starvation; /* a switch without credit starvation */
	unsigned int forgets; /* a switch takes an element that is not valid */
	u16 redirect_lid; /* if not 0, it answers there, on a QP numbered like its own LID */
	u32 redirect_qkey;
	unsigned int hides_key; /* a Get with a wrong key shows a protected key as 0 */
	enum counters_kind counters;
	enum fault fault;
	unsigned int fault_percent;
	unsigned int fault_attribute; /* 0 for all, as for the next */
	unsigned int fault_method;
};

/* What a reset clears. The attributes are as on the wire. */
struct state {
	u64 born_ns;
	u64 lease_end_ns; /* 0 unless a violation has started the lease */
	u8 trap[32];
	u8 key_info[14];
	u8 log[220];
	unsigned int next_event;
	u8 switch_setting[76];
	u8 port_settings[256][4];
	u8 ca_setting[132];
	unsigned int table_limit;
	u8 (*table)[128];
	struct load loads[256];
};

struct agent {
	u64 guid;
	bool is_switch;
	unsigned int last_port;
	struct traits traits;
	struct state state;
};

static inline u64 get_be(const u8 *at, int bytes)
{
	u64 value = 0;

	while (bytes--)
		value = value << 8 | *at++;
	return value;
}

static inline void put_be(u8 *at, int bytes, u64 value)
{
	for (; bytes--; value >>= 8)
		at[bytes] = value;
}

/* attributes.c */
u64 now_ns(void);
void agent_reset(struct agent *agent);
bool agent_admits(struct agent *agent, const u8 *mad);
unsigned int agent_answer(struct agent *agent, u8 *mad, bool carry_out);
void agent_dump(const struct agent *agent, FILE *file);
void agent_log_event(struct agent *agent, const u64 fields[4]);

/* counters.c */
void agent_set_load(struct agent *agent, const u64 fields[4]);
unsigned int agent_answer_counters(struct agent *agent, u8 *mad);

/* control.c */
extern const char *const fault_names[FAULT_COUNT];
struct agent *agent_of(u64 guid);
void run_command(char *line);
FILE *journal(void);

/* timeouts.c */
void timeouts_forget(int fd);
void timeouts_see_read(int fd, const struct record *record);
void timeouts_see_write(int fd, const struct record *record);

#endif
