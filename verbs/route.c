// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "real.h"
#include "route.h"

/* The DSCP is the upper part of the traffic class. */
#define ECN_BITS 2

/* The speeds that libibverbs knows by ibv_port_attr. A later one is faster than any of them. */
static u64 port_bps(const struct ibv_port_attr *port)
{
	static const u64 lane_mbps[] = { 2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000 };
	static const u8 lanes[] = { 1, 4, 8, 12, 2 };

	if (!port->active_speed || !port->active_width ||
	    __builtin_ctz(port->active_width) >= (int)ARRAY_SIZE(lanes))
		return POWERCC_RATE_MAX_BPS;
	return lane_mbps[__builtin_ctz(port->active_speed)] *
	       lanes[__builtin_ctz(port->active_width)] * 1000000;
}

int route_query(struct ibv_qp *verbs, struct route *route, u32 *reads_max)
{
	enum ibv_qp_state state = verbs->state;
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr = {};
	const struct ibv_ah_attr *path = &attr.ah_attr;
	struct ibv_port_attr port;
	union ibv_gid local = {};
	int err;

	err = real()->ibv_query_qp(verbs, &attr,
				   IBV_QP_STATE | IBV_QP_AV | IBV_QP_PORT | IBV_QP_PATH_MTU |
					   IBV_QP_DEST_QPN | IBV_QP_MAX_QP_RD_ATOMIC,
				   &init);
	/* The query has stored the state where the program can see it. */
	verbs->state = state;
	if (err || attr.qp_state != IBV_QPS_RTS)
		return err ?: ENOTCONN;
	attr.port_num = attr.port_num ?: 1;
	err = ibv_query_port(verbs->context, attr.port_num, &port);
	if (err)
		return err;

	*route = (struct route){
		.key = {
			.lid = port.link_layer == IBV_LINK_LAYER_ETHERNET ? 0 : path->dlid,
			.mtu = 128 << powercc_clamp(attr.path_mtu, IBV_MTU_256, IBV_MTU_4096),
			.port = attr.port_num,
			.service_level = path->sl,
		},
		.remote_qpn = attr.dest_qp_num,
		.link_bps = port_bps(&port),
	};
	if (path->is_global) {
		ibv_query_gid(verbs->context, attr.port_num, path->grh.sgid_index, &local);
		memcpy(route->local, local.raw, sizeof(route->local));
		memcpy(route->key.gid, path->grh.dgid.raw, sizeof(route->key.gid));
		route->key.dscp = path->grh.traffic_class >> ECN_BITS;
	}
	*reads_max = attr.max_rd_atomic;
	return 0;
}

static void change_peer(struct qp *qp, struct peer *peer)
{
	struct peer *old = qp->peer;

	if (peer != old)
		send_queue_move(qp, peer);
	peer_put(&qp->context->peers, old);
}

void route_forget(struct qp *qp)
{
	change_peer(qp, &qp->context->peers.none);
	qp->route.link_bps = 0;
}

/* A QP with settings of its own cannot share a law, and iWARP does not say where a QP leads. */
void route_renew(struct qp *qp)
{
	struct context *context = qp->context;
	const struct device *device = context->device;
	struct peer_key key = qp->route.key;
	struct powercc_params params;

	if (!qp->route.link_bps)
		return;

	device_resolve(device, &qp->choices, qp->route.link_bps, &params);
	params.observe_only |= context->module_paces;
	key.observed = params.observe_only;
	if (device->iwarp || memchr(qp->choices.given, true, sizeof(qp->choices.given))) {
		key.only_qpn = qp->verbs->qp_num;
		change_peer(qp, &context->peers.none);
	}
	change_peer(qp, peer_get(&context->peers, &key, &params,
				 !device->choices.given[POWERCC_SETTING_line_rate_bps]));
}

void route_take(struct qp *qp, const struct route *route, u32 reads_max)
{
	if (!qp->route.link_bps)
		qp->choices =
			device_qp_choices(qp->context->device, route->key.gid, route->key.dscp);
	qp->route = *route;
	qp->sq.reads_max = reads_max ?: SEND_QUEUE_SLOTS_MAX;
	route_renew(qp);
}
