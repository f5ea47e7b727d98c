/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_PORT_H
#define SOFTROCE_PORT_H

#include <linux/hashtable.h>
#include <linux/kfifo.h>
#include <linux/rhashtable-types.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "flow.h"
#include "packet.h"

struct softroce_waiting_response {
	struct softroce_packet packet;
	u64 time_ns;
};

struct softroce_marked {
	struct softroce_packet packet;
	int ifindex;
};

/**
 * struct softroce_port - an rxe device, which has one port
 * @ibdev: The RDMA device, valid until our client's remove callback returns.
 * @ifindex: Its netdev.
 * @carrier_ups: How often that had regained its carrier when we last looked. Under the RTNL.
 * @failed_over: A bond under it has done so since. Likewise.
 * @follow: Passes such changes on, and a new speed.
 * @dev: Its settings and counters. The port owns it.
 * @closing: The port is going away, and takes no new QP.
 * @by_socket: Every QP that has sent; for requests. Read under RCU.
 * @by_qpn: Those that have been paired; for responses. Read under RCU.
 * @lock: Guards changes to the three tables, the counts and the queues. A packet takes it only
 *	if it is marked, or while a QP to its host is unpaired.
 *	 Nests outside a flow's lock.
 * @qps: How many there are.
 * @unpaired: Those not paired yet, by remote address and QPN.
 * @unpaired_by_host: Their number for each hash of the remote address.
 * @waiting: Responses that name a QP that has not been looked up.
 * @pairing: Looks those QPs up.
 * @marked: Requests that came with CE.
 * @notify: Answers them.
 * @cnp_ns: When it last did, by QPN. Only it writes these.
 * @watch: Looks whether the QPs marked in @by_qpn are still there.
 * @sweep: Forgets destroyed QPs.
 *
 * The RDMA client's add and remove callbacks own the port. The hooks find it under RCU.
 */
struct softroce_port {
	struct ib_device *ibdev;
	int ifindex;
	int carrier_ups;
	bool failed_over;
	struct work_struct follow;
	struct powercc_device *dev;
	bool closing;

	struct rhashtable by_socket;
	struct xarray by_qpn;

	spinlock_t lock; /* see above */
	unsigned int qps;
	DECLARE_HASHTABLE(unpaired, POWERCC_UNPAIRED_HASH_BITS);
	unsigned int unpaired_by_host[1 << POWERCC_UNPAIRED_HOST_BITS];
	DECLARE_KFIFO(waiting, struct softroce_waiting_response, POWERCC_PAIRING_BACKLOG);
	DECLARE_KFIFO(marked, struct softroce_marked, POWERCC_CNP_BACKLOG);
	u64 cnp_ns[POWERCC_CNP_CLOCKS];

	struct work_struct pairing;
	struct work_struct notify;
	struct delayed_work watch;
	struct delayed_work sweep;
};

static inline unsigned int *softroce_unpaired_to(struct softroce_port *port,
						 const struct in6_addr *host)
{
	return &port->unpaired_by_host[hash_32(ipv6_addr_hash(host), POWERCC_UNPAIRED_HOST_BITS)];
}

struct softroce_port *softroce_port_find(const struct net_device *netdev);

#endif
