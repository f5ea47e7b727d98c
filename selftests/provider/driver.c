// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The driver of an imaginary NIC, model0, which uses only what powercc.ko exports. It warns of
 * any callback that the interface forbids. In debugfs, under model_nic/:
 *
 *	qps		adds or removes QPs, numbered from 1, until there are so many
 *	results		what has happened since it was last written to
 */
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <net/ipv6.h>

#include "link.h"

#define QPS_MAX (1 << 18)
#define LOCAL_ADDRESS 0xc0000201 /* 192.0.2.1 */
#define REMOTE_ADDRESS 0xc0000202
#define REMOTE_QPN_OFFSET 1000

static unsigned int firmware_us = 5;
module_param(firmware_us, uint, 0644);
MODULE_PARM_DESC(firmware_us, "how long a change of a rate sleeps");

static unsigned int change_us;
module_param(change_us, uint, 0444);
MODULE_PARM_DESC(change_us, "the least time between two changes");

static bool failing;
module_param(failing, bool, 0644);
MODULE_PARM_DESC(failing, "whether the firmware refuses changes");

struct model_qp {
	struct powercc_qp *handle;
	bool exists;
};

static struct powercc_device *device;
static struct dentry *directory;

static DEFINE_MUTEX(qps_lock);
static struct model_qp *qps;
static unsigned int qp_count;

static DEFINE_MUTEX(firmware_lock);
static u64 last_call_ns, shortest_gap_ns = U64_MAX, calls;

static int set_rate(void *context, u64 rate_bps)
{
	struct model_qp *qp = context;
	u64 now_ns = ktime_get_ns();
	int err = 0;

	if (WARN_ONCE(!mutex_trylock(&firmware_lock), "two calls at once"))
		return -EBUSY;

	WRITE_ONCE(shortest_gap_ns, min(READ_ONCE(shortest_gap_ns), now_ns - last_call_ns));
	WRITE_ONCE(calls, READ_ONCE(calls) + 1);
	last_call_ns = now_ns;

	usleep_range(firmware_us, firmware_us + 1);
	WARN_ONCE(!READ_ONCE(qp->exists), "a call outlived its QP");
	if (READ_ONCE(failing))
		err = -EIO;
	else
		link_set_rate(qp - qps, rate_bps);
	mutex_unlock(&firmware_lock);
	return err;
}

static int add_qp(void)
{
	struct powercc_path path = { .remote_qpn = qp_count + 1 + REMOTE_QPN_OFFSET };
	const struct powercc_owner owner = { .command = KBUILD_MODNAME };
	struct model_qp *qp = &qps[qp_count];

	ipv6_addr_set_v4mapped(htonl(LOCAL_ADDRESS), &path.local);
	ipv6_addr_set_v4mapped(htonl(REMOTE_ADDRESS), &path.remote);
	link_set_rate(qp_count, 0);

	WRITE_ONCE(qp->exists, true);
	qp->handle = powercc_add_qp(device, qp_count + 1, &path, &owner, qp);
	if (IS_ERR(qp->handle)) {
		WRITE_ONCE(qp->exists, false);
		return PTR_ERR(qp->handle);
	}
	link_connect(qp_count++, qp->handle);
	return 0;
}

static void remove_qp(void)
{
	struct model_qp *qp = &qps[--qp_count];

	link_connect(qp_count, NULL);
	powercc_remove_qp(qp->handle);
	WRITE_ONCE(qp->exists, false);
}

static int qps_set(void *unused, u64 count)
{
	int err = 0;

	if (count > QPS_MAX)
		return -ERANGE;

	mutex_lock(&qps_lock);
	while (!err && qp_count != count) {
		if (qp_count < count)
			err = add_qp();
		else
			remove_qp();
		cond_resched();
	}
	mutex_unlock(&qps_lock);
	return err;
}

static int qps_get(void *unused, u64 *count)
{
	mutex_lock(&qps_lock);
	*count = qp_count;
	mutex_unlock(&qps_lock);
	return 0;
}

DEFINE_DEBUGFS_ATTRIBUTE(qps_fops, qps_get, qps_set, "%llu\n");

static int results_show(struct seq_file *file, void *unused)
{
	seq_printf(file, "calls %llu\nshortest_gap_ns %llu\n", READ_ONCE(calls),
		   READ_ONCE(shortest_gap_ns));
	link_show_results(file);
	return 0;
}

static int results_open(struct inode *inode, struct file *file)
{
	return single_open(file, results_show, NULL);
}

static ssize_t results_write(struct file *file, const char __user *text, size_t count,
			     loff_t *position)
{
	link_clear_results();
	WRITE_ONCE(calls, 0);
	WRITE_ONCE(shortest_gap_ns, U64_MAX);
	return count;
}

static const struct file_operations results_fops = {
	.owner = THIS_MODULE,
	.open = results_open,
	.read = seq_read,
	.write = results_write,
	.llseek = seq_lseek,
	.release = single_release,
};

static int __init model_init(void)
{
	const struct powercc_provider provider = {
		.set_rate = set_rate,
		.change_ns = (u64)change_us * NSEC_PER_USEC,
	};

	qps = kvcalloc(QPS_MAX, sizeof(*qps), GFP_KERNEL);
	if (!qps)
		return -ENOMEM;

	device = powercc_register_device("model0", LINK_BPS, &provider, NULL);
	if (IS_ERR(device)) {
		kvfree(qps);
		return PTR_ERR(device);
	}

	link_start();
	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file_unsafe("qps", 0600, directory, NULL, &qps_fops);
	debugfs_create_file("results", 0600, directory, NULL, &results_fops);
	return 0;
}

static void __exit model_exit(void)
{
	debugfs_remove(directory);
	qps_set(NULL, 0);
	link_stop();
	powercc_unregister_device(device);
	kvfree(qps);
}

module_init(model_init);
module_exit(model_exit);

MODULE_DESCRIPTION("A modelled NIC that tests powercc's provider interface");
MODULE_LICENSE("Dual BSD/GPL");
