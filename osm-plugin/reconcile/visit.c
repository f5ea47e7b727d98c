// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>

#include "backoff.h"
#include "visit_steps.h"

/* Redirects followed in one visit. Two agents that point at each other must not hold it for ever. */
#define POWERCC_REDIRECTS_MAX 4

/* QLogic's and Intel's CAs, whose agent is Linux's qib driver. */
#define VENDOR_QIB OSM_VENDOR_ID_PATHSCALE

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
	u64 period = plan_fabric_settings(visit->config, &visit->fabric->inherited).period;
	struct port *port = visit->port;
	/* A port that was asked and has never answered may only be slow to come up. */
	bool retry = state == PORT_FAILING || (visit->tries && !port->has_agent);

	port->checked = true;
	port->awaits_cas &= state == PORT_PENDING;
	port->state = state;
	snprintf(port->reason, sizeof(port->reason), "%.*s", (int)sizeof(port->reason) - 1, reason);
	port->failures = retry ? port->failures + 1 : 0;
	port->check_at = retry ? now + backoff_ns(port->failures, period) : 0;

	if (state == PORT_UNSUPPORTED || state == PORT_IGNORED) {
		port->check_at = port->check_at ?: now + POWERCC_BACKOFF_PERIODS * period;
		port->answers = false;
		port->plan = (struct plan_summary){};
		watch_free(port->watch);
		port->watch = NULL;
	}
	/* The port may have been replaced by the time that it answers again. */
	if (!port->answers) {
		port->lacks = 0;
		port->abilities.fixed_control = false;
	}
	poll_start(visit, now);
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
	else if (outcome == MAD_REDIRECTED)
		visit_note(visit, "%s(%s) is redirected to where OpenSM cannot send", method, name);
	else if (visit->stage == VISIT_READ_CLASS)
		visit_note(visit, "no answer: it is dead, or has another CC_Key");
	else
		visit_note(visit, "no answer to %s(%s)%s", method, name,
			   visit->key_hidden ? ": it may have another CC_Key" : "");
}

void visit_give_up(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply, u64 now)
{
	/* A port with a lost key is as silent as one without an agent, and has to raise an alert. */
	if (!visit->port->has_agent && !visit->config->key_count && !visit->fabric->cc_key) {
		visit_conclude(visit, PORT_UNSUPPORTED,
			       "it has never answered: it has no agent, or has another CC_Key",
			       now);
		return;
	}
	visit_note_outcome(visit, outcome, reply);
	visit->port->answers = false;
	visit_conclude(visit, PORT_FAILING, visit->failure.text, now);
}

void visit_start(struct visit *visit, u64 now)
{
	const struct policy policy = policy_of(visit->config, visit->fabric);
	const struct endport *facts = visit->port->facts;

	if (!visit->check) {
		poll_start(visit, now);
		return;
	}

	visit->port->awaits_cas = false;
	visit->port->has_agent |= visit->saved != NULL;
	if (goal_of(&policy, facts) == GOAL_IGNORE)
		visit_conclude(visit, PORT_IGNORED, "the config says so", now);
	else if (facts->node_type == IB_NODE_TYPE_ROUTER)
		visit_conclude(visit, PORT_UNSUPPORTED, "it is a router", now);
	else if (!is_switch(facts) && facts->vendor == VENDOR_QIB)
		visit_conclude(visit, PORT_UNSUPPORTED,
			       "it is a qib CA, which reads the settings in another layout", now);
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

/* Returns true if the same request is to go to the port's new route. */
static bool follow_redirect(struct visit *visit, const ib_class_port_info_t *info)
{
	u16 lid = cl_ntoh16(info->redir_lid);
	u32 qp = cl_ntoh32(info->redir_qp) & 0xffffff;

	if (!lid || lid > IB_LID_UCAST_END_HO || !qp ||
	    info->redir_qkey != IB_QP1_WELL_KNOWN_Q_KEY ||
	    ++visit->redirects > POWERCC_REDIRECTS_MAX)
		return false;
	visit->port->route = (struct mad_route){
		.qp = qp,
		.lid = lid,
		.sl = cl_ntoh32(info->redir_tc_sl_fl) >> 20 & 0xf,
	};
	return true;
}

struct mad_route visit_route(const struct visit *visit)
{
	if (visit->stage == VISIT_READ_COUNTERS)
		return (struct mad_route){ .lid = visit->counters_lid, .qp = 1 };
	return visit->port->route;
}

void visit_free(struct visit *visit)
{
	snapshot_free(&visit->held);
	snapshot_free(&visit->target.wanted);
}

void visit_continue(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply,
		    u64 now)
{
	if (visit->stage == VISIT_READ_COUNTERS) {
		watch_take(visit, outcome, reply, now);
		return;
	}

	visit->port->has_agent |= outcome != MAD_UNANSWERED;
	if (outcome == MAD_REDIRECTED && follow_redirect(visit, ib_cc_mad_get_mgt_data_ptr(reply)))
		return;

	/* The first two stages try each key, and not the same request again. */
	if (visit->stage > VISIT_FIND_KEY && is_transient(outcome) && try_again(visit))
		return;
	if (visit->stage <= VISIT_READ_CAPACITY)
		probe_take(visit, outcome, reply, now);
	else if (visit->stage == VISIT_READ_CLOCK || visit->stage == VISIT_READ_LOG)
		poll_take(visit, outcome, reply, now);
	else
		sync_take(visit, outcome, reply, now);
}
