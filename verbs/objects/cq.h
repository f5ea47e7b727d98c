/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One of the program's CQs, from its creation to its end. */
#ifndef VERBS_CQ_H
#define VERBS_CQ_H

#include "../completion/events.h"

/* With the fields that only an extended CQ has. */
struct completion {
	struct ibv_wc wc;
	struct completion_extras {
		u64 ticks;
		u64 wallclock_ns;
		struct ibv_wc_tm_info tm_info;
		u32 flow_tag;
		u16 cvlan;
	} extras;
};

/* It lives as long as the program's CQ. Its pacer's lock guards it. */
struct cq {
	/* These are constant. */
	struct ibv_cq *verbs;
	struct pacer *pacer;
	struct cq_ex *extended; /* if the provider's CQ is an extended one, or NULL */
	bool polls_extended; /* the program made it so */

	/* A ring of the program's completions that the library has taken from the provider, or made. */
	struct completion *aside;
	u32 mask;
	u32 head;
	u32 tail;
	u32 unannounced; /* the last so many came after the last event */

	/* The paced QPs that send on it, by their index. Some places are NULL. */
	struct qp **qps;
	u32 qp_room;
	u32 qp_count;
	u32 first_vacancy; /* there is none before this */
	struct qp *failed_qps; /* whose requests are yet to be flushed */

	/* Of the segments in flight: */
	u32 awaited; /* those that will complete */
	u32 hidden; /* of those, the ones that the program will not see */
	u32 stamped; /* the ones whose RTT needs the NIC's timestamp */
	u32 spare; /* the entries that the CQ has for hidden ones */
	u64 emptied_ns; /* when it was last found empty, while the pacer needed the clock */
	bool woken; /* the poll follows an event, so a completion has only just come */

	struct cq_events events;
	struct pacer *assisted; /* that of a QP which receives here; not under the lock */
	struct cq *next; /* of the pacer's */
	enum process_reason verdict; /* for a new QP */
	bool dying;
};

static inline struct cq *cq_of(const struct context *context, const struct ibv_cq *verbs)
{
	struct cq *cq = context && verbs ? table_get(&context->cqs, verbs->handle) : NULL;

	return cq && cq->verbs == verbs ? cq : NULL;
}

/* Whether the library polls it. It must not where the program reads the provider's ring by itself. */
static inline bool cq_is_filtered(const struct cq *cq)
{
	return cq->qp_count && cq->verdict == PACED;
}

static inline u32 cq_aside_count(const struct cq *cq)
{
	return cq->tail - cq->head;
}

/* The program's @wanted may be shorter than this structure. */
struct ibv_cq_init_attr_ex cq_copy_attributes(const struct ibv_cq_init_attr_ex *wanted);

/* In place of the provider's function. */
struct ibv_cq_ex *cq_create_ex(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr);

/*
 * Takes on a CQ that the provider has made with channel_for_provider(), if @channel is not NULL.
 * Without the memory for that, it destroys the CQ and returns NULL.
 */
struct ibv_cq *cq_adopt(struct context *context, struct ibv_cq *verbs, struct channel *channel,
			enum process_reason verdict);

void cq_free(struct cq *cq);

/* The caller of the rest holds the pacer's lock. */

/* Sets @qp->index. Returns 0 or ENOMEM. */
int cq_add_qp(struct cq *cq, struct qp *qp);
void cq_remove_qp(struct cq *cq, const struct qp *qp);

/* Makes room aside for so many more. Returns 0 or ENOMEM. */
int cq_reserve(struct cq *cq, u32 count);

/* Removes the completions of a QP from those that are aside. */
void cq_purge(struct cq *cq, u32 qpn);

#endif
