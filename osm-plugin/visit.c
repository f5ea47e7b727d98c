// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * find key -> read class -> read capacity -> plan
 *          -> for each attribute: compare, and write what differs
 *          -> for each one written: verify
 *          -> read clock -> read log
 */
#include <stdio.h>

#include "clock.h"
#include "visit.h"
#include "wire.h"

static u32 attribute_bit(ib_net16_t id)
{
	return 1U << cl_ntoh16(id);
}

static bool may_pass(enum mad_outcome outcome)
{
	return outcome == MAD_UNANSWERED || outcome == MAD_MALFORMED || outcome == MAD_BUSY;
}

static void ask(struct visit *visit, enum visit_stage stage, ib_net16_t id, unsigned int block)
{
	visit->stage = stage;
	visit->tries = 0;
	visit->request = (ib_cc_mad_t){
		.header.method = stage == VISIT_WRITE ? IB_MAD_METHOD_SET : IB_MAD_METHOD_GET,
		.header.attr_id = id,
		.header.attr_mod = cl_hton32(block),
		.cc_key = cl_hton64(visit->port->key),
	};
}

/* Goes on with the first part of a poll, from @stage on, that the port has. */
static void poll_from(struct visit *visit, enum visit_stage stage)
{
	const struct port *port = visit->port;
	bool polls = visit->poll && port->answers;

	if (polls && stage == VISIT_READ_CLOCK &&
	    !(port->lacks & attribute_bit(IB_MAD_ATTR_TIME_STAMP)))
		ask(visit, VISIT_READ_CLOCK, IB_MAD_ATTR_TIME_STAMP, 0);
	else if (polls && !(port->lacks & attribute_bit(IB_MAD_ATTR_CONG_LOG)))
		ask(visit, VISIT_READ_LOG, IB_MAD_ATTR_CONG_LOG, 0);
	else
		visit->stage = VISIT_OVER;
}

static void conclude(struct visit *visit, enum port_state state, const char *reason, u64 now)
{
	struct port *port = visit->port;

	port->state = state;
	snprintf(port->reason, sizeof(port->reason), "%.*s", (int)sizeof(port->reason) - 1, reason);
	port->failures = state == PORT_FAILING ? port->failures + 1 : 0;
	port->check_at = 0;

	if (state == PORT_FAILING) {
		port->check_at = now + backoff_ns(port->failures, visit->period);
	} else if (state == PORT_UNSUPPORTED || state == PORT_IGNORED) {
		port->check_at = now + POWERCC_BACKOFF_PERIODS * visit->period;
		port->answers = false;
		port->plan = (struct plan_summary){};
	}
	/* It may be another port by the time that it answers. */
	if (!port->answers)
		port->lacks = 0;
	poll_from(visit, VISIT_READ_CLOCK);
}

/* Keeps the visit's first failure, and lets the other attributes have their turn. */
#define note_failure(visit, ...) \
	((visit)->failure.text[0] ? -1 : complain(&(visit)->failure, __VA_ARGS__))

static void note_outcome(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply)
{
	const char *method = visit->stage == VISIT_WRITE ? "Set" : "Get";
	const char *name = attribute_name(visit->request.header.attr_id);

	if (outcome == MAD_REFUSED)
		note_failure(visit, "%s(%s) is refused with status 0x%04x", method, name,
			     cl_ntoh16(reply->header.status));
	else if (outcome == MAD_UNSUPPORTED)
		note_failure(visit, "%s(%s) is not supported", method, name);
	else if (outcome == MAD_MALFORMED)
		note_failure(visit, "malformed replies to %s(%s)", method, name);
	else if (outcome == MAD_BUSY)
		note_failure(visit, "busy at each %s(%s)", method, name);
	else if (visit->stage == VISIT_FIND_KEY)
		note_failure(visit, "no answer: it is dead, has no agent, or has another CC_Key");
	else
		note_failure(visit, "no answer to %s(%s)%s", method, name,
			     visit->key_hidden ? ": it may have another CC_Key" : "");
}

static void give_up(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply,
		    u64 now)
{
	note_outcome(visit, outcome, reply);
	visit->port->answers = false;
	conclude(visit, outcome == MAD_UNSUPPORTED ? PORT_UNSUPPORTED : PORT_FAILING,
		 visit->failure.text, now);
}

static void list_attributes(struct message *message, const char *start, u32 indices)
{
	char *end = stpcpy(message->text, indices ? start : "");

	for (unsigned int i = 0; i < ATTRIBUTE_COUNT; i++) {
		if (indices >> i & 1)
			end = stpcpy(stpcpy(end, attribute_name(attributes[i].id)),
				     indices >> i > 1 ? ", " : "");
	}
}

static void conclude_check(struct visit *visit, u64 now)
{
	struct message reason;
	u32 lacking = 0;

	if (visit->failure.text[0]) {
		conclude(visit, PORT_FAILING, visit->failure.text, now);
		return;
	}
	if (visit->dry_run && visit->differing) {
		list_attributes(&reason, "dry run: would set ", visit->differing);
		conclude(visit, PORT_PENDING, reason.text, now);
		return;
	}

	for (unsigned int i = 0; i < ATTRIBUTE_COUNT; i++) {
		if (visit->port->lacks & attribute_bit(attributes[i].id) &&
		    attributes[i].blocks(&visit->wanted))
			lacking |= 1U << i;
	}
	list_attributes(&reason, "cannot set ", lacking);
	visit->port->updates += visit->written != 0;
	conclude(visit, PORT_IN_SYNC, visit->rollback ? "rolled back" : reason.text, now);
}

static void write_block(struct visit *visit, const void *current, size_t size)
{
	const struct attribute *attribute = &attributes[visit->attribute];

	ask(visit, VISIT_WRITE, attribute->id, visit->block);
	if (current)
		memcpy(visit->request.mgt_data, current, size);
	attribute->build(&visit->wanted, visit->block, visit->request.mgt_data);
	if (attribute->id == IB_MAD_ATTR_CONG_KEY_INFO)
		visit->port->key_sent = cl_ntoh64(visit->wanted.key.cc_key);
}

/* Returns true if it has begun to write. @data is NULL for a block that the port does not have. */
static bool compare_block(struct visit *visit, const void *data, size_t size)
{
	const struct attribute *attribute = &attributes[visit->attribute];

	if (data && attribute->matches(&visit->wanted, visit->block, data))
		return false;

	visit->differing |= 1U << visit->attribute;
	if (visit->key_foreign)
		note_failure(visit, "it has a CC_Key that the config does not name");
	if (visit->dry_run || visit->key_foreign)
		return false;

	if (attribute->whole)
		visit->block = 0;
	write_block(visit, data, size);
	return true;
}

/* Returns true if it has made a request. The first two attributes have been read already. */
static bool read_block(struct visit *visit, enum visit_stage stage)
{
	ib_net16_t id = attributes[visit->attribute].id;

	if (stage == VISIT_COMPARE && id == IB_MAD_ATTR_CONG_KEY_INFO)
		return compare_block(visit, &visit->key_info, sizeof(visit->key_info));
	if (stage == VISIT_COMPARE && id == IB_MAD_ATTR_CLASS_PORT_INFO)
		return compare_block(visit, &visit->class_info, sizeof(visit->class_info));
	ask(visit, stage, id, visit->block);
	return true;
}

/* Looks for the next block to read, from the current one on. Returns false if there is none. */
static bool seek(struct visit *visit, enum visit_stage stage)
{
	for (; visit->attribute < ATTRIBUTE_COUNT; visit->attribute++, visit->block = 0) {
		const struct attribute *attribute = &attributes[visit->attribute];

		if (visit->port->lacks & attribute_bit(attribute->id) ||
		    (stage == VISIT_VERIFY && !(visit->written >> visit->attribute & 1)))
			continue;
		for (; visit->block < attribute->blocks(&visit->wanted); visit->block++) {
			if (read_block(visit, stage))
				return true;
		}
	}
	visit->attribute = 0;
	return false;
}

static void proceed(struct visit *visit, u64 now)
{
	if (visit->stage != VISIT_VERIFY && seek(visit, VISIT_COMPARE))
		return;
	if (!seek(visit, VISIT_VERIFY))
		conclude_check(visit, now);
}

static bool keyring_has(const struct keyring *keyring, u64 key)
{
	for (unsigned int i = 0; i < keyring->count; i++) {
		if (keyring->keys[i] == key)
			return true;
	}
	return false;
}

/* A port without a key takes any, so 0 is worth no try of its own. */
static void keyring_add(struct keyring *keyring, u64 key)
{
	if (key && !keyring_has(keyring, key))
		keyring->keys[keyring->count++] = key;
}

static void find_key(struct visit *visit)
{
	const struct settings *top = &visit->config->top;
	struct keyring *keyring = &visit->keyring;

	*keyring = (struct keyring){};
	keyring_add(keyring, visit->port->key);
	keyring_add(keyring, top->key);
	for (size_t i = 0; i < top->other_keys.count; i++)
		keyring_add(keyring, top->other_keys.items[i]);
	keyring_add(keyring, visit->fabric->cc_key);

	visit->key_hidden = false;
	ask(visit, VISIT_FIND_KEY, IB_MAD_ATTR_CONG_KEY_INFO, 0);
	visit->request.cc_key = cl_hton64(keyring->keys[0]);
}

/* Returns false when every key has had its tries. A port that is known to be silent gets one. */
static bool try_next_key(struct visit *visit)
{
	unsigned int keys = visit->keyring.count ?: 1;
	bool silent = visit->port->failures && !visit->port->answers;

	if (++visit->tries >= keys * (silent ? 1 : POWERCC_MAD_TRIES))
		return false;
	visit->request.cc_key = cl_hton64(visit->keyring.keys[visit->tries % keys]);
	return true;
}

/*
 * A port whose key is not protected, or whose lease has run out, shows it to anyone. That is how a
 * manager takes over from a dead one, so the key is used if the config has one to put in its place.
 */
static void take_key(struct visit *visit)
{
	u64 key = cl_ntoh64(visit->key_info.cc_key);

	visit->key_foreign =
		key && !keyring_has(&visit->keyring, key) && !GIVEN(&visit->config->top, key);
	visit->port->key = visit->key_foreign ? 0 : key;
	visit->port->key_sent = 0;
	visit->port->violations.count = cl_ntoh16(visit->key_info.violations);
}

/* A wrong key gets no answer or, from some ports, a protected key of 0. */
static void on_key(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply, u64 now)
{
	if (outcome == MAD_ANSWERED) {
		memcpy(&visit->key_info, reply->mgt_data, sizeof(visit->key_info));
		visit->key_hidden =
			!visit->key_info.cc_key && visit->key_info.protect_bit & KEY_PROTECTED;
	}
	if ((may_pass(outcome) || visit->key_hidden) && try_next_key(visit))
		return;

	if (outcome == MAD_UNSUPPORTED) {
		visit->port->lacks |= attribute_bit(IB_MAD_ATTR_CONG_KEY_INFO);
	} else if (outcome != MAD_ANSWERED && !visit->key_hidden) {
		give_up(visit, outcome, reply, now);
		return;
	}
	take_key(visit);
	ask(visit, VISIT_READ_CLASS, IB_MAD_ATTR_CLASS_PORT_INFO, 0);
}

static void plan_key(struct visit *visit, const struct settings *settings)
{
	struct wanted *wanted = &visit->wanted;

	wanted->sets_key = GIVEN(settings, key) || settings->rollback;
	wanted->sets_trap = wanted->sets_key && visit->class_info.cap_mask & CLASS_SENDS_TRAPS;
	if (!settings->key || settings->rollback)
		return;

	wanted->trap_lid = visit->fabric->sm_lid;
	wanted->key = (ib_cong_key_info_t){
		.cc_key = cl_hton64(settings->key),
		.protect_bit = settings->key_protect ? KEY_PROTECTED : 0,
		.lease_period = cl_hton16(settings->key_lease / NSEC_PER_SEC),
	};
}

static struct plan_summary summarize(const struct wanted *wanted)
{
	return (struct plan_summary){
		.as_switch = wanted->as_switch,
		.as_ca = wanted->as_ca,
		.marking = wanted->sw.marking,
		.entry = *plan_first_sl(&wanted->ca),
		.service_levels = cl_ntoh16(wanted->ca.setting.control_map),
		.table_entries = wanted->ca.table.entries,
	};
}

static void on_capacity(struct visit *visit, const ib_cong_info_t *info, u64 now)
{
	const struct settings *inherited = &visit->fabric->inherited;
	const struct endport *facts = visit->port->facts;
	struct settings settings = plan_port_settings(visit->config, inherited, facts);
	bool has_port0 = visit->class_info.cap_mask & CLASS_ENHANCED_PORT0;
	unsigned int capacity = info->ctrl_table_cap * TABLE_BLOCK_ENTRIES;
	struct wanted *wanted = &visit->wanted;

	wanted->as_switch = is_switch(facts);
	wanted->as_ca = capacity && (!wanted->as_switch || has_port0);
	if (!wanted->as_switch && !wanted->as_ca) {
		conclude(visit, PORT_UNSUPPORTED, "it has no room for a table", now);
		return;
	}

	plan_key(visit, &settings);
	if (wanted->as_switch)
		plan_switch(&wanted->sw, visit->config, inherited, facts, has_port0);
	/* Settings that do not fit are left out whole, but do not hold up a new key. */
	if (wanted->as_ca &&
	    plan_ca(&wanted->ca, &settings, facts->rate_bps, capacity, &visit->failure))
		wanted->as_ca = false;

	visit->port->answers = true;
	visit->port->plan = summarize(wanted);
	visit->attribute = 0;
	visit->block = 0;
	proceed(visit, now);
}

static void on_probe(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply,
		     u64 now)
{
	if (outcome == MAD_UNSUPPORTED) {
		conclude(visit, PORT_UNSUPPORTED, "it has no congestion control", now);
	} else if (outcome != MAD_ANSWERED) {
		give_up(visit, outcome, reply, now);
	} else if (visit->stage == VISIT_READ_CLASS) {
		memcpy(&visit->class_info, reply->mgt_data, sizeof(visit->class_info));
		ask(visit, VISIT_READ_CAPACITY, IB_MAD_ATTR_CONG_INFO, 0);
	} else {
		on_capacity(visit, ib_cc_mad_get_mgt_data_ptr(reply), now);
	}
}

/* Returns true if it has made a request. */
static bool on_block(struct visit *visit, const void *data)
{
	const struct attribute *attribute = &attributes[visit->attribute];

	if (visit->stage == VISIT_COMPARE && compare_block(visit, data, IB_CC_MGT_DATA_SIZE))
		return true;
	if (visit->stage == VISIT_VERIFY && !attribute->matches(&visit->wanted, visit->block, data))
		note_failure(visit, "%s does not read back as it was set",
			     attribute_name(attribute->id));

	visit->block++;
	if (visit->stage != VISIT_WRITE)
		return false;

	visit->written |= 1U << visit->attribute;
	if (attribute->id == IB_MAD_ATTR_CONG_KEY_INFO)
		visit->port->key = visit->port->key_sent;
	if (!attribute->whole || visit->block == attribute->blocks(&visit->wanted))
		return false;
	write_block(visit, NULL, 0);
	return true;
}

static void on_attribute(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply,
			 u64 now)
{
	const struct attribute *attribute = &attributes[visit->attribute];

	if (outcome == MAD_ANSWERED) {
		if (on_block(visit, reply->mgt_data))
			return;
	} else if (outcome == MAD_REFUSED && visit->stage == VISIT_COMPARE && attribute->whole) {
		/* Some ports refuse a Get beyond their table's limit. */
		if (on_block(visit, NULL))
			return;
	} else if (outcome == MAD_UNSUPPORTED && attribute->optional) {
		visit->port->lacks |= attribute_bit(attribute->id);
	} else if (outcome == MAD_REFUSED) {
		note_outcome(visit, outcome, reply);
		visit->block = attribute->blocks(&visit->wanted);
	} else {
		give_up(visit, outcome, reply, now);
		return;
	}
	proceed(visit, now);
}

/* A poll judges no port, but has one checked at once that has restarted or fallen silent. */
static void on_poll(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply,
		    u64 now)
{
	struct port *port = visit->port;
	bool suspect = outcome == MAD_UNANSWERED;

	if (outcome == MAD_UNSUPPORTED)
		port->lacks |= attribute_bit(visit->request.header.attr_id);
	else if (outcome == MAD_ANSWERED && visit->stage == VISIT_READ_CLOCK)
		suspect = log_take_clock(&port->log, ib_cc_mad_get_mgt_data_ptr(reply), now);
	else if (outcome == MAD_ANSWERED)
		log_take_events(&port->log, port->facts, ib_cc_mad_get_log_data_ptr(reply), now);

	if (suspect && !visit->check && !port->failures)
		port->check_at = now;
	if (visit->stage == VISIT_READ_CLOCK && outcome != MAD_UNANSWERED)
		poll_from(visit, VISIT_READ_LOG);
	else
		visit->stage = VISIT_OVER;
}

void visit_start(struct visit *visit, u64 now)
{
	const struct endport *facts = visit->port->facts;
	struct settings settings;

	if (!visit->check) {
		poll_from(visit, VISIT_READ_CLOCK);
		return;
	}

	settings = plan_port_settings(visit->config, &visit->fabric->inherited, facts);
	visit->period = settings.period;
	visit->dry_run = settings.dry_run;
	visit->rollback = settings.rollback;
	if (settings.ignore)
		conclude(visit, PORT_IGNORED, "the config says so", now);
	else if (facts->node_type == IB_NODE_TYPE_ROUTER)
		conclude(visit, PORT_UNSUPPORTED, "it is a router", now);
	else
		find_key(visit);
}

/* Returns true if it has made a request. */
static bool try_again(struct visit *visit)
{
	const ib_mad_t *header = &visit->request.header;

	if (header->method == IB_MAD_METHOD_GET || header->attr_id != IB_MAD_ATTR_CONG_KEY_INFO)
		return ++visit->tries < POWERCC_MAD_TRIES;

	/* If only the reply was lost, the port has the new key and ignores the same request. */
	if (++visit->key_losses == POWERCC_MAD_TRIES)
		return false;
	find_key(visit);
	return true;
}

void visit_continue(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply,
		    u64 now)
{
	if (visit->stage == VISIT_FIND_KEY)
		on_key(visit, outcome, reply, now);
	else if (may_pass(outcome) && try_again(visit))
		return;
	else if (visit->stage == VISIT_READ_CLASS || visit->stage == VISIT_READ_CAPACITY)
		on_probe(visit, outcome, reply, now);
	else if (visit->stage == VISIT_READ_CLOCK || visit->stage == VISIT_READ_LOG)
		on_poll(visit, outcome, reply, now);
	else
		on_attribute(visit, outcome, reply, now);
}
