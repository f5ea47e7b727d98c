/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A visit is one exchange of MADs with one port, one request at a time. It does no I/O: its caller
 * sends each request and passes in the outcome.
 */
#ifndef POWERCC_OSM_VISIT_H
#define POWERCC_OSM_VISIT_H

#include "../mad/attributes.h"
#include "../mad/keyring.h"
#include "../mad/mad.h"
#include "../sm/fabric.h"
#include "port.h"

/* How often a request is sent before its port counts as failing. The kernel resends each too. */
#define POWERCC_MAD_TRIES 3

enum visit_stage {
	VISIT_FIND_KEY,
	VISIT_READ_CLASS,
	VISIT_READ_CAPACITY,
	VISIT_COMPARE,
	VISIT_WRITE,
	VISIT_VERIFY,
	VISIT_READ_CLOCK,
	VISIT_READ_LOG,
	VISIT_OVER,
};

/* What it points to is borrowed, and stays until the visit is over. */
struct visit {
	struct port *port;
	const struct fabric *fabric;
	const struct config *config;
	const struct keyring *known_keys;
	bool check; /* compare the port with its plan, and correct it */
	bool poll; /* read its clock and its log */

	enum visit_stage stage;
	ib_cc_mad_t request; /* the next to send */
	unsigned int tries; /* of this request */
	unsigned int attribute; /* an index into attributes[] */
	unsigned int block;

	struct keyring keyring;
	unsigned int key_losses; /* Sets of the key that may or may not have taken effect */
	bool key_hidden;
	bool key_foreign;
	ib_cong_key_info_t key_info;
	ib_class_port_info_t class_info;

	struct settings settings; /* the port's, if it is checked */
	struct wanted wanted;
	u32 differing; /* a bit for each attribute ID, as is the next */
	u32 written;
	struct message failure; /* the first */
};

/* The caller has zeroed @visit and set its first six members. */
void visit_start(struct visit *visit, u64 now);
void visit_continue(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply,
		    u64 now);

#endif
