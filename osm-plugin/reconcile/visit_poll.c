// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "visit_steps.h"

/* After this many false alarms in a row, a port's clock or log is no longer polled. */
#define POWERCC_FALSE_ALARMS_MAX 3

static void poll_log(struct visit *visit, u64 now)
{
	if (visit->port->lacks & attribute_bit(IB_MAD_ATTR_CONG_LOG)) {
		watch_take_log(visit, NULL);
		watch_continue(visit, now);
	} else {
		visit_ask(visit, VISIT_READ_LOG, IB_MAD_ATTR_CONG_LOG, 0);
	}
}

void poll_start(struct visit *visit, u64 now)
{
	if ((!visit->poll && !visit->watch) || !visit->port->answers)
		visit->stage = VISIT_OVER;
	else if (!visit->poll || visit->port->lacks & attribute_bit(IB_MAD_ATTR_TIME_STAMP))
		poll_log(visit, now);
	else
		visit_ask(visit, VISIT_READ_CLOCK, IB_MAD_ATTR_TIME_STAMP, 0);
}

static void take_log(struct visit *visit, const ib_cong_log_t *log, u64 now)
{
	log_take_events(&visit->port->log, visit->port->facts, log, now);
	watch_take_log(visit, log);
}

/*
 * A poll never changes a port's state, but schedules an immediate check if the port has restarted
 * or does not answer. If that repeats although the checks find nothing, the attribute is not polled
 * again until the next sweep.
 */
void poll_take(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply, u64 now)
{
	bool of_clock = visit->stage == VISIT_READ_CLOCK;
	bool suspect = outcome == MAD_UNANSWERED;
	struct port *port = visit->port;
	u8 *alarms = of_clock ? &port->clock_alarms : &port->log_alarms;
	bool unreliable;

	if (outcome == MAD_ANSWERED && of_clock)
		suspect = log_take_clock(&port->log, ib_cc_mad_get_mgt_data_ptr(reply), now);
	else if (outcome == MAD_ANSWERED)
		take_log(visit, ib_cc_mad_get_log_data_ptr(reply), now);

	*alarms = suspect ? *alarms + 1 : 0;
	unreliable = *alarms >= POWERCC_FALSE_ALARMS_MAX;
	if (outcome == MAD_UNSUPPORTED || unreliable) {
		port->lacks |= attribute_bit(visit->request.header.attr_id);
		*alarms = 0;
	}
	/* The check after the last alarm reports the lost attribute in the port's status. */
	if (suspect && (!visit->check || unreliable) && !port->failures)
		port->check_at = now;

	if (of_clock && outcome != MAD_UNANSWERED)
		poll_log(visit, now);
	else if (outcome == MAD_ANSWERED)
		watch_continue(visit, now);
	else
		visit->stage = VISIT_OVER;
}
