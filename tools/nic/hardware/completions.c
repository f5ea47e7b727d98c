// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* CQEs, and the events that they raise. */
#include "../kernel/objects.h"
#include "../settings.h"
#include "../time/turns.h"

void nic_cq_event(struct nic_cq *cq)
{
	cq->arming = NIC_UNARMED;
	cq->events++;
	stats.events += !!to_cq(cq)->completions.file;
	event_raise(&to_cq(cq)->completions, 0);
}

void nic_cq_written(struct nic_cq *cq, bool solicited_or_error)
{
	stats.cqes++;
	turns_note_cqe();
	if (cq->arming == NIC_ARMED || (cq->arming == NIC_ARMED_SOLICITED && solicited_or_error))
		nic_cq_event(cq);
}

void nic_cq_overrun(struct nic_cq *cq)
{
	if (!to_cq(cq)->overrun)
		event_raise(&to_cq(cq)->async, IBV_EVENT_CQ_ERR);
	to_cq(cq)->overrun = true;
}

void complete(struct qp *qp, const struct nic_completion *done)
{
	struct nic_cq *cq = done->send ? qp->base.send_cq : qp->base.recv_cq;

	if (is_ideal(qp))
		return;
	if (!to_cq(cq)->overrun && options.provider->write_cqe(cq, &qp->base, done)) {
		stats.scattered += !!done->scattered;
		nic_cq_written(cq, done->solicited || done->status);
		return;
	}

	nic_cq_overrun(cq);
	/* The caller is still at work on the QP. */
	timer_set(&qp->connection.failure, now);
}
