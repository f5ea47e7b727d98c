/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One end of the control connection: pings, and each side's final note, which ends the run. */
#ifndef POWERCC_PERF_CONTROL_H
#define POWERCC_PERF_CONTROL_H

#include "connection.h"

/* Pings per peer timeout, so that a few late ones do not make the peer count as dead. */
#define POWERCC_PERF_PINGS_PER_TIMEOUT 8

/* Twice the pings that a peer sends before it gives up, so each finds a buffer. */
#define CONTROL_DEPTH (2 * POWERCC_PERF_PINGS_PER_TIMEOUT)

struct final_note {
	enum note_type type; /* 0 until it has arrived */
	u64 messages;
	struct message reason;
};

struct control {
	struct connection connection;
	u64 received;
	bool sent_final_note;
	struct final_note peers_final_note;
};

/* These fail with -1 and the @problem. */
int control_equip(struct control *control, struct ibv_pd *pd, struct ibv_cq *cq,
		  struct message *problem);
int control_ping(struct control *control, struct message *problem);
int control_send_final(struct control *control, const struct final_note *final,
		       struct message *problem);
int control_completed(struct control *control, const struct ibv_wc *wc, struct message *problem);

#endif
