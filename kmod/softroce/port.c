// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds rxe devices, follows their links, and starts and stops the provider. */
#include <linux/ethtool.h>
#include <linux/if_vlan.h>
#include <linux/rcupdate_wait.h>
#include <linux/rtnetlink.h>
#include <linux/units.h>
#include <net/sock.h>
#include <rdma/ib_verbs.h>

#include "cnp.h"
#include "hooks.h"
#include "pairing.h"
#include "qp.h"
#include "softroce.h"
#include "watch.h"

/* By ifindex. Read under RCU or the RTNL, changed under the RTNL. */
static DEFINE_XARRAY(ports);

static struct ib_client client;

/* A VLAN's packets belong to the rxe device of the netdev under it. */
struct softroce_port *softroce_port_find(const struct net_device *netdev)
{
	if (is_vlan_dev(netdev)) {
		netdev = vlan_dev_real_dev(netdev);
		if (!net_eq(dev_net(netdev), &init_net))
			return NULL;
	}
	return xa_load(&ports, netdev->ifindex);
}

static struct powercc_flow *find_flow(void *context, u32 qpn)
{
	struct softroce_port *port = context;
	struct softroce_qp *qp = xa_load(&port->by_qpn, qpn);

	return qp && !sock_flag(qp->socket, SOCK_DEAD) ? &qp->flow : NULL;
}

static void close_flows(void *port)
{
	softroce_qps_close(port);
}

static const struct powercc_packet_ops packet_ops = {
	.request_ack = softroce_request_ack,
	.transmit = softroce_transmit,
	.find_flow = find_flow,
	.close_flows = close_flows,
};

static const struct powercc_provider provider = { .packets = &packet_ops };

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
	struct net_device *netdev;

	rtnl_lock();
	netdev = __dev_get_by_index(&init_net, port->ifindex);
	if (netdev) {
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

/* Linux 6.1 exports the look-up in the other direction only. */
static struct net_device *netdev_of(const struct ib_device *ibdev)
{
	struct net_device *netdev;

	for_each_netdev(&init_net, netdev) {
		struct ib_device *found = ib_device_get_by_netdev(netdev, RDMA_DRIVER_RXE);

		if (found)
			ib_device_put(found);
		if (found == ibdev)
			return netdev;
	}
	return NULL;
}

static int port_attach(struct softroce_port *port)
{
	struct net_device *netdev = netdev_of(port->ibdev);
	int err;

	if (!netdev)
		return -ENODEV;

	port->ifindex = netdev->ifindex;
	port->carrier_ups = atomic_read(&netdev->carrier_up_count);
	port->dev = powercc_register_device(dev_name(&port->ibdev->dev), link_bps(netdev),
					    &provider, port);
	if (IS_ERR(port->dev))
		return (int)PTR_ERR(port->dev);

	/* This may replace the port of a device that is still on its way out. */
	err = xa_err(xa_store(&ports, port->ifindex, port, GFP_KERNEL));
	if (err)
		powercc_unregister_device(port->dev);
	return err;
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
	softroce_pairing_init(port);
	softroce_cnp_init(port);
	softroce_watch_init(port);
	err = softroce_qps_init(port);
	if (err)
		goto free_port;

	rtnl_lock();
	err = port_attach(port);
	rtnl_unlock();
	if (err)
		goto destroy_qps;

	ib_set_client_data(ibdev, &client, port);
	return 0;

destroy_qps:
	softroce_qps_destroy(port);
free_port:
	kvfree(port);
warn:
	ibdev_warn(ibdev, KBUILD_MODNAME ": not paced: error %d\n", err);
	return err;
}

static void port_remove(struct ib_device *ibdev, void *data)
{
	struct softroce_port *port = data;

	/* The hooks keep finding the port until its held packets have left, for their order. */
	WRITE_ONCE(port->closing, true);
	softroce_qps_close(port);

	rtnl_lock();
	xa_cmpxchg(&ports, port->ifindex, port, NULL, 0);
	rtnl_unlock();
	synchronize_net();

	cancel_work_sync(&port->follow);
	softroce_pairing_stop(port);
	softroce_cnp_stop(port);
	softroce_watch_stop(port);
	softroce_qps_stop(port);
	powercc_unregister_device(port->dev);
	softroce_qps_destroy(port);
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
		powercc_flow_leave(flow, vlan);
		cond_resched_rcu();
	}
	rcu_read_unlock();
}

static int note_failover(struct net_device *netdev, struct netdev_nested_priv *unused)
{
	struct softroce_port *port = xa_load(&ports, netdev->ifindex);

	if (port && net_eq(dev_net(netdev), &init_net)) {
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

	port = net_eq(dev_net(netdev), &init_net) ? softroce_port_find(netdev) : NULL;
	if (!port)
		return NOTIFY_DONE;

	if (is_vlan_dev(netdev)) {
		if (event == NETDEV_UNREGISTER)
			leave_vlan(port, netdev);
	} else if (event == NETDEV_UP || event == NETDEV_CHANGE) {
		queue_work(system_dfl_wq, &port->follow);
	} else if (event == NETDEV_UNREGISTER) {
		/* Held packets pin the netdev, and would stall its removal. */
		WRITE_ONCE(port->closing, true);
		softroce_qps_close(port);
	}
	return NOTIFY_OK;
}

static struct notifier_block netdev_notifier = {
	.notifier_call = netdev_event,
};

int softroce_init(void)
{
	int err;

	err = softroce_qp_cache_init();
	if (err)
		return err;

	err = register_netdevice_notifier(&netdev_notifier);
	if (err)
		goto exit_cache;

	err = softroce_hooks_register();
	if (err)
		goto unregister_notifier;

	err = ib_register_client(&client);
	if (err)
		goto unregister_hooks;
	return 0;

unregister_hooks:
	softroce_hooks_unregister();
unregister_notifier:
	unregister_netdevice_notifier(&netdev_notifier);
exit_cache:
	softroce_qp_cache_exit();
	return err;
}

void softroce_exit(void)
{
	ib_unregister_client(&client);
	softroce_hooks_unregister();
	unregister_netdevice_notifier(&netdev_notifier);
	softroce_qp_cache_exit();
}
