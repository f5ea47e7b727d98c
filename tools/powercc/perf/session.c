// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <settings/quantity.h>
#include <util/clock.h>

#include "session.h"

/* The longest that the CQ is drained before pings, signals and the schedule get their turn. */
#define POWERCC_PERF_BATCH_NS (1ULL * NSEC_PER_MSEC)

/* The wait for the final note's delivery: enough for a full queue on the path, but bounded. */
#define POWERCC_PERF_LINGER_NS (1ULL * NSEC_PER_SEC)

enum {
	WAIT_SIGNAL,
	WAIT_STOP,
	WAIT_CM,
	WAIT_CQ,
	WAIT_RING,
	WAIT_COUNT
};

struct session *session_new(struct rdma_event_channel *cm, int signal_fd,
			    const struct run_plan *plan, bool is_client)
{
	struct session *session = calloc(1, sizeof(*session) + plan->qps * sizeof(struct bulk));

	if (!session)
		return NULL;
	session->cm = cm;
	session->signal_fd = signal_fd;
	session->stop_fd = -1;
	session->plan = *plan;
	session->is_client = is_client;
	session->latency.plan = &session->plan;
	session->latency.is_client = is_client;
	for (u32 qp = 0; qp < plan->qps; qp++)
		session->bulk[qp] = (struct bulk){ .plan = &session->plan, .is_client = is_client };
	return session;
}

void session_free(struct session *session)
{
	struct message ignored;

	latency_stop(&session->latency, &ignored);
	latency_close(&session->latency);
	for (u32 qp = 0; qp < session->plan.qps; qp++)
		connection_close(&session->bulk[qp].connection);
	connection_close(&session->control.connection);
	if (session->cq)
		ibv_destroy_cq(session->cq);
	if (session->wakeups)
		ibv_destroy_comp_channel(session->wakeups);
	if (session->pd)
		ibv_dealloc_pd(session->pd);
	free(session);
}

static const char *peer_name(const struct session *session)
{
	return session->is_client ? "server" : "client";
}

struct connection *session_connection(struct session *session, u32 number)
{
	if (number == CONNECTION_CONTROL)
		return &session->control.connection;
	if (number == CONNECTION_RING)
		return &session->latency.connection;
	return &session->bulk[number].connection;
}

int session_adopt(struct session *session, u32 number, struct rdma_cm_id *id)
{
	struct connection *connection = session_connection(session, number);
	u8 ack_timeout = plan_ack_timeout(&session->plan, number);

	connection->id = id;
	connection->number = number;
	if (rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &ack_timeout,
			    sizeof(ack_timeout)))
		return connection_complain(connection, &session->problem,
					   "cannot set its timeout: %m");
	return 0;
}

static int open_device(struct session *session, struct ibv_context *device)
{
	/* A receive and, when a QP fails, both requests of a message. */
	int entries = 3 * (int)(session->plan.qps * session->plan.depth + CONTROL_DEPTH);

	session->pd = ibv_alloc_pd(device);
	if (session->pd)
		session->wakeups = ibv_create_comp_channel(device);
	if (session->wakeups)
		session->cq = ibv_create_cq(device, entries, NULL, session->wakeups, 0);
	if (!session->cq || ibv_req_notify_cq(session->cq, 0))
		return complain(&session->problem,
				"%s: cannot create a CQ of %d entries: %m; lower --qps or --depth",
				ibv_get_device_name(device->device), entries);
	return 0;
}

int session_equip(struct session *session, u32 number)
{
	struct connection *connection = session_connection(session, number);
	struct message *problem = &session->problem;

	if (number == CONNECTION_CONTROL) {
		if (open_device(session, connection->id->verbs))
			return -1;
		return control_equip(&session->control, session->pd, session->cq, problem);
	}
	if (connection->id->verbs != session->pd->context)
		return connection_complain(connection, problem, "it is on another device");
	if (number == CONNECTION_RING)
		return latency_equip(&session->latency, session->pd, problem);
	return bulk_equip(&session->bulk[number], session->pd, session->cq, problem);
}

struct wire_hello session_hello(const struct session *session, u32 number)
{
	struct hello hello = { .plan = session->plan, .connection = number };

	if (number == CONNECTION_RING)
		hello.inbox = latency_inbox(&session->latency);
	else if (number != CONNECTION_CONTROL)
		hello.inbox = bulk_inbox(&session->bulk[number]);
	return hello_encode(&hello);
}

void session_watch_peer(struct session *session)
{
	session->watching = true;
	session->last_received_ns = clock_ns();
	session->pinged_ns = session->last_received_ns;
}

static u64 next_ping_ns(const struct session *session)
{
	return session->pinged_ns + session->plan.peer_timeout_ns / POWERCC_PERF_PINGS_PER_TIMEOUT;
}

static int watch_peer(struct session *session)
{
	u64 timeout_ns = session->plan.peer_timeout_ns, now_ns = clock_ns();

	if (!session->watching)
		return 0;
	if (now_ns - session->last_received_ns >= timeout_ns) {
		session->watching = false;
		return complain(&session->problem, "the %s is dead: nothing from it for %s",
				peer_name(session),
				format_quantity(timeout_ns, POWERCC_UNIT_TIME).text);
	}
	if (now_ns < next_ping_ns(session))
		return 0;
	session->pinged_ns = now_ns;
	return control_ping(&session->control, &session->problem);
}

static int complete(struct session *session, const struct ibv_wc *wc)
{
	/* Only a message shows that the peer is alive: its device sends ACKs even if it hangs. */
	if (!wc->status && wc->opcode & IBV_WC_RECV)
		session->last_received_ns = clock_ns();
	if (wc->wr_id == CONNECTION_CONTROL)
		return control_completed(&session->control, wc, &session->problem);
	return bulk_completed(&session->bulk[wc->wr_id], wc, &session->problem);
}

static int rearm_cq(struct session *session)
{
	struct ibv_cq *cq;
	void *context;

	if (ibv_get_cq_event(session->wakeups, &cq, &context))
		return complain(&session->problem, "cannot wait for the CQ: %m");
	ibv_ack_cq_events(cq, 1);
	return ibv_req_notify_cq(cq, 0) ? complain(&session->problem, "cannot arm the CQ") : 0;
}

/* Stops at the peer's final note: any later error only comes from its disconnecting. */
static int drain_cq(struct session *session)
{
	u64 until_ns = clock_ns() + POWERCC_PERF_BATCH_NS;
	struct ibv_wc wc;

	do {
		int count = ibv_poll_cq(session->cq, 1, &wc);

		if (count < 0)
			return complain(&session->problem, "cannot poll the CQ");
		session->cq_backlog = count;
		if (count && complete(session, &wc))
			return -1;
	} while (session->cq_backlog && !session->control.peers_final_note.type &&
		 clock_ns() < until_ns);
	return 0;
}

static int sleep_until(const struct session *session, struct pollfd *fds, u64 until_ns)
{
	u64 now_ns = clock_ns(), wait_ns;
	struct timespec wait;

	if (session->watching)
		until_ns = MIN(until_ns, next_ping_ns(session));
	wait_ns = session->cq_backlog || until_ns < now_ns ? 0 : until_ns - now_ns;
	wait = (struct timespec){ (time_t)(wait_ns / NSEC_PER_SEC),
				  (long)(wait_ns % NSEC_PER_SEC) };
	return ppoll(fds, WAIT_COUNT, &wait, NULL) < 0 && errno != EINTR ? -1 : 0;
}

static int take_final_note(struct session *session)
{
	const struct control *control = &session->control;
	const struct final_note *final = &control->peers_final_note;

	/* Only a client that is done waits for an answer. */
	session->watching = !session->is_client && final->type == NOTE_DONE;
	if (final->type == NOTE_FAILED)
		return complain(&session->problem, "the %s reports: %s", peer_name(session),
				final->reason.text);
	if (session->is_client && (final->type != NOTE_DONE || !control->sent_final_note))
		return complain(&session->problem, "the server has stopped");
	return 0;
}

int session_wait(struct session *session, u64 until_ns, struct cm_event *event)
{
	struct latency *latency = &session->latency;
	struct pollfd fds[WAIT_COUNT] = {
		[WAIT_SIGNAL] = { session->signal_fd, POLLIN, 0 },
		[WAIT_STOP] = { session->stop_fd, POLLIN, 0 },
		[WAIT_CM] = { session->cm->fd, POLLIN, 0 },
		[WAIT_CQ] = { session->cq ? session->wakeups->fd : -1, POLLIN, 0 },
		[WAIT_RING] = { latency->running ? latency->ended_fd : -1, POLLIN, 0 },
	};

	if (sleep_until(session, fds, until_ns))
		return complain(&session->problem, "poll: %m");
	if (fds[WAIT_SIGNAL].revents || fds[WAIT_STOP].revents) {
		session->interrupted = true;
		return complain(&session->problem, "interrupted");
	}
	if ((fds[WAIT_CQ].revents && rearm_cq(session)) || (session->cq && drain_cq(session)))
		return -1;

	if (session->control.peers_final_note.type)
		return take_final_note(session);
	if (fds[WAIT_RING].revents && latency_stop(latency, &session->problem))
		return -1;
	if (watch_peer(session))
		return -1;
	return fds[WAIT_CM].revents ? cm_next_event(session->cm, event, &session->problem) : 0;
}

int session_check_event(struct session *session, const struct cm_event *event)
{
	switch (event->type) {
	case RDMA_CM_EVENT_ESTABLISHED:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
	case RDMA_CM_EVENT_ADDR_CHANGE:
		return 0;
	case RDMA_CM_EVENT_DISCONNECTED:
	case RDMA_CM_EVENT_REJECTED:
		session->watching = false;
		return complain(&session->problem, "the %s has closed the connection",
				peer_name(session));
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		session->watching = false;
		return complain(&session->problem, "the RDMA device was removed");
	default:
		return complain(&session->problem, "%s, status %d", rdma_event_str(event->type),
				event->status);
	}
}

u64 session_verified(const struct session *session)
{
	u64 messages = 0;

	for (u32 qp = 0; qp < session->plan.qps; qp++)
		messages += session->bulk[qp].verified;
	return messages;
}

/* Destroying the QP would discard what it has not delivered yet. */
static void linger(struct session *session)
{
	u64 until_ns = clock_ns() + POWERCC_PERF_LINGER_NS;
	struct message ignored;
	struct ibv_wc wc;

	while (session->control.connection.sends && clock_ns() < until_ns) {
		if (ibv_poll_cq(session->cq, 1, &wc) <= 0)
			usleep(POWERCC_PERF_BATCH_NS / NSEC_PER_USEC);
		else if (wc.wr_id == CONNECTION_CONTROL &&
			 connection_completed(&session->control.connection, &wc, &ignored))
			return;
	}
}

void session_end(struct session *session, enum note_type type)
{
	struct final_note final = { .type = type, .messages = session_verified(session) };
	struct message ignored;

	latency_stop(&session->latency, &ignored);
	if (type == NOTE_FAILED)
		final.reason = session->problem;
	if (session->watching && !session->control.sent_final_note &&
	    !control_send_final(&session->control, &final, &ignored))
		linger(session);
}
