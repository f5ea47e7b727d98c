// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Learns of each change to a QP as it happens. The RDMA core has no callback for that, so these are
 * kretprobes on rxe. Each probed function takes the QP first, and the core makes every driver begin
 * its own structure with the ib_qp.
 *
 * The handlers run with preemption off, and on some architectures with interrupts off.
 */
#include <linux/kprobes.h>
#include <linux/mutex.h>
#include <linux/ptrace.h>

#include "hooks.h"
#include "probes.h"
#include "qp.h"
#include "registrations.h"

/* Calls of one function that may be under way at once, beyond one on each CPU. They seldom sleep. */
#define SLEEPING_CALLS_MAX 512

/* Only rxe_modify_qp() has the last two. */
struct arguments {
	const struct ib_qp *ibqp;
	const struct ib_qp_attr *attr;
	int mask;
};

/**
 * struct probe - a function of rxe that changes a QP
 * @symbol: Its name.
 * @may_fail: It returns an error if it has changed nothing.
 * @state: What the QP is afterwards, unless its attributes say so.
 * @kretprobe: Registered while there is a port, because rxe may be unloaded without one.
 */
struct probe {
	const char *symbol;
	bool may_fail;
	enum softroce_qp_state state;
	struct kretprobe kretprobe;
};

static struct probe probes[] = {
	{ "rxe_modify_qp", true, SOFTROCE_QP_UNKNOWN },
	{ "rxe_qp_error", false, SOFTROCE_QP_STOPPED },
	/* After this, rxe_destroy_qp() waits for the packets that we hold. */
	{ "rxe_qp_chk_destroy", true, SOFTROCE_QP_DESTROYING },
	{ "rxe_destroy_qp", true, SOFTROCE_QP_GONE },
};

/* Guards the count, and the registration. */
static DEFINE_MUTEX(probes_lock);
static unsigned int ports;

static int save_arguments(struct kretprobe_instance *call, struct pt_regs *regs)
{
	*(struct arguments *)call->data = (struct arguments){
		.ibqp = (void *)regs_get_kernel_argument(regs, 0),
		.attr = (void *)regs_get_kernel_argument(regs, 1),
		.mask = (int)regs_get_kernel_argument(regs, 2),
	};
	return 0;
}

static int report_change(struct kretprobe_instance *call, struct pt_regs *regs)
{
	const struct arguments *arguments = (struct arguments *)call->data;
	const struct kretprobe *kretprobe = get_kretprobe(call);
	const struct ib_qp *ibqp = arguments->ibqp;
	const struct probe *probe;
	struct softroce_port *port;

	/* It is being unregistered. */
	if (!kretprobe)
		return 0;

	probe = container_of(kretprobe, struct probe, kretprobe);
	if (ibqp->qp_type != IB_QPT_RC || (probe->may_fail && (int)regs_return_value(regs)))
		return 0;

	rcu_read_lock();
	port = softroce_hooks_find_device(ibqp->device);
	if (port && probe->state == SOFTROCE_QP_UNKNOWN)
		softroce_qp_modified(port, ibqp, arguments->attr, arguments->mask);
	else if (port)
		softroce_qp_ended(port, ibqp->qp_num, probe->state);
	rcu_read_unlock();
	return 0;
}

static void list_kretprobes(struct kretprobe **list)
{
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		list[i] = &probes[i].kretprobe;
}

static int register_probes(void)
{
	struct kretprobe *list[ARRAY_SIZE(probes)];
	int err;

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		probes[i].kretprobe = (struct kretprobe){
			.kp.symbol_name = probes[i].symbol,
			.entry_handler = save_arguments,
			.handler = report_change,
			.data_size = sizeof(struct arguments),
			.maxactive = (int)num_possible_cpus() + SLEEPING_CALLS_MAX,
		};
	}
	list_kretprobes(list);
	err = register_kretprobes(list, ARRAY_SIZE(list));
	if (err)
		return err;

	err = softroce_registrations_guard();
	if (err)
		unregister_kretprobes(list, ARRAY_SIZE(list));
	return err;
}

static void unregister_probes(void)
{
	struct kretprobe *list[ARRAY_SIZE(probes)];

	softroce_registrations_unguard();
	list_kretprobes(list);
	unregister_kretprobes(list, ARRAY_SIZE(list));
}

/* For each new port, before it sees a packet. May sleep. */
int softroce_probes_get(void)
{
	int err;

	/* There the handlers could not take a spinlock. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return -EOPNOTSUPP;

	mutex_lock(&probes_lock);
	err = ports ? 0 : register_probes();
	ports += !err;
	mutex_unlock(&probes_lock);
	return err;
}

void softroce_probes_put(void)
{
	mutex_lock(&probes_lock);
	if (!--ports)
		unregister_probes();
	mutex_unlock(&probes_lock);
}
