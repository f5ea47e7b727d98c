/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A visit is one exchange of MADs with one port, one request at a time. It does no I/O: its caller
 * sends each request and passes in the outcome.
 */
#ifndef POWERCC_OSM_VISIT_H
#define POWERCC_OSM_VISIT_H

#include "../mad/attributes.h"
#include "../mad/counters.h"
#include "../mad/keyring.h"
#include "../mad/mad.h"
#include "../sm/fabric.h"
#include "port.h"

/* How often a request is sent before its port counts as failing. The kernel resends each too. */
#define POWERCC_MAD_TRIES 3

enum visit_stage {
	VISIT_READ_CLASS,
	VISIT_FIND_KEY,
	VISIT_READ_CAPACITY,
	VISIT_SURVEY,
	VISIT_SAVE, /* it has no request, and waits for visit_saved() */
	VISIT_WRITE,
	VISIT_VERIFY,
	VISIT_READ_CLOCK,
	VISIT_READ_LOG,
	VISIT_READ_COUNTERS,
	VISIT_OVER,
};

/* It owns its two snapshots. What it points to is borrowed, and stays until the visit is over. */
struct visit {
	struct port *port;
	const struct fabric *fabric;
	const struct config *config;
	const struct keyring *known_keys;
	const struct snapshot *saved; /* or NULL */
	const char *saved_error; /* why nothing can be restored; empty if it can */
	bool may_mark; /* a switch may begin to */
	bool check; /* compare the port with its plan, and correct it */
	bool poll; /* read its clock and its log */
	bool watch; /* read its log, and run a period of its control loop */

	enum visit_stage stage;
	ib_cc_mad_t request; /* the next to send */
	unsigned int tries; /* of this request */
	unsigned int redirects;
	enum part part;
	unsigned int block;
	bool verbatim; /* the request is the second Set of a restored block */

	struct keyring keyring;
	unsigned int key_index;
	unsigned int key_losses; /* Sets of the key that may or may not have taken effect */
	bool key_hidden;
	bool key_foreign;

	struct target target;
	struct snapshot held;
	bool held_is_whole; /* the check has ended, and it is what the port holds now */
	unsigned int differing; /* a bit for each part, as are the next three */
	unsigned int to_save;
	unsigned int to_write;
	unsigned int written;
	struct message failure; /* the first */
	bool retuned; /* all that differed were the loop's new rates */

	struct loop_read read;
	struct counter_query counters;
	u16 counters_lid;
	bool silent[2]; /* by read.feeder: a Get has timed out, so no more of that kind are sent */
};

/* The caller has zeroed @visit and set the members before its stage. */
void visit_start(struct visit *visit, u64 now);
void visit_continue(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply,
		    u64 now);

/* The caller has saved the parts to_save of what the port holds, or has failed with @error. */
void visit_saved(struct visit *visit, const char *error, u64 now);

/* Where the request is to go. */
struct mad_route visit_route(const struct visit *visit);

/* Frees its snapshots. */
void visit_free(struct visit *visit);

#endif
