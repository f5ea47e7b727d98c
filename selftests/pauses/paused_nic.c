// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The network device paused0, which carries nothing. It reports pause frames as a NIC's driver
 * does, which no virtual device in Debian's kernels does.
 */
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/module.h>
#include <net/dcbnl.h>

static struct net_device *netdev;

static netdev_tx_t drop(struct sk_buff *skb, struct net_device *dev)
{
	dev_kfree_skb_any(skb);
	return NETDEV_TX_OK;
}

/* The RDMA core warns of a device without a speed. */
static int get_link_ksettings(struct net_device *dev, struct ethtool_link_ksettings *settings)
{
	settings->base.speed = SPEED_10000;
	return 0;
}

static void get_pauseparam(struct net_device *dev, struct ethtool_pauseparam *pause)
{
	pause->rx_pause = 1;
	pause->tx_pause = 1;
}

static void get_pause_stats(struct net_device *dev, struct ethtool_pause_stats *stats)
{
	stats->rx_pause_frames = 1;
	stats->tx_pause_frames = 2;
}

/* Ten more have come whenever it is asked. The RTNL guards the count. */
static int get_pfc(struct net_device *dev, struct ieee_pfc *pfc)
{
	static u64 received;

	received += 10;
	pfc->indications[3] = received;
	pfc->requests[0] = 3;
	pfc->requests[7] = 4;
	return 0;
}

static const struct net_device_ops netdev_ops = { .ndo_start_xmit = drop };
static const struct dcbnl_rtnl_ops dcbnl_ops = { .ieee_getpfc = get_pfc };
static const struct ethtool_ops ethtool_ops = {
	.get_link_ksettings = get_link_ksettings,
	.get_pauseparam = get_pauseparam,
	.get_pause_stats = get_pause_stats,
};

static int __init paused_nic_init(void)
{
	int err;

	netdev = alloc_netdev(0, "paused0", NET_NAME_PREDICTABLE, ether_setup);
	if (!netdev)
		return -ENOMEM;

	netdev->netdev_ops = &netdev_ops;
	netdev->ethtool_ops = &ethtool_ops;
	netdev->dcbnl_ops = &dcbnl_ops;
	eth_hw_addr_random(netdev);
	err = register_netdev(netdev);
	if (err)
		free_netdev(netdev);
	return err;
}

static void __exit paused_nic_exit(void)
{
	unregister_netdev(netdev);
	free_netdev(netdev);
}

module_init(paused_nic_init);
module_exit(paused_nic_exit);
MODULE_DESCRIPTION("A network device that counts pause frames, for powercc's tests");
MODULE_LICENSE("Dual BSD/GPL");
