/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One end of a run: its connections, and the loop that serves them. A function that fails returns
 * -1 and leaves the reason in the session's problem.
 */
#ifndef POWERCC_PERF_SESSION_H
#define POWERCC_PERF_SESSION_H

#include "bulk.h"
#include "control.h"
#include "latency.h"

/* Owns all that it points to, but for the two channels of events. */
struct session {
	struct rdma_event_channel *cm;
	int signal_fd;
	int stop_fd; /* borrowed; its end interrupts the run, as a signal does; or -1 */
	struct run_plan plan;
	bool is_client;

	/* On the control connection's device. */
	struct ibv_pd *pd;
	struct ibv_comp_channel *wakeups;
	struct ibv_cq *cq; /* for all but the ring */
	bool cq_backlog;

	bool watching; /* pings go out, and the peer's are expected */
	u64 last_received_ns;
	u64 pinged_ns;

	bool interrupted;
	struct message problem;

	struct control control;
	struct latency latency;
	struct bulk bulk[];
};

/* Returns NULL if memory is short. */
struct session *session_new(struct rdma_event_channel *cm, int signal_fd,
			    const struct run_plan *plan, bool is_client);
void session_free(struct session *session);

/* @number is one that the plan has. */
struct connection *session_connection(struct session *session, u32 number);

/* Makes @id the connection @number. The session owns it from here on, even after a failure. */
int session_adopt(struct session *session, u32 number, struct rdma_cm_id *id);

/* Readies a connection whose device is known, the control connection first. */
int session_equip(struct session *session, u32 number);

struct wire_hello session_hello(const struct session *session, u32 number);

/* Starts the pings, once the control connection can send. */
void session_watch_peer(struct session *session);

/*
 * Serves the connections until something has happened, or until @until_ns by clock_ns(). Returns 1
 * with an @event for the caller, or 0. Fails on a signal too, and if the peer has failed or died.
 */
int session_wait(struct session *session, u64 until_ns, struct cm_event *event);

/* Fails if @event, of one of the session's connections, ends the run. */
int session_check_event(struct session *session, const struct cm_event *event);

/* Bulk messages, on all QPs. */
u64 session_verified(const struct session *session);

/* Stops the ring's thread, and tells a peer that still listens how the run has ended. */
void session_end(struct session *session, enum note_type type);

#endif
