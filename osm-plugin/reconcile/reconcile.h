/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Keeps a fabric as planned. It works in rounds: each goes once through the ports and visits those
 * that are due, a bounded number at a time. A pass is a round that checks every healthy port. If
 * switches had to wait for the CAs, the round ends with a second lap for them.
 */
#ifndef POWERCC_OSM_RECONCILE_H
#define POWERCC_OSM_RECONCILE_H

#include "archive.h"
#include "visit.h"

struct mad_counts {
	u64 gets;
	u64 sets;
	u64 unanswered;
	u64 malformed;
};

struct round {
	bool running;
	bool pass;
	bool everyone; /* even the ports that are backing off */
	bool poll;
	bool news; /* it did more than run the control loop */
	bool second_lap;
	size_t ports_left;
	u64 started_at;
	u64 duration_ns;
	struct mad_counts mads;
};

/* A zeroed reconciler has no fabric. Only the plugin's thread touches it. */
struct reconciler {
	struct mad_channel *channel; /* borrowed, as are the next three */
	struct archive *archive; /* with the pool that the ports use too */
	const struct keyring *keyring;
	const struct config *config;
	struct fabric *fabric; /* owned, as are the next two */
	struct port *ports; /* in the fabric's order */
	struct visit *visits; /* by MAD slot; a free one has no port */
	struct settings settings;
	bool standby; /* the fabric is a standby's, so the ports are only read */
	unsigned int visiting;
	bool may_mark; /* the CAs are ready for switches to begin marking */

	struct round round;
	size_t cursor; /* goes on across rounds, so that frequent sweeps starve no port */
	u64 pass_at;
	u64 poll_at;
	u64 watch_at;
	struct watch_turns turns;
	u64 check_at; /* the earliest of the ports' */

	u64 passes;
	struct round last_pass;
	u64 updates;
	u64 intrusions; /* notices of key violations that the plugin did not cause */
	u16 intruder_lid;
};

/*
 * Takes over @fabric, keeps what is known of the ports that stay, and starts a pass. No visit may
 * be under way. If memory is short, it fails and changes nothing.
 */
int reconcile_adopt(struct reconciler *reconciler, struct fabric *fabric,
		    const struct config *config);

/* After a takeover: the ports that differ from the config are to stay as they are. */
void reconcile_inherit(struct reconciler *reconciler);

/* Ends that for the ports that the config is for. */
void reconcile_release(struct reconciler *reconciler);

/* Ends the visits where they are, and forgets the fabric. */
void reconcile_stop(struct reconciler *reconciler);

/* Moves the visits on, and starts more if @may_start. Returns whether there is news. */
bool reconcile_run(struct reconciler *reconciler, bool may_start);

/* Counts the ports in each state. */
void reconcile_tally(const struct reconciler *reconciler, size_t tally[PORT_STATE_COUNT]);

/* Counts of ports. */
struct rollout {
	size_t managed; /* not ignored */
	size_t staged; /* outside the config that the stages began from */
	size_t dry_run;
	size_t differing; /* from the config of a standby, which may also fail to read them all */
	size_t inherited; /* these are kept, or have not been read */
	size_t kept;
	size_t overwritten;
	u64 overwrites; /* on them together */
};

struct rollout reconcile_rollout(const struct reconciler *reconciler);

#endif
