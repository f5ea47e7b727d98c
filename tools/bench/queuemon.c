// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * usage: queuemon NETDEV
 * Prints "time_ns backlog_packets sent_packets dropped_packets" for the root qdisc until it is
 * killed. A shell loop around tc would itself be a load on the guest's one CPU.
 */
#include <err.h>
#include <libmnl/libmnl.h>
#include <linux/gen_stats.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

/* Not a multiple of the kernel's tick, so that the samples do not keep step with it. */
#define PERIOD_NS 7300000
#define REPLY_BYTES 8192

static volatile sig_atomic_t stopped;

static void stop(int number)
{
	stopped = number;
}

static int keep_attribute(const struct nlattr *attr, void *data)
{
	const void **payloads = data;

	if (mnl_attr_get_type(attr) <= TCA_STATS_MAX)
		payloads[mnl_attr_get_type(attr)] = mnl_attr_get_payload(attr);
	return MNL_CB_OK;
}

static int print_statistics(const struct nlattr *attr, void *data __attribute__((unused)))
{
	const void *payloads[TCA_STATS_MAX + 1] = {};
	const struct gnet_stats_basic *basic;
	const struct gnet_stats_queue *queue;
	struct timespec now;

	if (mnl_attr_get_type(attr) != TCA_STATS2)
		return MNL_CB_OK;

	mnl_attr_parse_nested(attr, keep_attribute, payloads);
	basic = payloads[TCA_STATS_BASIC];
	queue = payloads[TCA_STATS_QUEUE];
	if (!basic || !queue)
		errx(1, "the qdisc has no statistics");

	clock_gettime(CLOCK_REALTIME, &now);
	printf("%ld%09ld %u %u %u\n", now.tv_sec, now.tv_nsec, queue->qlen, basic->packets,
	       queue->drops);
	return MNL_CB_OK;
}

static int print_qdisc(const struct nlmsghdr *reply, void *data)
{
	return mnl_attr_parse(reply, sizeof(struct tcmsg), print_statistics, data);
}

int main(int argc, char **argv)
{
	const struct timespec period = { .tv_nsec = PERIOD_NS };
	struct {
		struct nlmsghdr header;
		struct tcmsg qdisc;
	} request = {
		.header = { .nlmsg_len = sizeof(request),
			    .nlmsg_type = RTM_GETQDISC,
			    .nlmsg_flags = NLM_F_REQUEST | NLM_F_ECHO },
		.qdisc = { .tcm_parent = TC_H_ROOT },
	};
	struct mnl_socket *netlink;
	char reply[REPLY_BYTES];
	ssize_t length;

	if (argc != 2)
		errx(2, "usage: queuemon NETDEV");
	request.qdisc.tcm_ifindex = (int)if_nametoindex(argv[1]);
	if (!request.qdisc.tcm_ifindex)
		err(1, "%s", argv[1]);
	netlink = mnl_socket_open(NETLINK_ROUTE);
	if (!netlink)
		err(1, "netlink");

	signal(SIGTERM, stop);
	while (!stopped) {
		nanosleep(&period, NULL);
		if (mnl_socket_sendto(netlink, &request, sizeof(request)) < 0)
			err(1, "asking for the qdisc");
		length = mnl_socket_recvfrom(netlink, reply, sizeof(reply));
		if (length < 0 || mnl_cb_run(reply, length, 0, 0, print_qdisc, NULL) < 0)
			err(1, "reading the qdisc");
	}
	return 0;
}
