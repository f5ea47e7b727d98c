/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The parts of a visit. Each makes the next request, or hands on to the next part:
 *
 *	probe: find the agent and the key, read what the port can do, and plan
 *	sync:  read all attributes, have those that differ saved, write them, and verify them
 *	poll:  read the clock and the log
 *	watch: read the counters that a switch's control loop asks for
 */
#ifndef POWERCC_OSM_VISIT_STEPS_H
#define POWERCC_OSM_VISIT_STEPS_H

#include "visit.h"

void visit_ask(struct visit *visit, enum visit_stage stage, ib_net16_t id, unsigned int block);

/* Keeps the visit's first failure, and lets the other attributes have their turn. */
#define visit_note(visit, ...) \
	((visit)->failure.text[0] ? -1 : complain(&(visit)->failure, __VA_ARGS__))
void visit_note_outcome(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply);

/* These two end the check, and go on to the poll. */
void visit_conclude(struct visit *visit, enum port_state state, const char *reason, u64 now);
void visit_give_up(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply,
		   u64 now);

void probe_start(struct visit *visit);
void probe_take(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply, u64 now);

void sync_start(struct visit *visit, u64 now);
void sync_take(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply, u64 now);

void poll_start(struct visit *visit, u64 now);
void poll_take(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply, u64 now);

/* Once the port has been read: makes the visit a dry run if the port is another master's. */
void hold_decide(struct visit *visit);

/* How the reason of such a port begins, or NULL for any other. */
const char *hold_reason(const struct visit *visit);

/* Before a switch is written: adds the loop's new rates to its target. */
void watch_retune(struct visit *visit);

/* After a check: tells the loop what the switch holds, or ends the loop. */
void watch_learn(struct visit *visit);

/* @log is NULL if the switch has none. */
void watch_take_log(struct visit *visit, const ib_cong_log_t *log);

/* Makes the loop's next request, or ends the visit. */
void watch_continue(struct visit *visit, u64 now);
void watch_take(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply, u64 now);

#endif
