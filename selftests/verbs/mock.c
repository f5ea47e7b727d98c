// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include <util/fixed.h>

#include "mock.h"

#define EXPORT __attribute__((visibility("default")))

/* As ConnectX-4's, and narrow enough to wrap in a test. */
#define CLOCK_KHZ 156250
#define STAMP_MASK 0xfffff

struct entry {
	struct ibv_wc wc;
	struct mock_qp *qp;
	u64 due_ns;
};

struct mock_cq {
	struct ibv_cq_ex verbs;
	struct entry *entries;
	u64 head, tail;
	struct entry current;
	bool armed;
};

struct mock_qp {
	struct ibv_qp verbs;
	struct mock_cq *cq;
	struct ibv_qp_attr attr;
	u32 reads;
	u64 receive_id; /* of one that waits, or 0 */
	bool was_ready;
};

struct mock mock = { .bottleneck_bps = 100000000000, .rtt_ns = 10000, .now_ns = 1ULL << 60 };
struct ibv_device mock_device = { .name = "mock0", .ibdev_path = "/nonexistent" };

static u64 free_at_ns;
static u32 handles;

EXPORT int clock_gettime(clockid_t clock, struct timespec *time)
{
	u64 now_ns = __atomic_load_n(&mock.now_ns, __ATOMIC_RELAXED);

	*time = (struct timespec){ now_ns / NSEC_PER_SEC, now_ns % NSEC_PER_SEC };
	return clock != CLOCK_MONOTONIC;
}

static int post_one(struct mock_qp *qp, const struct ibv_send_wr *wr)
{
	bool reads = wr->opcode == IBV_WR_RDMA_READ;
	struct mock_cq *cq = qp->cq;
	u64 bytes = 0;

	if (wr->opcode && wr->opcode == mock.refused_opcode)
		return EINVAL;
	if (mock.raises)
		raise(mock.raises);
	/* As mlx5. */
	if (!qp->was_ready)
		return ENOMEM;
	if (qp->verbs.qp_num == mock.stuck_qpn)
		return 0;
	for (int i = 0; i < wr->num_sge; i++)
		bytes += wr->sg_list[i].length;

	mock.posts++;
	mock.longest_bytes = powercc_max(mock.longest_bytes, bytes);
	mock.longest_queue_ns =
		powercc_max(mock.longest_queue_ns, powercc_excess(free_at_ns, mock.now_ns));
	mock.fenced_posts += !!(wr->send_flags & IBV_SEND_FENCE);
	mock.solicited_posts += !!(wr->send_flags & IBV_SEND_SOLICITED);
	mock.most_reads = powercc_max(mock.most_reads, qp->reads += reads);
	free_at_ns = powercc_max(free_at_ns, mock.now_ns) +
		     powercc_send_time_ns(bytes, mock.bottleneck_bps);

	if (cq->tail - cq->head == (u64)cq->verbs.cqe)
		abort();
	cq->entries[cq->tail++ % cq->verbs.cqe] = (struct entry){
		.wc = { .wr_id = wr->wr_id,
			.status = qp->attr.qp_state == IBV_QPS_ERR ? IBV_WC_WR_FLUSH_ERR :
								     IBV_WC_SUCCESS,
			.opcode = reads ? IBV_WC_RDMA_READ : IBV_WC_RDMA_WRITE,
			.byte_len = reads ? bytes : 0,
			.qp_num = qp->verbs.qp_num },
		.qp = qp,
		.due_ns = free_at_ns + mock.rtt_ns,
	};
	return 0;
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	for (*bad = wr; *bad; *bad = (*bad)->next) {
		if (post_one((struct mock_qp *)qp, *bad))
			return EINVAL;
	}
	return 0;
}

/* Only these raise an event, as the others come when nothing here runs. */
static void flush_receive(struct mock_qp *qp)
{
	struct mock_cq *cq = qp->cq;

	if (!qp->receive_id || qp->attr.qp_state != IBV_QPS_ERR)
		return;
	cq->entries[cq->tail++ % cq->verbs.cqe] =
		(struct entry){ .wc = { .wr_id = qp->receive_id, .status = IBV_WC_WR_FLUSH_ERR },
				.qp = qp };
	qp->receive_id = 0;
	if (cq->armed)
		eventfd_write(cq->verbs.channel->fd, 1);
	cq->armed = false;
}

static int post_recv(struct ibv_qp *verbs, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	struct mock_qp *qp = (struct mock_qp *)verbs;

	*bad = wr;
	if (mock.refuses_in_error && qp->attr.qp_state == IBV_QPS_ERR)
		return EINVAL;
	qp->receive_id = wr->wr_id;
	flush_receive(qp);
	return 0;
}

static int next_poll(struct ibv_cq_ex *verbs)
{
	struct mock_cq *cq = (struct mock_cq *)verbs;

	if (cq->head == cq->tail || cq->entries[cq->head % verbs->cqe].due_ns > mock.now_ns)
		return ENOENT;
	cq->current = cq->entries[cq->head++ % verbs->cqe];
	cq->current.qp->reads -= cq->current.wc.opcode == IBV_WC_RDMA_READ;
	verbs->wr_id = cq->current.wc.wr_id;
	verbs->status = cq->current.wc.status;
	return 0;
}

static int poll_cq(struct ibv_cq *verbs, int most, struct ibv_wc *wcs)
{
	int count = 0;

	while (count < most && !next_poll((struct ibv_cq_ex *)verbs))
		wcs[count++] = ((struct mock_cq *)verbs)->current.wc;
	return count;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

static int req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	((struct mock_cq *)cq)->armed = true;
	return 0;
}

static int start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attr)
{
	return next_poll(cq);
}

static void end_poll(struct ibv_cq_ex *cq)
{
}

#define READER(type, field)                                      \
	static type read_##field(struct ibv_cq_ex *cq)           \
	{                                                        \
		return ((struct mock_cq *)cq)->current.wc.field; \
	}

READER(enum ibv_wc_opcode, opcode)
READER(uint32_t, vendor_err)
READER(uint32_t, byte_len)
READER(uint32_t, qp_num)
READER(unsigned int, wc_flags)

static uint64_t read_completion_ts(struct ibv_cq_ex *cq)
{
	u64 ticks =
		powercc_mul_div(((struct mock_cq *)cq)->current.due_ns, CLOCK_KHZ, NSEC_PER_MSEC);

	return powercc_mul_div(ticks, 1000000 + mock.drift_ppm, 1000000) & STAMP_MASK;
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	struct mock_cq *cq = calloc(1, sizeof(*cq));

	cq->entries = calloc(attr->cqe, sizeof(*cq->entries));
	cq->verbs = (struct ibv_cq_ex){
		.context = context,
		.channel = attr->channel,
		.handle = handles++,
		.cqe = attr->cqe,
		.start_poll = start_poll,
		.next_poll = next_poll,
		.end_poll = end_poll,
		.read_opcode = read_opcode,
		.read_vendor_err = read_vendor_err,
		.read_byte_len = read_byte_len,
		.read_qp_num = read_qp_num,
		.read_wc_flags = read_wc_flags,
		.read_completion_ts = read_completion_ts,
	};
	return &cq->verbs;
}

EXPORT struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *owner,
				    struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = entries, .channel = channel };

	return ibv_cq_ex_to_cq(create_cq_ex(context, &attr));
}

EXPORT int ibv_destroy_cq(struct ibv_cq *cq)
{
	free(((struct mock_cq *)cq)->entries);
	free(cq);
	return 0;
}

/* As mlx5dv_create_qp(), it is not behind any symbol that the library replaces. */
static struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	struct mock_qp *qp = calloc(1, sizeof(*qp));

	qp->cq = (struct mock_cq *)attr->send_cq;
	qp->verbs = (struct ibv_qp){ .context = context,
				     .send_cq = attr->send_cq,
				     .handle = handles++ };
	qp->verbs.qp_num = handles;
	mock.qps_created++;
	return &qp->verbs;
}

struct ibv_qp *mock_create_qp_directly(struct ibv_cq *cq)
{
	return create_qp_ex(cq->context, &(struct ibv_qp_init_attr_ex){ .send_cq = cq });
}

EXPORT struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	return create_qp_ex(pd->context, (struct ibv_qp_init_attr_ex *)attr);
}

EXPORT int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	((struct mock_qp *)qp)->attr = *attr;
	((struct mock_qp *)qp)->was_ready |= attr->qp_state == IBV_QPS_RTS;
	qp->state = attr->qp_state;
	flush_receive((struct mock_qp *)qp);
	return 0;
}

EXPORT int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
			struct ibv_qp_init_attr *init)
{
	*attr = ((struct mock_qp *)qp)->attr;
	return 0;
}

/* As hardware providers do, it cleans the CQ that the QP names. */
EXPORT int ibv_destroy_qp(struct ibv_qp *qp)
{
	struct mock_cq *cq = (struct mock_cq *)qp->send_cq;
	u64 kept = cq->head;

	for (u64 i = cq->head; i < cq->tail; i++) {
		if (&cq->entries[i % cq->verbs.cqe].qp->verbs != qp)
			cq->entries[kept++ % cq->verbs.cqe] = cq->entries[i % cq->verbs.cqe];
	}
	cq->tail = kept;
	free(qp);
	return 0;
}

static int query_device_ex(struct ibv_context *context,
			   const struct ibv_query_device_ex_input *input,
			   struct ibv_device_attr_ex *attr, size_t size)
{
	*attr = (struct ibv_device_attr_ex){
		.orig_attr.max_cqe = (1 << 22) - 1,
		.completion_timestamp_mask = mock.stamps ? STAMP_MASK : 0,
		.hca_core_clock = CLOCK_KHZ,
	};
	return 0;
}

/* 100 Gbit/s. */
static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr,
		      size_t size)
{
	*attr = (struct ibv_port_attr){ .active_speed = 32,
					.active_width = 2,
					.link_layer = IBV_LINK_LAYER_ETHERNET };
	return 0;
}

EXPORT int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid)
{
	*gid = (union ibv_gid){ { [10] = 0xff, 0xff, 10, 0, 0, 1 } };
	return 0;
}

EXPORT struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	struct ibv_pd *pd = calloc(1, sizeof(*pd));

	pd->context = context;
	return pd;
}

EXPORT int ibv_dealloc_pd(struct ibv_pd *pd)
{
	free(pd);
	return 0;
}

EXPORT struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	struct ibv_comp_channel *channel = calloc(1, sizeof(*channel));

	channel->fd = eventfd(0, 0);
	return channel;
}

EXPORT int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	close(channel->fd);
	free(channel);
	return 0;
}

EXPORT struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct verbs_context *verbs = calloc(1, sizeof(*verbs));

	*verbs = (struct verbs_context){
		.query_port = query_port,
		.query_device_ex = query_device_ex,
		.create_cq_ex = create_cq_ex,
		.create_qp_ex = create_qp_ex,
		.sz = sizeof(*verbs),
		.context = { .device = device,
			     .ops = { .poll_cq = poll_cq,
				      .req_notify_cq = req_notify_cq,
				      .post_send = post_send,
				      .post_recv = post_recv },
			     .cmd_fd = eventfd(0, 0),
			     .abi_compat = __VERBS_ABI_IS_EXTENDED },
	};
	return &verbs->context;
}

EXPORT int ibv_close_device(struct ibv_context *context)
{
	close(context->cmd_fd);
	free(verbs_get_ctx(context));
	return 0;
}

EXPORT int mlx5dv_init_obj(void *objects, uint64_t types);

int mlx5dv_init_obj(void *objects, uint64_t types)
{
	return 0;
}
