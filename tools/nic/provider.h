/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the model needs to know about one vendor's kernel driver and NIC. The core checks commands
 * as ib_uverbs does, and runs the RC transport. A back end in providers/ translates the driver's
 * data in the commands, the doorbells, the WQEs and the CQEs.
 *
 * The core owns every object, and calls every operation with the model's one lock held. Errors are
 * negative errnos. A back end may hang one malloc()ed block on an object's @priv, which the core
 * frees with the object.
 */
#ifndef POWERCC_NIC_PROVIDER_H
#define POWERCC_NIC_PROVIDER_H

#include <infiniband/verbs.h>
#include <rdma/ib_user_verbs.h>
#include <sys/queue.h>
#include <util/types.h>

#define NIC_MAX_SGE 64
#define NIC_MAX_INLINE 1024
/* The most that a NIC puts into a CQE in place of the program's buffer. */
#define NIC_MAX_SCATTER 64

static inline void *user_pointer(u64 address)
{
	return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/*
 * The driver's part of a command. Both point to zero-padded copies of NIC_UDATA_SIZE bytes, so a
 * back end may use a newer structure than the provider's. The lengths are the provider's.
 */
#define NIC_UDATA_SIZE 1024
struct nic_udata {
	const void *in;
	void *out;
	size_t in_length;
	size_t out_length;
};

struct nic_context {
	const struct nic_provider *provider;
	unsigned int device; /* 0 for mlx5_0 */
	LIST_HEAD(, nic_qp) qps;
	LIST_HEAD(, nic_cq) cqs;
	void *priv;
};

/* What all objects start with. */
struct nic_object {
	struct nic_context *context;
	u32 handle; /* from 1, unique in the process; also the QP's, CQ's, SRQ's or PD's number */
	void *priv;
};

struct nic_pd {
	struct nic_object object;
};

struct nic_mr {
	struct nic_object object;
	u64 start; /* where the process has the memory */
	u64 length;
};

enum nic_arming {
	NIC_UNARMED,
	NIC_ARMED_SOLICITED,
	NIC_ARMED
};

struct nic_cq {
	struct nic_object object;

	LIST_ENTRY(nic_cq) link;
	u32 cqe; /* as asked for; the back end sets what the driver would report */
	u32 flags; /* IB_UVERBS_CQ_FLAGS_* */
	enum nic_arming arming; /* the back end arms, and an event disarms */
	u32 events; /* completion events so far */
};

struct nic_srq {
	struct nic_object object;
	u32 max_wr, max_sge; /* as asked for; the back end sets what the driver would report */
	u32 limit;
};

struct nic_qp {
	struct nic_object object;

	LIST_ENTRY(nic_qp) link;
	struct nic_cq *send_cq, *recv_cq;
	struct nic_srq *srq;
	struct ibv_qp_cap cap; /* as asked for; the back end sets what the driver would report */
	bool sq_sig_all;
	enum ibv_qp_state state;
	/* A READ or an atomic, or a SEND received, of at most so many bytes goes to the CQE. */
	u32 send_scatter, recv_scatter;
};

/* A send WQE. It comes zeroed up to @sge. */
struct nic_send {
	u64 cookie[2]; /* the back end's, for the CQE: the WQE's index, say */
	enum ibv_wr_opcode opcode;
	unsigned int flags; /* IBV_SEND_*; the core does not add sq_sig_all */
	enum ibv_wc_status status; /* set it for a malformed WQE, which then fails in its turn */
	__be32 imm_data;
	u32 invalidate_rkey; /* for IBV_WR_SEND_WITH_INV and IBV_WR_LOCAL_INV */
	u32 rkey;
	u64 remote_addr;
	u64 compare_add, swap;
	struct {
		u32 rkey, new_rkey; /* the window is found by the upper 24 bits of @rkey */
		u32 lkey; /* of the region */
		unsigned int access; /* IBV_ACCESS_* */
		u64 addr, length;
	} bind;
	u32 inline_length; /* with IBV_SEND_INLINE */
	u32 num_sge;
	union {
		struct ibv_sge sge[NIC_MAX_SGE];
		u8 inline_data[NIC_MAX_INLINE];
	};
};

/* A receive WQE. It comes zeroed up to @sge. */
struct nic_recv {
	u64 cookie[2];
	u32 num_sge;
	struct ibv_sge sge[NIC_MAX_SGE];
};

struct nic_completion {
	const struct nic_send *send; /* one of these two is NULL */
	const struct nic_recv *recv;
	enum ibv_wc_status status;
	u32 byte_len;
	const void *scattered; /* or NULL: @byte_len bytes that belong in the CQE */
	/* For a receive: */
	enum ibv_wr_opcode opcode; /* the sender's */
	__be32 imm_data;
	u32 invalidated_rkey;
	u32 src_qp;
	bool solicited;
};

struct ib_uverbs_ioctl_hdr;

struct nic_provider {
	const char *name; /* as tools/nic/run has it, whose table holds what sysfs shows */
	bool has_sqd;
	bool hides_path; /* ibv_query_qp() reports no address vector */

	/* The driver's part of each command. Any may be NULL; without create_srq there are no SRQs. */
	int (*alloc_context)(struct nic_context *context, struct nic_udata *udata);
	/* @attr comes with the core's limits, and the vendor's are to be added. */
	void (*query_device)(struct nic_context *context,
			     struct ib_uverbs_ex_query_device_resp *attr, struct nic_udata *udata);
	/* mmap() of the device gives zeroed memory, and this says where. */
	int (*mapped)(struct nic_context *context, u64 offset, void *memory, size_t length);
	/* For the driver's own methods. Without it, or for others, -EPROTONOSUPPORT. */
	int (*ioctl)(struct nic_context *context, struct ib_uverbs_ioctl_hdr *request);
	int (*alloc_pd)(struct nic_pd *pd, struct nic_udata *udata);
	int (*reg_mr)(struct nic_mr *mr, struct nic_udata *udata);
	int (*create_cq)(struct nic_cq *cq, struct nic_udata *udata);
	int (*resize_cq)(struct nic_cq *cq, u32 cqe, struct nic_udata *udata);
	int (*create_srq)(struct nic_srq *srq, struct nic_udata *udata);
	int (*create_qp)(struct nic_qp *qp, struct nic_udata *udata);
	/*
	 * After the core's checks and before it changes anything: qp->state is the old one, and
	 * attr->qp_state the new one, also without IBV_QP_STATE. It may refuse, or round @attr. On
	 * the way to IBV_QPS_RESET it rewinds its queues.
	 */
	int (*modify_qp)(struct nic_qp *qp, struct ib_uverbs_modify_qp *attr,
			 struct nic_udata *udata);
	void (*destroy_qp)(struct nic_qp *qp);
	/* Before the core frees any object, also a QP. */
	void (*release)(struct nic_object *object);

	/*
	 * Looks at the doorbell registers and records, calls nic_qp_doorbell() and arms CQs. It runs
	 * before each spin lock is taken or released, before each command, and whenever the clock
	 * moves, so it must be quick. Threads take turns at those points. A register that all queues
	 * share is therefore written at most once between two calls, if the provider takes or
	 * releases a spin lock between its writes: take its value with an atomic exchange.
	 */
	void (*read_doorbells)(struct nic_context *context);
	/* Each consumes the next WQE, or returns false. */
	bool (*next_send)(struct nic_qp *qp, struct nic_send *send);
	bool (*next_recv)(struct nic_qp *qp, struct nic_recv *recv); /* from qp->srq, if any */
	/*
	 * Writes a CQE, for a signalled or a failed request, or a receive. The core then raises the
	 * event, if @cq is armed for it. Returns false if @cq is full, which is an overrun.
	 */
	bool (*write_cqe)(struct nic_cq *cq, struct nic_qp *qp, const struct nic_completion *done);
	/*
	 * NULL for a NIC that completes each WQE of a QP in error, also those posted later, with
	 * IBV_WC_WR_FLUSH_ERR. Otherwise the core forgets the WQEs that it holds, and calls this: once
	 * as the QP enters the error state, after the failed request's CQE. It may write what it
	 * likes and call nic_cq_written(), or call nic_qp_flush(), then or later.
	 */
	void (*flush)(struct nic_qp *qp);
};

/* Each back end names itself once with this. */
#define NIC_PROVIDER(provider)                                             \
	static void __attribute__((constructor(101))) add_##provider(void) \
	{                                                                  \
		nic_add_provider(&(provider));                             \
	}
void nic_add_provider(const struct nic_provider *provider);

/* Each returns NULL if @context has none of that number. */
struct nic_qp *nic_find_qp(struct nic_context *context, u32 number);
struct nic_cq *nic_find_cq(struct nic_context *context, u32 number);
struct nic_srq *nic_find_srq(struct nic_context *context, u32 number);

enum nic_queue {
	NIC_SEND_QUEUE,
	NIC_RECV_QUEUE
};

/* There are new WQEs. Receives are fetched as needed, so theirs matters only for flushing. */
void nic_qp_doorbell(struct nic_qp *qp, enum nic_queue queue);
/* Whether the core has fetched WQEs of @queue that are not complete. */
bool nic_qp_holds_wqes(struct nic_qp *qp, enum nic_queue queue);
/* Completes all WQEs of a QP in error, those that the core had fetched first, as flushed. */
void nic_qp_flush(struct nic_qp *qp);
/* For a CQE that the core did not ask for: raises the event if @cq is armed for it. */
void nic_cq_written(struct nic_cq *cq, bool solicited_or_error);
/* For such a CQE that finds @cq full. */
void nic_cq_overrun(struct nic_cq *cq);
/* Raises a completion event now, and disarms. */
void nic_cq_event(struct nic_cq *cq);
/* After a WQE was taken from @srq: raises the limit's event if it is due. */
void nic_srq_level(struct nic_srq *srq, u32 wqes_left);
/* The NIC's own clock, which drifts, in ticks of NIC_CLOCK_KHZ. */
#define NIC_CLOCK_KHZ 1000000
u64 nic_timestamp(void);
bool nic_has_timestamps(void);

/* For a back end that is entered by itself, as from a signal that a doorbell raised. */
void nic_lock(void);
void nic_unlock(void);

static inline u32 nic_power_of_two(u32 at_least)
{
	return at_least > 1 ? 1U << (32 - __builtin_clz(at_least - 1)) : 1;
}

#endif
