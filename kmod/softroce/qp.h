/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_QP_H
#define SOFTROCE_QP_H

#include "flow.h"
#include "port.h"
#include "query.h"

/**
 * struct softroce_qp - one connection of a QP that has sent
 * @socket: The QP's own, and its identity. Our reference keeps the address from being reused.
 * @by_socket: In the port's table.
 * @unpaired: In the port's table until the local QPN is known.
 * @rcu: Frees it.
 * @flow: Its packets.
 *
 * Watch its size: a host may have 100,000.
 *
 * The port's @by_socket table owns it. It holds no reference to the QP itself.
 */
struct softroce_qp {
	struct sock *socket;
	struct rhash_head by_socket;
	union {
		struct hlist_node unpaired;
		struct rcu_head rcu;
	};
	struct softroce_flow flow;
};

int softroce_qp_cache_init(void);
void softroce_qp_cache_exit(void);

int softroce_qps_init(struct softroce_port *port);
void softroce_qps_settle(struct softroce_port *port);
void softroce_qps_retire(struct softroce_port *port);
void softroce_qps_close(struct softroce_port *port);
void softroce_qps_stop(struct softroce_port *port);
void softroce_qps_destroy(struct softroce_port *port);

/* These run under RCU. */
struct softroce_qp *softroce_qp_find(struct softroce_port *port, struct sock *socket);
struct softroce_qp *softroce_qp_addressed(struct softroce_port *port,
					  const struct softroce_packet *packet);
struct softroce_qp *softroce_qp_add(struct softroce_port *port, struct sock *socket,
				    const struct softroce_packet *packet,
				    struct softroce_qp *predecessor);
void softroce_qp_pair(struct softroce_port *port, const struct softroce_packet *response,
		      const struct softroce_qp_facts *facts, const struct powercc_owner *owner);
void softroce_qp_remove(struct softroce_port *port, struct softroce_qp *qp);

#endif
