// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "visit_steps.h"
#include <ibcc/wire.h>

void probe_start(struct visit *visit)
{
	struct keyring *keyring = &visit->keyring;

	*keyring = (struct keyring){};
	keyring_add(keyring, visit->port->key);
	for (unsigned int i = 0; i < visit->known_keys->count; i++)
		keyring_add(keyring, visit->known_keys->keys[i]);
	keyring_add(keyring, visit->fabric->cc_key);

	visit->key_hidden = false;
	visit_ask(visit, VISIT_FIND_KEY, IB_MAD_ATTR_CONG_KEY_INFO, 0);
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
	visit->port->violations.count = cl_ntoh16(visit->key_info.violations);
}

/* A wrong key gets no answer or, from some ports, a protected key of 0. */
void probe_take_key(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply,
		    u64 now)
{
	if (outcome == MAD_ANSWERED) {
		visit->port->lacks &= ~attribute_bit(IB_MAD_ATTR_CONG_KEY_INFO);
		memcpy(&visit->key_info, reply->mgt_data, sizeof(visit->key_info));
		visit->key_hidden =
			!visit->key_info.cc_key && visit->key_info.protect_bit & KEY_PROTECTED;
	}
	if ((is_transient(outcome) || visit->key_hidden) && try_next_key(visit))
		return;

	if (outcome == MAD_UNSUPPORTED) {
		visit->port->lacks |= attribute_bit(IB_MAD_ATTR_CONG_KEY_INFO);
	} else if (outcome != MAD_ANSWERED && !visit->key_hidden) {
		visit_give_up(visit, outcome, reply, now);
		return;
	}
	take_key(visit);
	visit_ask(visit, VISIT_READ_CLASS, IB_MAD_ATTR_CLASS_PORT_INFO, 0);
}

static void plan_key(struct visit *visit)
{
	const struct settings *settings = &visit->settings;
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
	const struct endport *facts = visit->port->facts;
	const struct settings *settings = &visit->settings;
	bool has_port0 = visit->class_info.cap_mask & CLASS_ENHANCED_PORT0;
	unsigned int capacity = info->ctrl_table_cap * TABLE_BLOCK_ENTRIES;
	struct wanted *wanted = &visit->wanted;

	wanted->as_switch = is_switch(facts);
	wanted->as_ca = capacity && (!wanted->as_switch || has_port0);
	if (!wanted->as_switch && !wanted->as_ca) {
		visit_conclude(visit, PORT_UNSUPPORTED, "it has no room for a table", now);
		return;
	}

	plan_key(visit);
	if (wanted->as_switch)
		plan_switch(&wanted->sw, visit->config, &visit->fabric->inherited, facts,
			    has_port0);
	/* Settings that do not fit are left out whole, but do not hold up a new key. */
	if (wanted->as_ca &&
	    plan_ca(&wanted->ca, settings, facts->rate_bps, capacity, &visit->failure))
		wanted->as_ca = false;
	wanted->any_control = settings->rollback || visit->port->fixed_control;
	wanted->table_may_be_longer = wanted->ca.table.entries % TABLE_BLOCK_ENTRIES == 0 &&
				      wanted->ca.table.entries < capacity;
	visit->settings.dry_run |= wanted->sw.dry_run;

	visit->port->answers = true;
	visit->port->plan = summarize(wanted);
	sync_start(visit, now);
}

void probe_take(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply, u64 now)
{
	if (outcome == MAD_UNSUPPORTED) {
		visit_conclude(visit, PORT_UNSUPPORTED, "it has no congestion control", now);
	} else if (outcome != MAD_ANSWERED) {
		visit_give_up(visit, outcome, reply, now);
	} else if (visit->stage == VISIT_READ_CLASS) {
		memcpy(&visit->class_info, reply->mgt_data, sizeof(visit->class_info));
		visit_ask(visit, VISIT_READ_CAPACITY, IB_MAD_ATTR_CONG_INFO, 0);
	} else {
		on_capacity(visit, ib_cc_mad_get_mgt_data_ptr(reply), now);
	}
}
