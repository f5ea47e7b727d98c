// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "visit_steps.h"

static void poll_log(struct visit *visit)
{
	if (visit->port->lacks & attribute_bit(IB_MAD_ATTR_CONG_LOG))
		visit->stage = VISIT_OVER;
	else
		visit_ask(visit, VISIT_READ_LOG, IB_MAD_ATTR_CONG_LOG, 0);
}

void poll_start(struct visit *visit)
{
	if (!visit->poll || !visit->port->answers)
		visit->stage = VISIT_OVER;
	else if (visit->port->lacks & attribute_bit(IB_MAD_ATTR_TIME_STAMP))
		poll_log(visit);
	else
		visit_ask(visit, VISIT_READ_CLOCK, IB_MAD_ATTR_TIME_STAMP, 0);
}

/*
 * A poll judges no port, but has one checked at once that has restarted or fallen silent. If that
 * goes on although the checks find nothing, the attribute is of no use until the next sweep.
 */
void poll_take(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply, u64 now)
{
	bool of_clock = visit->stage == VISIT_READ_CLOCK;
	bool suspect = outcome == MAD_UNANSWERED;
	struct port *port = visit->port;
	u8 *alarms = of_clock ? &port->clock_alarms : &port->log_alarms;
	bool in_vain;

	if (outcome == MAD_ANSWERED && of_clock)
		suspect = log_take_clock(&port->log, ib_cc_mad_get_mgt_data_ptr(reply), now);
	else if (outcome == MAD_ANSWERED)
		log_take_events(&port->log, port->facts, ib_cc_mad_get_log_data_ptr(reply), now);

	*alarms = suspect ? *alarms + 1 : 0;
	in_vain = *alarms >= POWERCC_FALSE_ALARMS_MAX;
	if (outcome == MAD_UNSUPPORTED || in_vain) {
		port->lacks |= attribute_bit(visit->request.header.attr_id);
		*alarms = 0;
	}
	/* The last check puts that into the port's status. */
	if (suspect && (!visit->check || in_vain) && !port->failures)
		port->check_at = now;

	if (of_clock && outcome != MAD_UNANSWERED)
		poll_log(visit);
	else
		visit->stage = VISIT_OVER;
}
