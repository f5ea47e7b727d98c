/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One end of the control connection: pings, and each side's last word. */
#ifndef POWERCC_PERF_CONTROL_H
#define POWERCC_PERF_CONTROL_H

#include "connection.h"

/* Twice the pings that a peer sends before it gives up, so each finds a buffer. */
#define CONTROL_DEPTH (2 * POWERCC_PERF_PINGS_A_TIMEOUT)

struct last_word {
	enum note_type type; /* 0 until it is said */
	u64 messages;
	struct message reason;
};

struct control {
	struct connection connection;
	u64 received;
	bool said_last_word;
	struct last_word peers_word;
};

/* These fail with -1 and the @problem. */
int control_equip(struct control *control, struct ibv_pd *pd, struct ibv_cq *cq,
		  struct message *problem);
int control_ping(struct control *control, struct message *problem);
int control_say(struct control *control, const struct last_word *word, struct message *problem);
int control_completed(struct control *control, const struct ibv_wc *wc, struct message *problem);

#endif
