// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <settings/quantity.h>
#include <util/clock.h>

#include "dial.h"

static int explain_rejection(struct session *session, const struct client_options *options,
			     const struct cm_event *event)
{
	/* iWARP gives an errno where the others give a reason. */
	if (event->status == CM_REJECT_BY_PEER || (event->status < 0 && event->data[0]))
		return complain(&session->problem, "%s refused: %s", options->host, event->data);
	if (event->status == CM_REJECT_NO_LISTENER || event->status == -ECONNREFUSED)
		return complain(&session->problem, "%s refused: no server listens on port %u",
				options->host, options->port);
	return complain(&session->problem, "%s refused, with reason %d", options->host,
			event->status);
}

static int explain_no_route(struct session *session, const struct client_options *options,
			    int error)
{
	if (error == ENODEV)
		return complain(&session->problem, "no RDMA device leads to %s", options->host);
	return complain(&session->problem, "cannot reach %s: %s", options->host, strerror(error));
}

static int await(struct session *session, const struct client_options *options,
		 const struct rdma_cm_id *id, enum rdma_cm_event_type type, struct cm_event *event)
{
	u64 timeout_ns = session->plan.peer_timeout_ns, until_ns = clock_ns() + timeout_ns;

	while (clock_ns() < until_ns) {
		int events = session_wait(session, until_ns, event);

		if (events < 0)
			return -1;
		if (!events)
			continue;
		if (event->id == id && event->type == type)
			return 0;
		if (event->type == RDMA_CM_EVENT_REJECTED)
			return explain_rejection(session, options, event);
		if (event->type == RDMA_CM_EVENT_ADDR_ERROR ||
		    event->type == RDMA_CM_EVENT_ROUTE_ERROR ||
		    (event->type == RDMA_CM_EVENT_UNREACHABLE && event->status < 0))
			return explain_no_route(session, options, -event->status);
		if (session_check_event(session, event))
			return -1;
	}
	return complain(&session->problem, "no answer from %s in %s", options->host,
			format_quantity(timeout_ns, POWERCC_UNIT_TIME).text);
}

static int resolve(struct session *session, const struct client_options *options,
		   struct route *route, struct rdma_cm_id *id)
{
	int timeout_ms = (int)(session->plan.peer_timeout_ns / NSEC_PER_MSEC);
	struct sockaddr *source = (struct sockaddr *)&route->source;
	u8 tos = options->dscp << 2;
	struct cm_event event;

	if (rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &tos, sizeof(tos)))
		return complain(&session->problem, "cannot set the DSCP: %m");
	if (source->sa_family && rdma_bind_addr(id, source))
		return cm_bind_problem(source, errno, &session->problem);
	if (rdma_resolve_addr(id, NULL, (struct sockaddr *)&route->destination, timeout_ms))
		return explain_no_route(session, options, errno);
	if (await(session, options, id, RDMA_CM_EVENT_ADDR_RESOLVED, &event))
		return -1;
	if (rdma_resolve_route(id, timeout_ms))
		return explain_no_route(session, options, errno);
	return await(session, options, id, RDMA_CM_EVENT_ROUTE_RESOLVED, &event);
}

static int exchange_hellos(struct session *session, const struct client_options *options,
			   u32 number)
{
	struct rdma_cm_id *id = session_connection(session, number)->id;
	struct wire_hello hello = session_hello(session, number);
	struct rdma_conn_param param = {
		.private_data = &hello,
		.private_data_len = sizeof(hello),
		.retry_count = number == CONNECTION_CONTROL ? RETRIES_MAX : options->retries,
		.rnr_retry_count = RNR_RETRIES_ENDLESS,
	};
	struct cm_event event = {};
	struct hello answer;

	if (rdma_connect(id, &param))
		return complain(&session->problem, "cannot connect to %s: %m", options->host);
	if (await(session, options, id, RDMA_CM_EVENT_ESTABLISHED, &event) ||
	    hello_decode(event.data, event.length, &answer, &session->problem))
		return -1;
	if (number == CONNECTION_RING)
		session->latency.peers_inbox = answer.inbox;
	else if (number != CONNECTION_CONTROL)
		session->bulk[number].peers_inbox = answer.inbox;
	return 0;
}

static int dial_one(struct session *session, const struct client_options *options,
		    struct route *route, u32 number)
{
	struct rdma_cm_id *id;

	if (rdma_create_id(session->cm, &id, NULL, RDMA_PS_TCP))
		return complain(&session->problem, "the RDMA connection manager: %m");
	if (session_adopt(session, number, id) || resolve(session, options, route, id) ||
	    session_equip(session, number))
		return -1;
	return exchange_hellos(session, options, number);
}

int dial(struct session *session, const struct client_options *options, struct route *route)
{
	if (dial_one(session, options, route, CONNECTION_CONTROL))
		return -1;
	session_watch_peer(session);
	for (u32 qp = 0; qp < session->plan.qps; qp++) {
		if (dial_one(session, options, route, qp))
			return -1;
	}
	return session->plan.small_bytes ? dial_one(session, options, route, CONNECTION_RING) : 0;
}
