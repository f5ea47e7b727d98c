/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Completion events. The NIC raises one for a segment too, which the program must not get. So the
 * descriptor of the program's channel is an epoll set:
 *
 *	the program's fd --+-- an eventfd, readable while events wait in the channel's list
 *	                   '-- the provider's channel, unless that is muted
 *
 * A channel is muted while the next event of one of its CQs may not be the program's. The context's
 * thread then takes the provider's events, and lists one when a completion is the program's.
 */
#ifndef VERBS_EVENTS_H
#define VERBS_EVENTS_H

#include "../pacing/pacer.h"

enum arming {
	UNARMED,
	ARMED_FOR_SOLICITED,
	ARMED,
};

/* A CQ's part. Its pacer's lock guards it. */
struct cq_events {
	struct channel *channel; /* or NULL; constant */
	enum arming wanted; /* by the program */
	enum arming nic; /* until the event has been taken from the provider */
	bool muted; /* the event of this arming may not be the program's */
	bool earned; /* a completion of the program's has come since its arming */

	/* Under the channel's lock. */
	struct cq *next;
	u32 listed; /* events that the program has yet to take */
};

/* NULL if the library has not made it. */
struct channel *channel_of(const struct context *context, const struct ibv_comp_channel *verbs);

/* What the provider is to make a CQ with. Then events_adopt() that CQ. */
struct ibv_comp_channel *channel_for_provider(struct channel *channel);
void events_adopt(struct ibv_cq *verbs, struct channel *channel);

void channel_free(struct channel *channel);

/* Takes one event from the provider, if the channel of the program's @fd has one. Takes the locks. */
void events_take(struct context *context, int fd);

/* In place of the provider's function. */
int events_arm(struct ibv_cq *verbs, int solicited_only);

/* The caller of the rest holds the pacer's lock. */

void events_mute(struct cq *cq);

/* After the NIC has given completions of the program's. */
void events_note(struct cq *cq, bool has_error);

/* Raises the event for those now, where the NIC's own may not come or not be the last. */
void events_settle(struct cq *cq);

/* After the library has made error completions. */
void events_raise(struct cq *cq);

/* Before the CQ is destroyed. Returns the events that were listed, for events_restore() if that fails. */
u32 events_withdraw(struct cq *cq);
void events_restore(struct cq *cq, u32 count);

/* After it has been destroyed. */
void events_forget(struct cq *cq);

#endif
