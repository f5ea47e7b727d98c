// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "visit_steps.h"

/* @ids has a bit for each attribute's ID. */
static void list_attributes(struct message *list, const char *start, u32 ids)
{
	for (unsigned int id = 0; ids >> id; id++) {
		if (ids >> id & 1)
			add_item(list, start, ", ", "%s", attribute_name(cl_hton16(id)));
	}
}

/* Lists the features that a port lacks although it is in sync. */
static void list_shortcomings(const struct visit *visit, struct message *reason)
{
	u32 missed = attribute_bit(IB_MAD_ATTR_CONG_LOG) | attribute_bit(IB_MAD_ATTR_TIME_STAMP);

	for (unsigned int i = 0; i < ATTRIBUTE_COUNT; i++) {
		if (attributes[i].blocks(&visit->wanted))
			missed |= attribute_bit(attributes[i].id);
	}
	list_attributes(reason, "it lacks ", visit->port->lacks & missed);
	if (visit->port->fixed_control)
		add_item(reason, "", "; ", "it keeps its own port_control");
}

static void conclude_check(struct visit *visit, u64 now)
{
	struct message reason = {};

	if (visit->failure.text[0]) {
		visit_conclude(visit, PORT_FAILING, visit->failure.text, now);
	} else if (visit->settings.dry_run && visit->differing) {
		list_attributes(&reason,
				visit->settings.rollback ? "dry run: would clear " :
							   "dry run: would set ",
				visit->differing);
		visit_conclude(visit, PORT_PENDING, reason.text, now);
	} else {
		list_shortcomings(visit, &reason);
		visit->port->updates += visit->written != 0;
		visit_conclude(visit, PORT_IN_SYNC,
			       visit->settings.rollback ? REASON_ROLLED_BACK : reason.text, now);
	}
}

static void write_block(struct visit *visit, const void *current, size_t size)
{
	const struct attribute *attribute = &attributes[visit->attribute];

	visit_ask(visit, VISIT_WRITE, attribute->id, visit->block);
	if (current)
		memcpy(visit->request.mgt_data, current, size);
	attribute->build(&visit->wanted, visit->block, visit->request.mgt_data);
}

/* @data is NULL for a block that the port does not have. */
static bool block_is_good(const struct visit *visit, const void *data)
{
	const struct attribute *attribute = &attributes[visit->attribute];

	/* qib puts a CA's setting into force only with a table, so a second try sends both. */
	if (attribute->id == IB_MAD_ATTR_CC_TBL && visit->port->failures &&
	    visit->written & attribute_bit(IB_MAD_ATTR_CA_CONG_SETTING))
		return false;
	return data ? attribute->matches(&visit->wanted, visit->block, data) :
		      visit->block >= attribute->blocks(&visit->wanted);
}

/* Returns true if it has begun to write. */
static bool compare_block(struct visit *visit, const void *data, size_t size)
{
	const struct attribute *attribute = &attributes[visit->attribute];

	if (block_is_good(visit, data))
		return false;

	visit->differing |= attribute_bit(attribute->id);
	if (visit->key_foreign)
		visit_note(visit, "it has a CC_Key that the config does not name");
	if (visit->settings.dry_run || visit->key_foreign)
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
	visit_ask(visit, stage, id, visit->block);
	return true;
}

static unsigned int blocks_to_read(const struct visit *visit, enum visit_stage stage)
{
	const struct attribute *attribute = &attributes[visit->attribute];
	unsigned int blocks = attribute->blocks(&visit->wanted);
	u32 bit = attribute_bit(attribute->id);

	if (visit->port->lacks & bit || (stage == VISIT_VERIFY && !(visit->written & bit)))
		return 0;
	if (stage == VISIT_COMPARE && attribute->whole && blocks)
		return blocks + visit->wanted.table_may_be_longer;
	return blocks;
}

/* Looks for the next block to read, from the current one on. Returns false if there is none. */
static bool seek(struct visit *visit, enum visit_stage stage)
{
	for (; visit->attribute < ATTRIBUTE_COUNT; visit->attribute++, visit->block = 0) {
		for (; visit->block < blocks_to_read(visit, stage); visit->block++) {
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

void sync_start(struct visit *visit, u64 now)
{
	visit->attribute = 0;
	visit->block = 0;
	proceed(visit, now);
}

static void skip_attribute(struct visit *visit)
{
	visit->attribute++;
	visit->block = 0;
}

static void verify_block(struct visit *visit, const void *data)
{
	const struct attribute *attribute = &attributes[visit->attribute];

	if (attribute->matches(&visit->wanted, visit->block, data))
		return;

	/* A CA need not have both kinds of port control. */
	if (attribute->id == IB_MAD_ATTR_CA_CONG_SETTING) {
		visit->wanted.any_control = true;
		visit->port->fixed_control = attribute->matches(&visit->wanted, 0, data);
		if (visit->port->fixed_control)
			return;
	}
	visit_note(visit, "%s does not read back as it was set", attribute_name(attribute->id));
}

/* Returns true if it has made a request. */
static bool on_block(struct visit *visit, const void *data)
{
	const struct attribute *attribute = &attributes[visit->attribute];

	if (visit->stage == VISIT_COMPARE && compare_block(visit, data, IB_CC_MGT_DATA_SIZE))
		return true;
	if (visit->stage == VISIT_VERIFY)
		verify_block(visit, data);

	visit->block++;
	if (visit->stage != VISIT_WRITE)
		return false;

	visit->written |= attribute_bit(attribute->id);
	if (attribute->id == IB_MAD_ATTR_CONG_KEY_INFO)
		visit->port->key = cl_ntoh64(visit->wanted.key.cc_key);
	if (!attribute->whole)
		return false;
	if (visit->block == attribute->blocks(&visit->wanted)) {
		skip_attribute(visit);
		return false;
	}
	write_block(visit, NULL, 0);
	return true;
}

void sync_take(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply, u64 now)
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
	} else if (!is_transient(outcome)) {
		visit_note_outcome(visit, outcome, reply);
		skip_attribute(visit);
	} else {
		visit_give_up(visit, outcome, reply, now);
		return;
	}
	proceed(visit, now);
}
