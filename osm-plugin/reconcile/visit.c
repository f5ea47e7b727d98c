// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>

#include "backoff.h"
#include "visit_steps.h"

void visit_ask(struct visit *visit, enum visit_stage stage, ib_net16_t id, unsigned int block)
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

void visit_conclude(struct visit *visit, enum port_state state, const char *reason, u64 now)
{
	struct port *port = visit->port;

	port->state = state;
	snprintf(port->reason, sizeof(port->reason), "%.*s", (int)sizeof(port->reason) - 1, reason);
	port->failures = state == PORT_FAILING ? port->failures + 1 : 0;
	port->check_at = 0;

	if (state == PORT_FAILING) {
		port->check_at = now + backoff_ns(port->failures, visit->settings.period);
	} else if (state == PORT_UNSUPPORTED || state == PORT_IGNORED) {
		port->check_at = now + POWERCC_BACKOFF_PERIODS * visit->settings.period;
		port->answers = false;
		port->plan = (struct plan_summary){};
	}
	/* The port may have been replaced by the time that it answers again. */
	if (!port->answers) {
		port->lacks = 0;
		port->fixed_control = false;
	}
	poll_start(visit);
}

void visit_note_outcome(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply)
{
	const char *method = visit->stage == VISIT_WRITE ? "Set" : "Get";
	const char *name = attribute_name(visit->request.header.attr_id);

	if (outcome == MAD_REFUSED)
		visit_note(visit, "%s(%s) is refused with status 0x%04x", method, name,
			   cl_ntoh16(reply->header.status));
	else if (outcome == MAD_UNSUPPORTED)
		visit_note(visit, "%s(%s) is not supported", method, name);
	else if (outcome == MAD_MALFORMED)
		visit_note(visit, "malformed replies to %s(%s)", method, name);
	else if (outcome == MAD_BUSY)
		visit_note(visit, "busy at each %s(%s)", method, name);
	else if (visit->stage == VISIT_FIND_KEY)
		visit_note(visit, "no answer: it is dead, has no agent, or has another CC_Key");
	else
		visit_note(visit, "no answer to %s(%s)%s", method, name,
			   visit->key_hidden ? ": it may have another CC_Key" : "");
}

void visit_give_up(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply, u64 now)
{
	visit_note_outcome(visit, outcome, reply);
	visit->port->answers = false;
	visit_conclude(visit, PORT_FAILING, visit->failure.text, now);
}

void visit_start(struct visit *visit, u64 now)
{
	const struct endport *facts = visit->port->facts;

	if (!visit->check) {
		poll_start(visit);
		return;
	}

	visit->settings = plan_port_settings(visit->config, &visit->fabric->inherited, facts);
	if (visit->settings.ignore)
		visit_conclude(visit, PORT_IGNORED, "the config says so", now);
	else if (facts->node_type == IB_NODE_TYPE_ROUTER)
		visit_conclude(visit, PORT_UNSUPPORTED, "it is a router", now);
	else
		probe_start(visit);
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
	probe_start(visit);
	return true;
}

void visit_continue(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply,
		    u64 now)
{
	if (visit->stage == VISIT_FIND_KEY)
		probe_take_key(visit, outcome, reply, now);
	else if (is_transient(outcome) && try_again(visit))
		return;
	else if (visit->stage == VISIT_READ_CLASS || visit->stage == VISIT_READ_CAPACITY)
		probe_take(visit, outcome, reply, now);
	else if (visit->stage == VISIT_READ_CLOCK || visit->stage == VISIT_READ_LOG)
		poll_take(visit, outcome, reply, now);
	else
		sync_take(visit, outcome, reply, now);
}
