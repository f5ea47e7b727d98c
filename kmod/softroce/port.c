// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds rxe devices, and follows their links. */
#include <linux/delay.h>
#include <linux/ethtool.h>
#include <linux/if_vlan.h>
#include <linux/moduleparam.h>
#include <linux/rcupdate_wait.h>
#include <linux/rtnetlink.h>
#include <linux/units.h>
#include <net/sock.h>
#include <rdma/ib_verbs.h>

#include "cnp.h"
#include "compat.h"
#include "hooks.h"
#include "keepalive.h"
#include "probes.h"
#include "qp.h"
#include "timers.h"

/* The line rate of a link that does not know its speed: what the RDMA core assumes too. */
#define POWERCC_UNKNOWN_LINK_BPS 1000000000ULL

/* How often unloading looks whether it may go on, and after how many times it says that it waits. */
#define UNLOAD_POLL_MS 20
#define UNLOAD_QUIET_POLLS 250

/* A parameter, because a distribution may have given an older kernel the newer rxe. */
static bool any_netns = POWERCC_RXE_HAS_NETNS;
module_param(any_netns, bool, 0444);
MODULE_PARM_DESC(any_netns, "Soft-RoCE works in every network namespace, as from Linux 7.1");

static struct ib_client client;

static struct powercc_flow *find_flow(void *port, u32 qpn)
{
	struct softroce_flow *flow = softroce_qp_flow(port, qpn);

	return flow ? &flow->core : NULL;
}

static void run_flow(struct powercc_flow *flow)
{
	softroce_flow_run(container_of(flow, struct softroce_flow, core), ktime_get_ns());
}

static void config_changed(void *port, const struct powercc_config *old,
			   const struct powercc_config *config)
{
	if (old->params.enable && !config->params.enable) {
		synchronize_net();
		softroce_qps_retire(port);
	}
}

static const struct powercc_backend_ops backend = {
	.config_changed = config_changed,
	.find_flow = find_flow,
	.flow_configured = softroce_flow_configured,
	.flow_run = run_flow,
	.flow_progress = softroce_flow_progress,
	.counts_totals = true,
};

static u64 link_bps(struct net_device *netdev)
{
	struct ethtool_link_ksettings link;

	if (__ethtool_get_link_ksettings(netdev, &link) || !link.base.speed ||
	    link.base.speed == (u32)SPEED_UNKNOWN)
		return POWERCC_UNKNOWN_LINK_BPS;
	return (u64)link.base.speed * MEGA;
}

/* Not in the notifier: that may hold the netdev's own lock, which newer kernels' ethtool takes. */
static void follow_link(struct work_struct *work)
{
	struct softroce_port *port = container_of(work, struct softroce_port, follow);
	struct net_device *netdev = port->netdev;

	rtnl_lock();
	if (hash_hashed(&port->by_netdev)) {
		int ups = atomic_read(&netdev->carrier_up_count);

		if (powercc_set_link(port->dev, link_bps(netdev),
				     port->failed_over || ups != port->carrier_ups)) {
			netdev_warn(netdev, KBUILD_MODNAME ": no memory to follow the link\n");
		} else {
			port->carrier_ups = ups;
			port->failed_over = false;
		}
	}
	rtnl_unlock();
}

/* Linux 6.1 exports the look-up in the other direction only. Needs the RTNL and net_rwsem. */
static struct net_device *netdev_of(const struct ib_device *ibdev)
{
	struct net_device *netdev;
	struct net *net;

	for_each_net(net) {
		for_each_netdev(net, netdev) {
			struct ib_device *found = ib_device_get_by_netdev(netdev, RDMA_DRIVER_RXE);

			if (found)
				ib_device_put(found);
			if (found == ibdev)
				return netdev;
		}
	}
	return NULL;
}

/* Needs the RTNL. Returns -EXDEV if rxe cannot work in the netdev's namespace. */
static int port_attach(struct softroce_port *port)
{
	struct net_device *netdev;
	int err;

	down_read(&net_rwsem);
	netdev = netdev_of(port->ibdev);
	up_read(&net_rwsem);
	if (!netdev)
		return -ENODEV;
	if (!any_netns && !net_eq(dev_net(netdev), &init_net))
		return -EXDEV;

	port->netdev = netdev;
	port->net = dev_net(netdev);
	port->carrier_ups = atomic_read(&netdev->carrier_up_count);
	port->dev = powercc_device_add(dev_name(&port->ibdev->dev), link_bps(netdev),
				       POWERCC_SOFT_RTT_FLOOR_NS, &backend, port);
	if (IS_ERR(port->dev))
		return (int)PTR_ERR(port->dev);

	port->dev->contained = !net_eq(port->net, &init_net);
	err = softroce_hooks_attach(port);
	if (err)
		powercc_device_remove(port->dev);
	return err;
}

/* For a port with no flows, which then stops using its netdev and namespace. Needs the RTNL. */
static void port_detach(struct softroce_port *port)
{
	if (!hash_hashed(&port->by_netdev))
		return;

	softroce_hooks_detach(port);
	softroce_cnp_stop(port);
	softroce_keepalives_stop(port);
}

static void warn_unpaced(const struct ib_device *ibdev, int err)
{
	if (err == -EXDEV)
		ibdev_warn(
			ibdev, KBUILD_MODNAME
			": not paced: its netdev is in another network namespace, where Soft-RoCE works only from Linux 7.1\n");
	else
		ibdev_warn(ibdev, KBUILD_MODNAME ": not paced: error %d\n", err);
}

static int port_add(struct ib_device *ibdev)
{
	struct softroce_port *port;
	int err;

	if (ibdev->ops.driver_id != RDMA_DRIVER_RXE)
		return -EOPNOTSUPP;

	port = kvzalloc(sizeof(*port), GFP_KERNEL);
	if (!port) {
		err = -ENOMEM;
		goto warn;
	}

	port->ibdev = ibdev;
	INIT_WORK(&port->follow, follow_link);
	softroce_cnp_init(port);
	softroce_keepalives_init(port);
	softroce_qps_init(port);
	err = softroce_peers_init(&port->peers, softroce_flow_take_turn);
	if (err)
		goto free_port;

	err = softroce_probes_get();
	if (err) {
		ibdev_warn(ibdev, KBUILD_MODNAME ": cannot put kprobes on rxe\n");
		goto destroy_peers;
	}

	rtnl_lock();
	err = port_attach(port);
	rtnl_unlock();
	if (err)
		goto put_probes;

	ib_set_client_data(ibdev, &client, port);
	return 0;

put_probes:
	softroce_probes_put();
destroy_peers:
	softroce_peers_destroy(&port->peers);
free_port:
	kvfree(port);
warn:
	warn_unpaced(ibdev, err);
	return err;
}

static void port_remove(struct ib_device *ibdev, void *data)
{
	struct softroce_port *port = data;

	/* The hooks keep finding the port until its held packets have left, for their order. */
	WRITE_ONCE(port->closing, true);
	softroce_qps_close(port);

	rtnl_lock();
	port_detach(port);
	rtnl_unlock();

	cancel_work_sync(&port->follow);
	softroce_probes_put();
	softroce_qps_destroy(port);
	powercc_device_remove(port->dev);
	softroce_peers_destroy(&port->peers);
	kvfree(port);
}

static void port_rename(struct ib_device *ibdev, void *data)
{
	struct softroce_port *port = data;
	int err = powercc_rename_device(port->dev, dev_name(&ibdev->dev));

	if (err)
		ibdev_warn(ibdev, KBUILD_MODNAME ": cannot take the new name: error %d\n", err);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = port_add,
	.remove = port_remove,
	.rename = port_rename,
};

static void leave_vlan(struct softroce_port *port, const struct net_device *vlan)
{
	struct powercc_flow *flow;
	unsigned long index;

	rcu_read_lock();
	xa_for_each(&port->dev->flows, index, flow) {
		softroce_flow_leave(container_of(flow, struct softroce_flow, core), vlan);
		cond_resched_rcu();
	}
	rcu_read_unlock();
}

static int note_failover(struct net_device *netdev, struct netdev_nested_priv *unused)
{
	struct softroce_port *port = softroce_hooks_find(netdev);

	if (port && port->netdev == netdev) {
		port->failed_over = true;
		queue_work(system_dfl_wq, &port->follow);
	}
	return 0;
}

static int netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct softroce_port *port;

	if (event == NETDEV_BONDING_FAILOVER) {
		rcu_read_lock();
		note_failover(netdev, NULL);
		netdev_walk_all_upper_dev_rcu(netdev, note_failover, NULL);
		rcu_read_unlock();
		return NOTIFY_OK;
	}

	port = softroce_hooks_find(netdev);
	if (!port)
		return NOTIFY_DONE;

	if (is_vlan_dev(netdev)) {
		if (event == NETDEV_UNREGISTER)
			leave_vlan(port, netdev);
	} else if (event == NETDEV_UP || event == NETDEV_CHANGE) {
		queue_work(system_dfl_wq, &port->follow);
	} else if (event == NETDEV_UNREGISTER) {
		/*
		 * The netdev is deleted or moves, and rxe will remove its device later. Held packets
		 * pin the netdev, and by then the namespace may be gone.
		 */
		WRITE_ONCE(port->closing, true);
		softroce_qps_close(port);
		port_detach(port);
	}
	return NOTIFY_OK;
}

static struct notifier_block netdev_notifier = {
	.notifier_call = netdev_event,
};

int softroce_ports_register(void)
{
	int err;

	err = register_netdevice_notifier(&netdev_notifier);
	if (err)
		return err;

	err = ib_register_client(&client);
	if (err)
		unregister_netdevice_notifier(&netdev_notifier);
	return err;
}

/* A READ that was cut cannot be completed without us, so this waits for it or for its QP's end. */
void softroce_ports_unregister(void)
{
	for (unsigned int polls = 1; softroce_hooks_close_ports(polls == UNLOAD_QUIET_POLLS);
	     polls++)
		msleep(UNLOAD_POLL_MS);
	ib_unregister_client(&client);
	unregister_netdevice_notifier(&netdev_notifier);
}
