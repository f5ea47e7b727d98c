// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Keeps a retransmission from registering memory a second time. When rxe goes back in its send queue,
 * it executes every REG_MR and BIND_MW on its way again, and that fails the QP. These requests send
 * no packet, so only a kprobe can step in: it makes rxe's function return at once, with success.
 *
 * To ignore the function's error would not do. If the peer has invalidated the region meanwhile, the
 * repeat succeeds. It then opens the memory to the peer again, and fails the next registration.
 */
#include <linux/kprobes.h>
#include <linux/ptrace.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_user_rxe.h>

#include "hooks.h"
#include "port.h"
#include "registrations.h"

/* rxe's wqe_state_done. Going back leaves a request in this state, and posting one resets it. */
#define WQE_STATE_DONE 3

/* Each takes the QP and the work request, and returns 0 or an error. */
static const char *const symbols[] = { "rxe_reg_fast_mr", "rxe_bind_mw" };

static struct kprobe kprobes[ARRAY_SIZE(symbols)];

static bool device_is_paced(const struct ib_device *ibdev)
{
	const struct powercc_params *params;
	const struct softroce_port *port;
	bool paced = false;

	rcu_read_lock();
	port = softroce_hooks_find_device(ibdev);
	if (port) {
		params = &powercc_device_config(port->dev)->params;
		paced = params->enable && !params->observe_only;
	}
	rcu_read_unlock();
	return paced;
}

/* Runs in place of rxe's function, and returns to its caller. */
static notrace int succeed(void)
{
	return 0;
}

/* A program can write the state of its own requests, but gains only that one of them does nothing. */
static int skip_if_done(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct ib_qp *ibqp = (void *)regs_get_kernel_argument(regs, 0);
	const struct rxe_send_wqe *wqe = (void *)regs_get_kernel_argument(regs, 1);

	if (READ_ONCE(wqe->state) != WQE_STATE_DONE || !device_is_paced(ibqp->device))
		return 0;

	instruction_pointer_set(regs, (unsigned long)succeed);
	return 1;
}

/* A kprobe without a post handler may become a jump, which ignores a new instruction pointer. */
static void stay_unoptimized(struct kprobe *kprobe, struct pt_regs *regs, unsigned long flags)
{
}

static void list_kprobes(struct kprobe **list)
{
	for (size_t i = 0; i < ARRAY_SIZE(kprobes); i++)
		list[i] = &kprobes[i];
}

int softroce_registrations_guard(void)
{
	struct kprobe *list[ARRAY_SIZE(kprobes)];

	for (size_t i = 0; i < ARRAY_SIZE(kprobes); i++) {
		kprobes[i] = (struct kprobe){
			.symbol_name = symbols[i],
			.pre_handler = skip_if_done,
			.post_handler = stay_unoptimized,
		};
	}
	list_kprobes(list);
	return register_kprobes(list, ARRAY_SIZE(list));
}

void softroce_registrations_unguard(void)
{
	struct kprobe *list[ARRAY_SIZE(kprobes)];

	list_kprobes(list);
	unregister_kprobes(list, ARRAY_SIZE(list));
	/* A task may have been preempted on its way through succeed(). */
	synchronize_rcu_tasks();
}
