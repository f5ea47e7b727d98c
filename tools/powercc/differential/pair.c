// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <netinet/in.h>

#include <qp/connect.h>
#include <util/fixed.h>
#include <util/text.h>

#include "pair.h"

#define CQ_ENTRIES 1024
#define RECEIVES_MAX 256
#define READS_MAX 16

/* 1.07 s: a QP whose peer is silent lives for several seconds. */
#define DEFAULT_TIMEOUT 18

#define SOFT_ROCE_VENDOR 0xffffff
#define BROADCOM_VENDOR 0x14e4

#define BASIC_OPS                                                                               \
	(IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | IBV_QP_EX_WITH_SEND | \
	 IBV_QP_EX_WITH_SEND_WITH_IMM | IBV_QP_EX_WITH_RDMA_READ)
#define ATOMIC_OPS (IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD)
#define WINDOW_OPS \
	(IBV_QP_EX_WITH_LOCAL_INV | IBV_QP_EX_WITH_BIND_MW | IBV_QP_EX_WITH_SEND_WITH_INV)

struct host sender, receiver;

struct ibv_context *open_named_device(const char *name)
{
	struct ibv_context *context = open_device_by_name(name);

	if (!context && errno == ENODEV)
		errx(EXIT_FAILURE, "%s: libibverbs knows no such device", shown(name).text);
	if (!context)
		err(EXIT_FAILURE, "%s", shown(name).text);
	return context;
}

/* RoCE v2 over IPv4 is the likeliest to work. InfiniBand uses its first GID. */
static int gid_merit(const struct ibv_gid_entry *entry)
{
	return 1 + 2 * (entry->gid_type == IBV_GID_TYPE_ROCE_V2) +
	       IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)entry->gid.raw);
}

static void find_address(struct host *host, u8 ports)
{
	const char *name = ibv_get_device_name(host->context->device);
	int best = 0;

	do {
		if (++host->port > ports)
			errx(EXIT_FAILURE, "%s: no port is up", shown(name).text);
		MUST(!ibv_query_port(host->context, host->port, &host->link));
	} while (host->link.state != IBV_PORT_ACTIVE);

	for (int i = 0; i < host->link.gid_tbl_len; i++) {
		struct ibv_gid_entry entry;

		if (!ibv_query_gid_ex(host->context, host->port, i, &entry, 0) &&
		    gid_merit(&entry) > best) {
			best = gid_merit(&entry);
			host->gid = entry;
		}
	}
	if (!best)
		errx(EXIT_FAILURE, "%s: port %u has no address", shown(name).text, host->port);
}

static bool can_create_qp(const struct host *host, bool extended)
{
	struct ibv_qp_init_attr_ex attr =
		qp_attributes(host, (struct shape){ .depth = 64, .extended = extended });
	struct ibv_qp *qp = ibv_create_qp_ex(host->context, &attr);
	bool able = qp && (!extended || ibv_qp_to_qp_ex(qp));

	MUST(!qp || !ibv_destroy_qp(qp));
	return able;
}

void probe_qps(struct host *host)
{
	struct abilities *can = &host->can;

	can->inline_bytes = INLINE_BYTES_MAX;
	while (can->inline_bytes && !can_create_qp(host, false))
		can->inline_bytes /= 2;

	can->send_ops =
		BASIC_OPS | (can->atomics ? ATOMIC_OPS : 0) | (can->windows ? WINDOW_OPS : 0);
	if (!can_create_qp(host, true))
		can->send_ops = 0;
}

static void create_cq(struct host *host, bool extended)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = CQ_ENTRIES,
		.channel = host->channel,
		.wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_IMM | IBV_WC_EX_WITH_QP_NUM,
	};

	host->cq = ibv_cq_ex_to_cq(ibv_create_cq_ex(host->context, &attr));
	host->can.extended_cq = host->cq;
	host->polls_extended = host->cq && extended;
	if (host->polls_extended)
		return;
	MUST(!host->cq || !ibv_destroy_cq(host->cq));
	host->cq = ibv_create_cq(host->context, CQ_ENTRIES, NULL, host->channel, 0);
	MUST(host->cq);
}

static unsigned int access_flags(const struct host *host)
{
	return IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
	       (host->can.atomics ? IBV_ACCESS_REMOTE_ATOMIC : 0);
}

static void register_buffer(struct host *host, u32 seed)
{
	host->buffer = aligned_alloc(4096, BUFFER_BYTES);
	MUST(host->buffer);
	for (u64 i = 0; i < BUFFER_BYTES / sizeof(u64); i++)
		((u64 *)host->buffer)[i] = (i + 1) * 0x9e3779b97f4a7c15 * (2 * seed + 1);

	host->mr = ibv_reg_mr(host->pd, host->buffer, BUFFER_BYTES,
			      access_flags(host) | (host->can.windows ? IBV_ACCESS_MW_BIND : 0));
	if (!host->mr)
		err(EXIT_FAILURE, "cannot register %u MB (see ulimit -l)", BUFFER_BYTES >> 20);
}

void host_open(struct host *host, struct ibv_context *context, u32 seed, bool extended_cq)
{
	struct ibv_device_attr attr;

	*host = (struct host){ .context = context };
	MUST(context && !ibv_query_device(host->context, &attr));
	find_address(host, attr.phys_port_cnt);
	host->can = (struct abilities){
		.sges = powercc_min(SGES_MAX,
				    powercc_min(attr.max_sge, attr.max_sge_rd ?: SGES_MAX)),
		.reads_max = powercc_min(
			READS_MAX, powercc_min(attr.max_qp_rd_atom, attr.max_qp_init_rd_atom)),
		.atomics = attr.atomic_cap != IBV_ATOMIC_NONE,
		.windows = attr.max_mw && attr.device_cap_flags & IBV_DEVICE_MEM_WINDOW,
		.uneven_sge_lists = attr.vendor_id != SOFT_ROCE_VENDOR,
		.batches = attr.vendor_id != BROADCOM_VENDOR,
		.fetch_and_add = attr.vendor_id != BROADCOM_VENDOR,
		.next_poll = attr.vendor_id != SOFT_ROCE_VENDOR,
	};

	host->pd = ibv_alloc_pd(host->context);
	host->channel = ibv_create_comp_channel(host->context);
	MUST(host->pd && host->channel);
	register_buffer(host, seed);
	create_cq(host, extended_cq);
}

void host_close(struct host *host)
{
	MUST(!host->srq || !ibv_destroy_srq(host->srq));
	MUST(!ibv_destroy_cq(host->cq) && !ibv_destroy_comp_channel(host->channel));
	MUST(!ibv_dereg_mr(host->mr) && !ibv_dealloc_pd(host->pd));
	MUST(!ibv_close_device(host->context));
	free(host->buffer);
}

void hosts_open(const char *from, const char *to, bool extended_cqs)
{
	host_open(&sender, open_named_device(from), 1, extended_cqs);
	host_open(&receiver, open_named_device(to), 2, extended_cqs);
}

void hosts_close(void)
{
	host_close(&sender);
	host_close(&receiver);
}

struct ibv_qp_init_attr_ex qp_attributes(const struct host *host, struct shape shape)
{
	u64 send_ops = shape.extended ? host->can.send_ops : 0;

	return (struct ibv_qp_init_attr_ex){
		.qp_type = IBV_QPT_RC,
		.cap = { shape.depth, RECEIVES_MAX, host->can.sges, 1, host->can.inline_bytes },
		.send_cq = shape.cq ?: host->cq,
		.recv_cq = shape.cq ?: host->cq,
		.srq = host->srq,
		.sq_sig_all = shape.signals_all,
		.pd = host->pd,
		.comp_mask = IBV_QP_INIT_ATTR_PD | (send_ops ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.send_ops_flags = send_ops,
	};
}

struct ibv_qp *create_qp(const struct host *host, struct shape shape)
{
	struct ibv_qp_init_attr_ex attr = qp_attributes(host, shape);
	struct ibv_qp *qp = ibv_create_qp_ex(host->context, &attr);

	MUST(qp && qp->send_cq == attr.send_cq);
	return qp;
}

static void connect_qp(const struct host *from, struct ibv_qp *qp, const struct host *to,
		       u32 remote_qpn, struct shape shape)
{
	u8 reads_max = powercc_min(shape.reads_max ?: READS_MAX, from->can.reads_max);
	struct ibv_qp_attr attr = {
		.port_num = from->port,
		.qp_access_flags = access_flags(from),
		.path_mtu = powercc_min(shape.mtu ?: IBV_MTU_1024, from->link.active_mtu),
		.dest_qp_num = remote_qpn,
		.max_rd_atomic = reads_max,
		.max_dest_rd_atomic = (from == &receiver ? shape.responder_reads : 0) ?: reads_max,
		.timeout = shape.timeout ?: DEFAULT_TIMEOUT,
		.retry_cnt = 7,
		.rnr_retry = 7,
		.min_rnr_timer = 14,
		.ah_attr = { .grh = { .dgid = to->gid.gid,
				      .sgid_index = from->gid.gid_index,
				      .hop_limit = 64,
				      .traffic_class = shape.dscp << 2 },
			     .dlid = to->link.lid,
			     .is_global = from->link.link_layer == IBV_LINK_LAYER_ETHERNET ||
					  from->link.flags & IBV_QPF_GRH_REQUIRED,
			     .port_num = from->port },
	};

	MUST(!connect_reliable_qp(qp, attr));
}

void pair_connect(struct pair pair, struct shape shape)
{
	connect_qp(&receiver, pair.peer, &sender, pair.qp->qp_num, shape);
	connect_qp(&sender, pair.qp, &receiver, pair.peer->qp_num, shape);
}

struct pair pair_open(struct shape shape)
{
	struct pair pair = { create_qp(&sender, shape),
			     create_qp(&receiver, (struct shape){ .depth = 64 }) };

	pair_connect(pair, shape);
	return pair;
}

void pair_close(struct pair pair)
{
	MUST(!ibv_destroy_qp(pair.qp) && !ibv_destroy_qp(pair.peer));
}

void set_state(struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	MUST(!ibv_modify_qp(qp, &attr, IBV_QP_STATE));
}

struct ibv_sge sge_at(const struct host *host, u32 offset, u32 bytes)
{
	return (struct ibv_sge){ (uintptr_t)host->buffer + offset, bytes, host->mr->lkey };
}

void post_receive(struct ibv_qp *qp, u64 id, u32 offset, u32 bytes)
{
	struct ibv_sge sge =
		sge_at(qp->context == sender.context ? &sender : &receiver, offset, bytes);
	struct ibv_recv_wr *bad, wr = { .wr_id = id, .sg_list = &sge, .num_sge = 1 };

	MUST(!(qp->srq ? ibv_post_srq_recv(qp->srq, &wr, &bad) : ibv_post_recv(qp, &wr, &bad)));
}

void fill_request(struct request *request, enum ibv_wr_opcode opcode, u64 id, u32 offset, u32 bytes,
		  unsigned int flags)
{
	request->sge = sge_at(&sender, offset, bytes);
	request->wr = (struct ibv_send_wr){
		.wr_id = id,
		.sg_list = &request->sge,
		.num_sge = 1,
		.opcode = opcode,
		.send_flags = flags,
		.wr.rdma = { (uintptr_t)receiver.buffer + offset, receiver.mr->rkey },
	};
}

int post_requests(struct ibv_qp *qp, struct request *requests, size_t count)
{
	struct ibv_send_wr *bad;

	for (size_t i = 0; i < count; i++)
		requests[i].wr.next = i + 1 < count ? &requests[i + 1].wr : NULL;
	return ibv_post_send(qp, &requests->wr, &bad);
}

int post_simple(struct ibv_qp *qp, enum ibv_wr_opcode opcode, u64 id, u32 offset, u32 bytes,
		unsigned int flags)
{
	struct request request;

	fill_request(&request, opcode, id, offset, bytes, flags);
	return post_requests(qp, &request, 1);
}
