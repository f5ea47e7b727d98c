/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_PORT_H
#define SOFTROCE_PORT_H

#include <linux/hashtable.h>
#include <linux/kfifo.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "core/device.h"
#include "packet.h"
#include "peer.h"

/* Timestamps per device that limit the rate of CNPs. QPs share one by their number modulo this. */
#define POWERCC_CNP_CLOCKS 1024

/* Marked packets that wait for their CNP. One that does not fit gets none. A power of two. */
#define POWERCC_CNP_BACKLOG 64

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
 * @closing: The port is going away. It paces nothing, and takes no new flow.
 * @peers: What its flows share.
 * @qps: Its RC QPs, by number. Read under RCU. The probes take its lock in any context.
 * @tend: Looks QPs up, and acts on their ends.
 * @retire: Removes the flows that a disabled port could not remove at once.
 * @keepalives: On their way to rxe.
 * @keepalive_timer: Delivers them.
 * @marked_lock: Serialises those who add to @marked.
 * @marked: Requests that came with CE.
 * @notify: Answers them with CNPs.
 * @cnp_ns: When the last CNP was sent, by QPN. Only @notify writes these.
 *
 * The RDMA client's add and remove callbacks own the port. The hooks and the probes find it
 * under RCU.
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

	struct xarray qps;
	struct work_struct tend;
	struct delayed_work retire;

	struct sk_buff_head keepalives;
	struct hrtimer keepalive_timer;

	spinlock_t marked_lock; /* see above */
	DECLARE_KFIFO(marked, struct softroce_marked, POWERCC_CNP_BACKLOG);
	struct work_struct notify;
	u64 cnp_ns[POWERCC_CNP_CLOCKS];
};

int softroce_ports_register(void);
void softroce_ports_unregister(void);

#endif
