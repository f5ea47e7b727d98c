// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../objects/dscp.h"
#include "route.h"

/* With the field that rdma-core 49 has added for lanes of 200 Gbit/s. An older one zeroes it. */
union port {
	struct ibv_port_attr attr;
	struct {
		u8 before[offsetof(struct ibv_port_attr, port_cap_flags2) + sizeof(u16)];
		u32 speed_ex;
	};
};

/* A speed that is not known here is faster than any that is. */
static u64 port_bps(const union port *port)
{
	static const u64 lane_mbps[] = { 2500,	5000,  10000,  10000, 14000,
					 25000, 50000, 100000, 200000 };
	static const u8 lanes[] = { 1, 4, 8, 12, 2 };
	u32 speed = __builtin_ffs((int)(port->speed_ex ?: port->attr.active_speed)) - 1;
	u32 width = __builtin_ffs(port->attr.active_width) - 1;

	if (speed >= ARRAY_SIZE(lane_mbps) || width >= ARRAY_SIZE(lanes))
		return POWERCC_RATE_MAX_BPS;
	return powercc_min(lane_mbps[speed] * lanes[width] * 1000000, POWERCC_RATE_MAX_BPS);
}

static int query_qp(const struct qp *qp, struct ibv_qp_attr *attr, int mask)
{
	enum ibv_qp_state state = qp->verbs->state;
	struct ibv_qp_init_attr init;
	int err = qp->context->real.ibv_query_qp(qp->verbs, attr, IBV_QP_STATE | mask, &init);

	/* The query has stored the state where the program can see it. */
	if (qp->verbs->state != state)
		qp->verbs->state = state;
	return err;
}

enum ibv_qp_state route_state(const struct qp *qp)
{
	struct ibv_qp_attr attr;

	return query_qp(qp, &attr, 0) ? IBV_QPS_UNKNOWN : attr.qp_state;
}

int route_query(const struct qp *qp, struct route *route, u32 *reads_max)
{
	struct ibv_context *verbs = qp->context->verbs;
	struct ibv_qp_attr attr = {};
	const struct ibv_ah_attr *path = &qp->path;
	union ibv_gid local = {};
	union port port = {};
	int err =
		query_qp(qp, &attr,
			 IBV_QP_PORT | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_MAX_QP_RD_ATOMIC);

	if (err || attr.qp_state != IBV_QPS_RTS)
		return err ?: ENOTCONN;
	attr.port_num = attr.port_num ?: 1;
	err = verbs_get_ctx(verbs)->query_port(verbs, attr.port_num, &port.attr, sizeof(port));
	if (err)
		return err;

	*route = (struct route){
		.key = {
			.lid = port.attr.link_layer == IBV_LINK_LAYER_ETHERNET ? 0 : path->dlid,
			.mtu = 128 << powercc_clamp(attr.path_mtu, IBV_MTU_256, IBV_MTU_4096),
			.port = attr.port_num,
			.service_level = path->sl,
		},
		.remote_qpn = attr.dest_qp_num,
		.link_bps = port_bps(&port),
	};
	if (path->is_global) {
		qp->context->real.ibv_query_gid(verbs, attr.port_num, path->grh.sgid_index, &local);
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
	peer_put(&qp->pacer->peers, old);
}

void route_forget(struct qp *qp)
{
	change_peer(qp, &qp->pacer->peers.none);
	qp->route.link_bps = 0;
}

/* A QP's cap is kept by the QP itself, and does not bind a law that others share. */
void route_renew(struct qp *qp)
{
	struct context *context = qp->context;
	const struct device *device = context->device;
	bool exact = device->choices.given[POWERCC_SETTING_line_rate_bps];
	bool capped = exact || qp->choices.given[POWERCC_QP_cap_bps];
	struct powercc_qp_choices uncapped = qp->choices;
	struct peers *peers = &qp->pacer->peers;
	struct peer_key key = qp->route.key;
	struct powercc_params own, shared;

	if (!qp->route.link_bps)
		return;

	uncapped.given[POWERCC_QP_cap_bps] = false;
	device_resolve(device, &uncapped, qp->route.link_bps, &shared);
	device_resolve(device, &qp->choices, qp->route.link_bps, &own);
	own.observe_only |= __atomic_load_n(&context->module_paces, __ATOMIC_RELAXED);
	key.observed = own.observe_only;
	key.weight = own.weight;
	if (powercc_may_share(&own)) {
		change_peer(qp, peer_get(peers, &key, &shared, exact));
	} else {
		key.only_qpn = qp->qpn;
		change_peer(qp, &peers->none);
		change_peer(qp, peer_get(peers, &key, &own, capped));
	}
	send_queue_cap(qp, capped && !qp->peer->key.observed, own.line_rate_bps);
}

void route_take(struct qp *qp, const struct route *route, u32 reads_max)
{
	if (!qp->route.link_bps)
		qp->choices =
			device_qp_choices(qp->context->device, route->key.gid, route->key.dscp);
	qp->route = *route;
	qp->sq.max_rd_atomic = reads_max ?: U32_MAX;
	route_renew(qp);
}
