// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Random requests on QPs that share their CQs. It prints each QP's completions, each with a hash of
 * the memory that its requests wrote. The output depends only on the seed and on what the device
 * can do.
 *
 * Each QP has a part of both buffers: a source, which nothing writes, and then a slot for each
 * request in flight. No two of those write the same byte, as some NICs leave short data in the
 * completion, and the provider copies it only when the program polls.
 */
#include <sched.h>

#include "parts.h"

#define QPS 4
#define DEPTH 8
#define CHAIN_MAX 3
#define MESSAGE_BYTES_MAX 40000
#define SOURCE_BYTES (128U << 10)
#define SLOT_BYTES (44U << 10)
#define PART_BYTES (BUFFER_BYTES / QPS)

/* The word that the atomics change. */
#define COUNTER_OFFSET (SOURCE_BYTES + DEPTH * SLOT_BYTES)

_Static_assert(COUNTER_OFFSET + sizeof(u64) <= PART_BYTES, "a QP's slots fit its part");

/* Each queue's completions are printed apart, as the order between queues is not defined. */
struct log {
	FILE *file;
	char *text;
	size_t size;
};

struct stream {
	struct pair pair;
	struct ibv_qp_ex *extended; /* or NULL */
	u64 random;
	u32 base;
	u32 count; /* of its requests, which are numbered from 1 */
	u32 posted, completed, received; /* the last number of each */
	u32 receives; /* that wait */
	const struct host *written[DEPTH]; /* whose slot each request fills; NULL for a SEND */
	struct log logs[2];
};

struct draft {
	struct ibv_send_wr wr;
	struct ibv_sge sges[SGES_MAX];
	u8 data[INLINE_BYTES_MAX];
};

static u32 below(struct stream *stream, u32 limit)
{
	stream->random = stream->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (stream->random >> 33) % limit;
}

/* Many are at the edge of a packet. */
static u32 random_bytes(struct stream *stream, u32 most)
{
	switch (below(stream, 4)) {
	case 0:
		return 1 + below(stream, 300);
	case 1:
		return 1024 * (1 + below(stream, most / 1024 - 1)) + below(stream, 3) - 1;
	default:
		return 1 + below(stream, most);
	}
}

static u32 slot_offset(const struct stream *stream, u32 number)
{
	return stream->base + SOURCE_BYTES + number % DEPTH * SLOT_BYTES;
}

/* Each lies in its own share of the @room bytes at @offset. */
static u32 draw_sges(struct stream *stream, struct draft *draft, u32 offset, u32 room)
{
	u32 count = 1 + below(stream, sender.can.sges), share = room / count, sum = 0, bytes = 0;
	bool uneven = sender.can.uneven_sge_lists || !stream->extended;

	for (u32 i = 0; i < count; i++) {
		if (!i || uneven)
			bytes = random_bytes(stream, MESSAGE_BYTES_MAX / count);
		draft->sges[i] =
			sge_at(&sender, offset + i * share + below(stream, share - bytes), bytes);
		sum += bytes;
	}
	draft->wr.num_sge = (int)count;
	return sum;
}

static u32 draw_payload(struct stream *stream, struct draft *draft)
{
	u32 bytes = below(stream, sender.can.inline_bytes + 1);

	if (below(stream, 5))
		return draw_sges(stream, draft, stream->base, SOURCE_BYTES);

	for (u32 i = 0; i < bytes; i++)
		draft->data[i] = below(stream, 256);
	draft->sges[0] = (struct ibv_sge){ (uintptr_t)draft->data, bytes, 0 };
	draft->wr.num_sge = bytes != 0;
	draft->wr.send_flags |= IBV_SEND_INLINE;
	return bytes;
}

static void draw_atomic(struct stream *stream, struct draft *draft, u32 slot)
{
	struct ibv_send_wr *wr = &draft->wr;

	draft->sges[0] = sge_at(&sender, slot, sizeof(u64));
	wr->num_sge = 1;
	wr->wr.atomic.remote_addr = (uintptr_t)receiver.buffer + stream->base + COUNTER_OFFSET;
	wr->wr.atomic.rkey = receiver.mr->rkey;
	wr->wr.atomic.compare_add = below(stream, 1000);
	wr->wr.atomic.swap = below(stream, 1000);
}

static void draw_remote(struct stream *stream, struct draft *draft, u32 offset, u32 slack)
{
	draft->wr.wr.rdma.remote_addr = (uintptr_t)receiver.buffer + offset + below(stream, slack);
	draft->wr.wr.rdma.rkey = receiver.mr->rkey;
}

static enum ibv_wr_opcode draw_opcode(struct stream *stream)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_RDMA_WRITE,
		IBV_WR_RDMA_WRITE,
		IBV_WR_RDMA_WRITE,
		IBV_WR_RDMA_WRITE_WITH_IMM,
		IBV_WR_RDMA_READ,
		IBV_WR_RDMA_READ,
		IBV_WR_SEND,
		IBV_WR_SEND_WITH_IMM,
		IBV_WR_ATOMIC_CMP_AND_SWP,
		IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	u32 count = ARRAY_SIZE(opcodes);

	if (!sender.can.atomics)
		count -= 2;
	else if (!sender.can.fetch_and_add)
		count--;
	return opcodes[below(stream, count)];
}

static void draw(struct stream *stream, struct draft *draft)
{
	u32 number = ++stream->posted, slot = slot_offset(stream, number);
	const struct host **written = &stream->written[number % DEPTH];
	struct ibv_send_wr *wr = &draft->wr;

	*wr = (struct ibv_send_wr){ .wr_id = number, .sg_list = draft->sges };
	wr->opcode = draw_opcode(stream);
	wr->imm_data = below(stream, ~0U);
	if (below(stream, 2) || number % 4 == 0 || number == stream->count)
		wr->send_flags |= IBV_SEND_SIGNALED;
	if (!below(stream, 8))
		wr->send_flags |= IBV_SEND_FENCE;

	switch (wr->opcode) {
	case IBV_WR_RDMA_READ:
		draw_remote(stream, draft, stream->base,
			    SOURCE_BYTES - draw_sges(stream, draft, slot, SLOT_BYTES));
		*written = &sender;
		return;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		draw_atomic(stream, draft, slot);
		*written = &sender;
		return;
	case IBV_WR_RDMA_WRITE:
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		draw_remote(stream, draft, slot, SLOT_BYTES - draw_payload(stream, draft));
		*written = &receiver;
		break;
	default:
		draw_payload(stream, draft);
		*written = NULL;
	}
	if (wr->opcode == IBV_WR_RDMA_WRITE)
		return;
	post_receive(stream->pair.peer, number,
		     slot + below(stream, SLOT_BYTES - MESSAGE_BYTES_MAX), MESSAGE_BYTES_MAX);
	stream->receives++;
}

static void build(struct ibv_qp_ex *qp, const struct draft *draft)
{
	const struct ibv_send_wr *wr = &draft->wr;

	qp->wr_id = wr->wr_id;
	qp->wr_flags = wr->send_flags;
	switch (wr->opcode) {
	case IBV_WR_RDMA_WRITE:
		ibv_wr_rdma_write(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		break;
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		ibv_wr_rdma_write_imm(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr, wr->imm_data);
		break;
	case IBV_WR_RDMA_READ:
		ibv_wr_rdma_read(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		break;
	case IBV_WR_SEND:
		ibv_wr_send(qp);
		break;
	case IBV_WR_SEND_WITH_IMM:
		ibv_wr_send_imm(qp, wr->imm_data);
		break;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		ibv_wr_atomic_cmp_swp(qp, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
				      wr->wr.atomic.compare_add, wr->wr.atomic.swap);
		break;
	default:
		ibv_wr_atomic_fetch_add(qp, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
					wr->wr.atomic.compare_add);
	}

	if (wr->send_flags & IBV_SEND_INLINE)
		ibv_wr_set_inline_data(qp, (void *)draft->data, wr->sg_list->length);
	else if (wr->num_sge == 1)
		ibv_wr_set_sge(qp, wr->sg_list->lkey, wr->sg_list->addr, wr->sg_list->length);
	else
		ibv_wr_set_sge_list(qp, wr->num_sge, wr->sg_list);
}

static void post_extended(struct ibv_qp_ex *qp, const struct draft *drafts, u32 count)
{
	u32 batch = sender.can.batches ? count : 1;

	for (u32 first = 0; first < count; first += batch) {
		ibv_wr_start(qp);
		for (u32 i = first; i < first + batch; i++)
			build(qp, &drafts[i]);
		MUST(!ibv_wr_complete(qp));
	}
}

/* The drafts are overwritten at once, as a program may do. */
static void post_chain(struct stream *stream)
{
	u32 count = 1 + below(stream, CHAIN_MAX), drawn = 0;
	struct draft drafts[CHAIN_MAX];
	struct ibv_send_wr *bad;

	for (; drawn < count && stream->posted < stream->count; drawn++) {
		draw(stream, &drafts[drawn]);
		if (drawn)
			drafts[drawn - 1].wr.next = &drafts[drawn].wr;
	}

	if (stream->extended)
		post_extended(stream->extended, drafts, drawn);
	else
		MUST(!ibv_post_send(stream->pair.qp, &drafts[0].wr, &bad));
	explicit_bzero(drafts, sizeof(drafts));
}

static int poll_extended(struct ibv_cq_ex *cq, int most, struct ibv_wc *wcs)
{
	struct ibv_poll_cq_attr attr = {};
	int count = 0;

	if (ibv_start_poll(cq, &attr))
		return 0;
	do {
		wcs[count] = (struct ibv_wc){
			.wr_id = cq->wr_id,
			.status = cq->status,
			.opcode = ibv_wc_read_opcode(cq),
			.byte_len = ibv_wc_read_byte_len(cq),
			.imm_data = ibv_wc_read_imm_data(cq),
			.qp_num = ibv_wc_read_qp_num(cq),
			.wc_flags = ibv_wc_read_wc_flags(cq),
		};
	} while (++count < most && !ibv_next_poll(cq));
	ibv_end_poll(cq);
	return count;
}

static void log_slot(struct stream *stream, FILE *log, const struct host *host, u32 number)
{
	fprintf(log, "%u: data %016llx\n", number,
		hash_bytes(host->buffer + slot_offset(stream, number), SLOT_BYTES));
}

static void take_send(struct stream *stream, const struct ibv_wc *wc)
{
	MUST(wc->wr_id > stream->completed && wc->wr_id <= stream->posted);
	while (stream->completed < wc->wr_id) {
		const struct host *host = stream->written[++stream->completed % DEPTH];

		if (host)
			log_slot(stream, stream->logs[0].file, host, stream->completed);
	}
}

static void take_receive(struct stream *stream, const struct ibv_wc *wc)
{
	stream->receives--;
	stream->received = wc->wr_id;
	log_slot(stream, stream->logs[1].file, &receiver, stream->received);
}

static void take_completions(struct stream *streams, const struct host *host)
{
	bool receives = host == &receiver;
	struct ibv_wc wcs[3] = {};
	int count;

	if (host->polls_extended)
		count = poll_extended((struct ibv_cq_ex *)host->cq,
				      host->can.next_poll ? ARRAY_SIZE(wcs) : 1, wcs);
	else
		count = ibv_poll_cq(host->cq, ARRAY_SIZE(wcs), wcs);
	MUST(count >= 0);
	for (struct ibv_wc *wc = wcs; wc < wcs + count; wc++) {
		struct stream *stream = streams;

		while ((receives ? stream->pair.peer : stream->pair.qp)->qp_num != wc->qp_num)
			MUST(++stream < streams + QPS);
		if (wc->status)
			errx(EXIT_FAILURE, "request %llu: %s", (u64)wc->wr_id,
			     ibv_wc_status_str(wc->status));
		print_completion(stream->logs[receives].file, wc);
		if (receives)
			take_receive(stream, wc);
		else
			take_send(stream, wc);
	}
}

static bool has_free_slots(const struct stream *stream)
{
	u32 last = stream->posted + CHAIN_MAX;

	return last - stream->completed <= DEPTH &&
	       (!stream->receives || last - stream->received <= DEPTH);
}

static bool step(struct stream *streams)
{
	bool busy = false;

	for (struct stream *stream = streams; stream < streams + QPS; stream++) {
		if (stream->posted < stream->count && has_free_slots(stream))
			post_chain(stream);
		busy |= stream->completed < stream->count || stream->receives;
	}
	take_completions(streams, &sender);
	take_completions(streams, &receiver);
	return busy;
}

void random_requests(u64 seed, u32 count, bool extended)
{
	struct stream streams[QPS];

	for (u32 i = 0; i < QPS; i++) {
		struct stream *stream = &streams[i];

		*stream = (struct stream){
			.random = seed * QPS + i,
			.base = i * PART_BYTES,
			.count = count,
			.pair = pair_open((struct shape){ .depth = DEPTH,
							  .reads_max = 1 << 2 * i,
							  .extended = extended,
							  .signals_all = i == 1 }),
		};
		/* On a provider without the interface, ibv_qp_to_qp_ex() may return anything. */
		if (extended && sender.can.send_ops)
			stream->extended = ibv_qp_to_qp_ex(stream->pair.qp);
		for (struct log *log = stream->logs; log < stream->logs + 2; log++) {
			log->file = open_memstream(&log->text, &log->size);
			MUST(log->file);
		}
	}
	while (step(streams))
		sched_yield();

	for (struct stream *stream = streams; stream < streams + QPS; stream++) {
		for (struct log *log = stream->logs; log < stream->logs + 2; log++) {
			MUST(!fclose(log->file));
			puts(log->text);
			free(log->text);
		}
		pair_close(stream->pair);
	}
	print_buffers();
}
