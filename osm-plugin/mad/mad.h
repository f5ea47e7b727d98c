/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Congestion control MADs, through OpenSM's vendor layer. Only the plugin's thread calls these. */
#ifndef POWERCC_OSM_MAD_H
#define POWERCC_OSM_MAD_H

#include <semaphore.h>

#include <iba/ib_types.h>

#include <ibcc/settings.h>

/* Key-violation notices that wait for the plugin's thread. A port sends a dropped one again. */
#define POWERCC_NOTICE_BACKLOG 64

struct mad_channel;
struct osm_opensm;

enum mad_outcome {
	MAD_IN_FLIGHT,
	MAD_ANSWERED,
	MAD_UNSUPPORTED,
	MAD_REFUSED,
	MAD_REDIRECTED, /* the reply has a ClassPortInfo */
	/* These three may be transient. */
	MAD_UNANSWERED,
	MAD_MALFORMED,
	MAD_BUSY,
};

static inline bool is_transient(enum mad_outcome outcome)
{
	return outcome == MAD_UNANSWERED || outcome == MAD_MALFORMED || outcome == MAD_BUSY;
}

/* Where a port's agent listens. OpenSM sends only with the well-known Q_Key. */
struct mad_route {
	u32 qp;
	u16 lid;
	u8 sl;
};

struct mad_notice {
	u16 lid; /* of its sender */
	ib_cc_mad_t mad;
};

/* Returns NULL if the bind fails. @doorbell is posted for each reply and notice. */
struct mad_channel *mad_open(struct osm_opensm *osm, sem_t *doorbell);

/* Drains the channel first. */
void mad_close(struct mad_channel *channel);

/*
 * Sends on a free @slot, below POWERCC_MADS_MAX. The caller fills in the method, the attribute,
 * its modifier and data, and the key. The class is congestion control, unless the caller names
 * performance management.
 */
void mad_send(struct mad_channel *channel, unsigned int slot, struct mad_route route,
	      const ib_cc_mad_t *request);

/* Unless the request is still in flight, frees @slot and copies any reply. */
enum mad_outcome mad_collect(struct mad_channel *channel, unsigned int slot, ib_cc_mad_t *reply);

/* Waits until every slot is free, and drops the replies. */
void mad_drain(struct mad_channel *channel);

/* Takes a key-violation notice, if one has come. */
bool mad_next_notice(struct mad_channel *channel, struct mad_notice *notice);

/* Tells the port to stop repeating @notice. */
void mad_repress(struct mad_channel *channel, const struct mad_notice *notice, u64 key);

#endif
