// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Asks the RDMA core about a local QP, which needs none of rxe's private structures. */
#include <rdma/ib_verbs.h>
#include <rdma/restrack.h>

#include "query.h"

/* IBA: a QP's timeout is 4.096 us * 2^timeout, and 0 is none. */
#define TIMEOUT_UNIT_NS 4096ULL

#define ATTRIBUTES                                                                  \
	(IB_QP_STATE | IB_QP_AV | IB_QP_DEST_QPN | IB_QP_PATH_MTU | IB_QP_TIMEOUT | \
	 IB_QP_RETRY_CNT | IB_QP_MAX_QP_RD_ATOMIC)

/* The entry holds the thread that made the QP. That may have exited, and its process too. */
static void find_owner(const struct rdma_restrack_entry *res, struct powercc_owner *owner)
{
	struct task_struct *process;

	*owner = (struct powercc_owner){};
	if (rdma_is_kernel_res(res)) {
		strscpy(owner->command, res->kern_name ?: "", sizeof(owner->command));
	} else if (res->task) {
		owner->pid = get_task_pid(res->task, PIDTYPE_TGID);
		rcu_read_lock();
		process = pid_task(owner->pid, PIDTYPE_TGID);
		if (process)
			get_task_comm(owner->command, process);
		rcu_read_unlock();
	}
}

/*
 * Returns -ENOENT if there is no such QP or, on recent kernels, if it is being destroyed. @owner may
 * be NULL; after a success, the caller puts its pid. May sleep.
 */
int softroce_query(struct ib_device *ibdev, u32 qpn, struct softroce_qp_facts *facts,
		   struct powercc_owner *owner)
{
	struct rdma_restrack_entry *res = rdma_restrack_get_byid(ibdev, RDMA_RESTRACK_QP, qpn);
	struct ib_qp_init_attr init_attr;
	struct ib_qp_attr attr;
	unsigned long ticks;
	struct ib_qp *qp;
	int err;

	if (IS_ERR(res))
		return (int)PTR_ERR(res);

	qp = container_of(res, struct ib_qp, res);
	err = qp->qp_type == IB_QPT_RC ? ib_query_qp(qp, &attr, ATTRIBUTES, &init_attr) : -EINVAL;
	if (!err && owner)
		find_owner(res, owner);
	/* At once: the reference keeps the QP from being destroyed. */
	rdma_restrack_put(res);
	if (err)
		return err;

	memcpy(&facts->remote, &rdma_ah_read_grh(&attr.ah_attr)->dgid, sizeof(facts->remote));
	facts->sends = attr.qp_state == IB_QPS_RTS || attr.qp_state == IB_QPS_SQD;
	facts->receives = facts->sends || attr.qp_state == IB_QPS_RTR;
	facts->transport.mtu = max(ib_mtu_enum_to_int(attr.path_mtu), 0);
	facts->remote_qpn = attr.dest_qp_num;
	/* rxe's timer counts whole ticks, and at least one. */
	ticks = max(nsecs_to_jiffies(TIMEOUT_UNIT_NS << attr.timeout), 1UL);
	facts->transport.timeout_ns = attr.timeout ? (u64)ticks * TICK_NSEC : 0;
	facts->transport.retries = attr.retry_cnt;
	facts->transport.max_rd_atomic = attr.max_rd_atomic;
	return 0;
}
