// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A driver written against provider.h of 0.1.0. It uses every function and every member there.
 * Its device, released0, has one QP. In /sys/module/released_nic/parameters/:
 *
 *	rate_bps	the rate that the QP was last given
 *	report		takes "RTT_NS MARKED LOST APP_LIMITED", and reports that
 */
#include <linux/module.h>
#include <linux/pid.h>
#include <net/ipv6.h>

#include <powercc/provider.h>

#define FIRST_LINK_BPS 10000000000ULL
#define LINK_BPS 25000000000ULL
#define LOCAL_ADDRESS 0xc0000201 /* 192.0.2.1 */
#define REMOTE_ADDRESS 0xc0000202
#define QPN 17

static unsigned long long rate_bps;
module_param(rate_bps, ullong, 0444);

static struct powercc_device *device;

/* The lock of the module's parameters guards it. */
static struct powercc_qp *qp;

static int set_rate(void *context, u64 new_bps)
{
	unsigned long long *limiter = context;

	WRITE_ONCE(*limiter, new_bps);
	return 0;
}

static const struct powercc_provider provider = {
	.set_rate = set_rate,
	.change_ns = 50 * NSEC_PER_USEC,
	.packets = NULL,
};

static int report_set(const char *text, const struct kernel_param *param)
{
	struct powercc_report report = { .time_ns = ktime_get_ns() };
	int marked, lost, app_limited;

	if (!qp)
		return -ENODEV;
	if (sscanf(text, "%llu %d %d %d", &report.rtt_ns, &marked, &lost, &app_limited) != 4)
		return -EINVAL;

	report.marked = marked;
	report.lost = lost;
	report.app_limited = app_limited;
	powercc_report(qp, &report, 1);
	return 0;
}

static const struct kernel_param_ops report_ops = { .set = report_set };
module_param_cb(report, &report_ops, NULL, 0200);

static void publish_qp(struct powercc_qp *new_qp)
{
	kernel_param_lock(THIS_MODULE);
	qp = new_qp;
	kernel_param_unlock(THIS_MODULE);
}

static int add_qp(void)
{
	const struct powercc_owner owner = { .pid = task_tgid(current), .command = "released" };
	struct powercc_path path = { .remote_qpn = 1017, .dscp = 26 };
	struct powercc_qp *added;

	ipv6_addr_set_v4mapped(htonl(LOCAL_ADDRESS), &path.local);
	ipv6_addr_set_v4mapped(htonl(REMOTE_ADDRESS), &path.remote);
	added = powercc_add_qp(device, QPN, &path, &owner, &rate_bps);
	if (IS_ERR(added))
		return PTR_ERR(added);
	publish_qp(added);
	return 0;
}

static int __init released_init(void)
{
	int err;

	device = powercc_register_device("unnamed0", FIRST_LINK_BPS, &provider, NULL);
	if (IS_ERR(device))
		return PTR_ERR(device);

	err = powercc_rename_device(device, "released0");
	if (!err)
		err = powercc_set_link(device, LINK_BPS, true);
	if (!err)
		err = add_qp();
	if (err)
		powercc_unregister_device(device);
	return err;
}

static void __exit released_exit(void)
{
	struct powercc_qp *last = qp;

	publish_qp(NULL);
	powercc_remove_qp(last);
	powercc_unregister_device(device);
}

module_init(released_init);
module_exit(released_exit);

MODULE_DESCRIPTION("A driver for the provider interface of powercc 0.1.0");
MODULE_LICENSE("Dual BSD/GPL");
