// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads what the RDMA core knows of a local QP, which needs none of rxe's private structures. */
#include <linux/uaccess.h>
#include <net/sock.h>
#include <rdma/restrack.h>

#include <transport/psn.h>

#include "query.h"

/* IBA: a QP's timeout is 4.096 us * 2^timeout, and 0 is none. */
#define TIMEOUT_UNIT_NS 4096ULL

/* rxe's timer counts whole ticks, and at least one. */
static u64 timeout_ns(u8 timeout)
{
	unsigned long ticks = max(nsecs_to_jiffies(TIMEOUT_UNIT_NS << timeout), 1UL);

	return timeout ? (u64)ticks * TICK_NSEC : 0;
}

/* Takes those of the attributes that @mask names. */
void softroce_read_attributes(struct softroce_transport *transport, const struct ib_qp_attr *attr,
			      int mask)
{
	if (mask & IB_QP_PATH_MTU)
		transport->mtu = max(ib_mtu_enum_to_int(attr->path_mtu), 0);
	if (mask & IB_QP_TIMEOUT)
		transport->timeout_ns = timeout_ns(attr->timeout);
	if (mask & IB_QP_RETRY_CNT)
		transport->retries = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		transport->rnr_retries = attr->rnr_retry;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		transport->max_rd_atomic = attr->max_rd_atomic;
}

/*
 * The QP holds the thread that made it. That may have exited, and its process too. The caller puts
 * the owner's pid.
 */
void softroce_find_owner(const struct ib_qp *ibqp, struct powercc_owner *owner)
{
	const struct rdma_restrack_entry *res = &ibqp->res;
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
	const int mask = IB_QP_STATE | IB_QP_AV | IB_QP_DEST_QPN | SOFTROCE_TRANSPORT_ATTRIBUTES;
	struct rdma_restrack_entry *res = rdma_restrack_get_byid(ibdev, RDMA_RESTRACK_QP, qpn);
	struct ib_qp_init_attr init_attr;
	struct ib_qp_attr attr;
	struct ib_qp *qp;
	int err;

	if (IS_ERR(res))
		return (int)PTR_ERR(res);

	qp = container_of(res, struct ib_qp, res);
	err = qp->qp_type == IB_QPT_RC ? ib_query_qp(qp, &attr, mask, &init_attr) : -EINVAL;
	if (!err && owner)
		softroce_find_owner(qp, owner);
	/* At once: the reference keeps the QP from being destroyed. */
	rdma_restrack_put(res);
	if (err)
		return err;

	facts->state = attr.qp_state;
	memcpy(&facts->remote, &rdma_ah_read_grh(&attr.ah_attr)->dgid, sizeof(facts->remote));
	facts->remote_qpn = attr.dest_qp_num;
	/* rxe has rounded it up to a power of two. */
	attr.max_rd_atomic = attr.max_rd_atomic / 2 + 1;
	softroce_read_attributes(&facts->transport, &attr, mask);
	return 0;
}

/*
 * The number of the QP of @ibdev that sends from @socket, or 0 if there is none. rxe keeps either
 * the number in the socket, or a pointer to the QP. Other sockets may have anything there.
 */
u32 softroce_socket_qpn(const struct sock *socket, const struct ib_device *ibdev)
{
	const struct ib_qp *ibqp = socket->sk_user_data;
	struct ib_device *device;

	if ((uintptr_t)ibqp <= POWERCC_QPN_MAX)
		return (uintptr_t)ibqp;
	return !get_kernel_nofault(device, &ibqp->device) && device == ibdev ? ibqp->qp_num : 0;
}
