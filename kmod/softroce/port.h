/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_PORT_H
#define SOFTROCE_PORT_H

#include <linux/hashtable.h>
#include <linux/kfifo.h>
#include <linux/rhashtable-types.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "core/device.h"
#include "packet.h"
#include "peer.h"

/* ACKs that wait for their QP to be looked up. One that does not fit is ignored. */
#define POWERCC_PAIRING_BACKLOG 256

/* Buckets, as a power of two, for flows that have not had their first ACK. */
#define POWERCC_UNPAIRED_HASH_BITS 10

/* Counters, as a power of two, that tell which hosts those flows send to. */
#define POWERCC_UNPAIRED_HOST_BITS 8

/* Timestamps per device that limit the rate of CNPs. QPs share one by their number modulo this. */
#define POWERCC_CNP_CLOCKS 1024

/* Marked packets that wait for their CNP. One that does not fit gets none. A power of two. */
#define POWERCC_CNP_BACKLOG 64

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
 * @netdev: Its netdev.
 * @net: That netdev's namespace. The port holds no reference to either: it is detached, and has no
 *	flows, before the netdev is deleted or leaves the namespace.
 * @by_netdev: In the hooks' table while the port is attached. Under the RTNL.
 * @carrier_ups: The netdev's carrier_up_count at the last check. Under the RTNL.
 * @failed_over: A bond under the netdev has failed over since then. Under the RTNL.
 * @follow: Reports those two events, and a new link speed, to the core.
 * @dev: Its settings and counters. The port owns it.
 * @closing: The port is going away, takes no new QP, and cuts no new READ.
 * @peers: What its flows share.
 * @by_socket: Every QP that has sent; for requests. Read under RCU.
 * @by_qpn: Those that have been paired; for responses. Read under RCU.
 * @lock: Guards changes to the three tables, the counts and the queues. A packet takes it only
 *	if it is marked, or while a QP to its host is unpaired.
 *	 Nests outside a flow's lock.
 * @qps: How many QPs are in @by_socket.
 * @unpaired: Those not paired yet, by remote address and QPN.
 * @unpaired_by_host: Their number for each hash of the remote address.
 * @waiting: Responses that name a QP that has not been looked up.
 * @pairing: Looks those QPs up.
 * @marked: Requests that came with CE.
 * @notify: Answers them with CNPs.
 * @cnp_ns: When the last CNP was sent, by QPN. Only @notify writes these.
 * @watch: Checks whether the QPs marked in @by_qpn are still there.
 * @sweep: Forgets destroyed QPs.
 *
 * The RDMA client's add and remove callbacks own the port. The hooks find it under RCU.
 */
struct softroce_port {
	struct ib_device *ibdev;
	struct net_device *netdev;
	struct net *net;
	struct hlist_node by_netdev;
	int carrier_ups;
	bool failed_over;
	struct work_struct follow;
	struct powercc_device *dev;
	bool closing;
	struct softroce_peers peers;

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

int softroce_ports_register(void);
void softroce_ports_unregister(void);

#endif
