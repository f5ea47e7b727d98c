// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "visit_steps.h"
#include <ibcc/wire.h>

static void use_key(struct visit *visit)
{
	const struct keyring *keyring = &visit->keyring;

	visit->request.cc_key = cl_hton64(keyring->keys[visit->key_index % (keyring->count ?: 1)]);
}

/*
 * ClassPortInfo comes first. A redirect is a reply with that attribute, and OpenSM drops a reply
 * whose attribute is not the request's.
 */
void probe_start(struct visit *visit)
{
	struct keyring *keyring = &visit->keyring;

	*keyring = (struct keyring){};
	keyring_add(keyring, visit->port->key);
	for (unsigned int i = 0; i < visit->known_keys->count; i++)
		keyring_add(keyring, visit->known_keys->keys[i]);
	keyring_add(keyring, visit->fabric->cc_key);
	if (visit->saved)
		keyring_add(keyring, snapshot_key(visit->saved));

	visit_free(visit);
	visit->port->route = (struct mad_route){ .lid = visit->port->facts->lid, .qp = 1 };
	visit->key_hidden = false;
	visit->key_index = 0;
	visit_ask(visit, VISIT_READ_CLASS, IB_MAD_ATTR_CLASS_PORT_INFO, 0);
	use_key(visit);
}

/* Returns false when every key has had its tries. A port that is known to be silent gets one. */
static bool try_next_key(struct visit *visit)
{
	unsigned int keys = visit->keyring.count ?: 1;
	bool silent = visit->port->failures && !visit->port->answers;

	if (++visit->tries >= keys * (silent ? 1 : POWERCC_MAD_TRIES))
		return false;
	visit->key_index++;
	use_key(visit);
	return true;
}

/* Returns false, having ended the check, if memory is short. */
static bool keep(struct visit *visit, enum part part, const ib_cc_mad_t *reply, u64 now)
{
	if (!snapshot_put(&visit->held, part, 0, reply->mgt_data))
		return true;
	visit_conclude(visit, PORT_FAILING, "out of memory", now);
	return false;
}

static void take_class(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply,
		       u64 now)
{
	const ib_class_port_info_t *info = ib_cc_mad_get_mgt_data_ptr(reply);
	struct abilities *abilities = &visit->port->abilities;

	if (is_transient(outcome) && try_next_key(visit))
		return;
	if (outcome != MAD_ANSWERED) {
		visit_give_up(visit, outcome, reply, now);
		return;
	}
	if (!keep(visit, PART_TRAP, reply, now))
		return;

	abilities->traps = info->cap_mask & CLASS_SENDS_TRAPS;
	abilities->port0 = info->cap_mask & CLASS_ENHANCED_PORT0;
	if (visit->port->lacks & attribute_bit(IB_MAD_ATTR_CLASS_PORT_INFO))
		visit->held.counts[PART_TRAP] = 0;
	visit_ask(visit, VISIT_FIND_KEY, IB_MAD_ATTR_CONG_KEY_INFO, 0);
	use_key(visit);
}

/*
 * A wrong key gets no answer or, from some ports, a protected key of 0.
 *
 * A port whose key is not protected, or whose lease has run out, shows it to anyone. That is how a
 * manager takes over from a dead one, so the key is used if the config has one to put in its place.
 */
static void take_key(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply,
		     u64 now)
{
	const ib_cong_key_info_t *info = ib_cc_mad_get_mgt_data_ptr(reply);
	struct port *port = visit->port;
	u64 key;

	if (outcome == MAD_ANSWERED) {
		if (!keep(visit, PART_KEY, reply, now))
			return;
		port->lacks &= ~attribute_bit(IB_MAD_ATTR_CONG_KEY_INFO);
		port->violations.count = cl_ntoh16(info->violations);
		visit->key_hidden = !info->cc_key && info->protect_bit & KEY_PROTECTED;
	}
	if ((is_transient(outcome) || visit->key_hidden) && try_next_key(visit))
		return;

	if (outcome == MAD_UNSUPPORTED) {
		port->lacks |= attribute_bit(IB_MAD_ATTR_CONG_KEY_INFO);
	} else if (outcome != MAD_ANSWERED && !visit->key_hidden) {
		visit_give_up(visit, outcome, reply, now);
		return;
	}
	key = snapshot_key(&visit->held);
	visit->key_foreign =
		key && !keyring_has(&visit->keyring, key) && !GIVEN(&visit->config->top, key);
	port->key = visit->key_foreign ? 0 : key;
	visit_ask(visit, VISIT_READ_CAPACITY, IB_MAD_ATTR_CONG_INFO, 0);
}

static struct plan_summary summarize(const struct snapshot *wanted)
{
	const union cc_block *ca = snapshot_block(wanted, PART_CA, 0);
	u16 sls = ca ? cl_ntoh16(ca->ca.control_map) : 0;

	return (struct plan_summary){
		.as_switch = wanted->counts[PART_SWITCH],
		.as_ca = ca,
		.marking = snapshot_switch_marking(wanted),
		.entry = sls ? ca->ca.entry_list[ffs(sls) - 1] : (ib_ca_cong_entry_t){},
		.service_levels = sls,
		.table_entries = snapshot_table_length(wanted),
	};
}

static void take_capacity(struct visit *visit, const ib_cong_info_t *info, u64 now)
{
	const struct policy policy = policy_of(visit->config, visit->fabric);
	struct port *port = visit->port;

	port->abilities.table_capacity = info->ctrl_table_cap * TABLE_BLOCK_ENTRIES;
	/* The field is the first byte in ib_types.h, and the first two in libibmad. */
	port->abilities.credit_starvation = (info->cong_info | info->resv) & INFO_CREDIT_STARVATION;
	if (!is_switch(port->facts) && !port->abilities.table_capacity) {
		visit_conclude(visit, PORT_UNSUPPORTED, "it has no room for a table", now);
		return;
	}

	target_make(&visit->target, &policy, port->facts, &port->abilities, visit->saved,
		    &visit->failure);
	if (visit->target.goal == GOAL_RESTORE && visit->saved_error[0]) {
		visit_note(visit, "it cannot be restored: %s", visit->saved_error);
		snapshot_free(&visit->target.wanted);
	}
	port->answers = true;
	port->plan = summarize(&visit->target.wanted);
	sync_start(visit, now);
}

void probe_take(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply, u64 now)
{
	if (visit->stage == VISIT_FIND_KEY)
		take_key(visit, outcome, reply, now);
	else if (outcome == MAD_UNSUPPORTED)
		visit_conclude(visit, PORT_UNSUPPORTED, "it has no congestion control", now);
	else if (visit->stage == VISIT_READ_CLASS)
		take_class(visit, outcome, reply, now);
	else if (outcome != MAD_ANSWERED)
		visit_give_up(visit, outcome, reply, now);
	else
		take_capacity(visit, ib_cc_mad_get_mgt_data_ptr(reply), now);
}
