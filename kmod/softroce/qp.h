/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_QP_H
#define SOFTROCE_QP_H

#include "flow.h"
#include "port.h"
#include "query.h"

enum softroce_qp_state {
	SOFTROCE_QP_UNKNOWN, /* it is older than the port, and has not been looked up */
	SOFTROCE_QP_SENDING,
	SOFTROCE_QP_STOPPED, /* it has failed, or is not connected */
	SOFTROCE_QP_DESTROYING,
	SOFTROCE_QP_GONE,
};

/**
 * struct softroce_qp - what is known of an RC QP
 * @qpn: Its number. Constant.
 * @changes: How often its state or its attributes have changed.
 * @state: Its state.
 * @unused: Its connection has sent nothing yet.
 * @transport: Complete while it is sending.
 * @owner: Who made it.
 * @flow: Of its latest connection that has sent, or NULL. The QP owns it. Read under RCU.
 * @rcu: Frees it.
 *
 * The port's @qps owns it, and that one's lock guards it. It holds no reference to the QP itself.
 * Only the port's work item frees it while the port lives.
 */
struct softroce_qp {
	u32 qpn;
	u32 changes;
	enum softroce_qp_state state;
	bool unused;
	struct softroce_transport transport;
	struct powercc_owner owner;
	struct softroce_flow __rcu *flow;
	struct rcu_head rcu;
};

void softroce_qps_init(struct softroce_port *port);
u32 softroce_qps_retire(struct softroce_port *port);
void softroce_qps_close(struct softroce_port *port);
void softroce_qps_destroy(struct softroce_port *port);

/* These run under RCU, and the first two in any context. */
void softroce_qp_modified(struct softroce_port *port, const struct ib_qp *ibqp,
			  const struct ib_qp_attr *attr, int mask);
void softroce_qp_ended(struct softroce_port *port, u32 qpn, enum softroce_qp_state state);
enum softroce_verdict softroce_qp_send_first(struct softroce_port *port, u32 qpn,
					     struct sk_buff *skb,
					     const struct softroce_packet *packet);

/* The flow of a local QP, or NULL. Needs RCU. */
static inline struct softroce_flow *softroce_qp_flow(struct softroce_port *port, u32 qpn)
{
	struct softroce_qp *qp = xa_load(&port->qps, qpn);

	return qp ? rcu_dereference(qp->flow) : NULL;
}

#endif
