/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* ibv_start_poll() and its kin: the provider's, for the library, and the library's, for the program. */
#ifndef VERBS_CQ_EX_H
#define VERBS_CQ_EX_H

#include "../objects/cq.h"

/* Those that the library can pass on. */
#define CQ_EX_FIELDS (2ULL * IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK - 1)

struct cq_ex {
	struct ibv_cq_ex provider; /* for its functions; constant, as is the next */
	bool stamps; /* its timestamps are those of the pacer's clock */

	/* Held from the start of the program's poll to its end, and taken before the pacer's lock. */
	struct lock reader;
	struct completion current;

	/* Under the pacer's lock. */
	pthread_t reading_thread;
	bool is_read;
	bool deferred; /* a poll for the library has had to wait */
};

/* The provider's polls write wr_id and status into the CQ, where the program may be reading them. */
static inline bool cq_ex_is_read_elsewhere(const struct cq_ex *extended)
{
	return extended->is_read && !pthread_equal(extended->reading_thread, pthread_self());
}

/* Sets @cq->extended, which the CQ then owns. Returns 0 or ENOMEM. */
int cq_ex_init(struct cq *cq, bool for_program, bool stamps);

/* The caller of these holds the pacer's lock. */

/* Makes @completion the one that the program reads. */
void cq_ex_show(struct cq *cq, const struct completion *completion);

/* As ibv_poll_cq(). */
int cq_ex_poll(struct cq *cq, int most, struct ibv_wc *wcs, struct completion_extras *extras);

#endif
