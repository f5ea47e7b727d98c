// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * usage: random SEED REQUESTS plain|extended
 * Posts random requests on QPs that share their CQs, and prints each QP's completions and a hash of
 * all memory. The output depends only on the seed, whichever interface is used.
 *
 * Each QP has a part of both buffers. What it sends, it takes from the first quarter, and what it
 * reads, it puts into the second, as only a fence would order a READ and what follows it.
 */
#include <sched.h>

#include "pair.h"

#define QPS 4
#define DEPTH 8
#define CHAIN_MAX 3
#define PART_BYTES (BUFFER_BYTES / QPS)
#define QUARTER_BYTES (PART_BYTES / 4)
#define MESSAGE_BYTES_MAX 40000

/* Each queue's completions are printed apart, as the order between queues is not defined. */
struct log {
	FILE *file;
	char *text;
	size_t size;
};

struct stream {
	struct pair pair;
	u64 random;
	u32 base;
	u32 posted, completed, receives;
	struct log logs[2];
};

struct draft {
	struct ibv_send_wr wr;
	struct ibv_sge sges[SGES_MAX];
	u8 data[INLINE_BYTES];
};

static struct stream streams[QPS];
static bool extended;
static u32 requests;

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

static u64 remote_address(struct stream *stream, u32 quarter, u32 bytes)
{
	return (uintptr_t)receiver.buffer + stream->base + quarter * QUARTER_BYTES +
	       below(stream, QUARTER_BYTES - bytes);
}

static u32 draw_sges(struct stream *stream, struct draft *draft, u32 quarter)
{
	u32 count = 1 + below(stream, SGES_MAX), sum = 0;

	for (u32 i = 0; i < count; i++) {
		u32 bytes = random_bytes(stream, MESSAGE_BYTES_MAX / count);

		draft->sges[i] = sge_at(&sender,
					stream->base + quarter * QUARTER_BYTES +
						below(stream, QUARTER_BYTES - bytes),
					bytes);
		sum += bytes;
	}
	draft->wr.num_sge = (int)count;
	return sum;
}

static u32 draw_payload(struct stream *stream, struct draft *draft)
{
	u32 bytes = below(stream, INLINE_BYTES + 1);

	if (below(stream, 5))
		return draw_sges(stream, draft, 0);

	for (u32 i = 0; i < bytes; i++)
		draft->data[i] = below(stream, 256);
	draft->sges[0] = (struct ibv_sge){ (uintptr_t)draft->data, bytes, 0 };
	draft->wr.num_sge = bytes != 0;
	draft->wr.send_flags |= IBV_SEND_INLINE;
	return bytes;
}

static void draw_atomic(struct stream *stream, struct draft *draft)
{
	struct ibv_send_wr *wr = &draft->wr;

	draft->sges[0] =
		sge_at(&sender, stream->base + 2 * QUARTER_BYTES + 8 * (stream->posted % 4096), 8);
	wr->num_sge = 1;
	wr->wr.atomic.remote_addr = (uintptr_t)receiver.buffer + stream->base + 3 * QUARTER_BYTES;
	wr->wr.atomic.rkey = receiver.mr->rkey;
	wr->wr.atomic.compare_add = below(stream, 1000);
	wr->wr.atomic.swap = below(stream, 1000);
}

static void draw(struct stream *stream, struct draft *draft)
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
	struct ibv_send_wr *wr = &draft->wr;
	u32 number = ++stream->posted;
	u32 quarter = 0;

	*wr = (struct ibv_send_wr){ .wr_id = number, .sg_list = draft->sges };
	wr->opcode = opcodes[below(stream, ARRAY_SIZE(opcodes))];
	wr->imm_data = below(stream, ~0U);
	wr->wr.rdma.rkey = receiver.mr->rkey;
	if (below(stream, 2) || number % 4 == 0 || number == requests)
		wr->send_flags |= IBV_SEND_SIGNALED;
	if (!below(stream, 8))
		wr->send_flags |= IBV_SEND_FENCE;

	switch (wr->opcode) {
	case IBV_WR_RDMA_READ:
		wr->wr.rdma.remote_addr = remote_address(stream, 0, draw_sges(stream, draft, 1));
		return;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		draw_atomic(stream, draft);
		return;
	case IBV_WR_RDMA_WRITE:
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		quarter = 1;
		break;
	default:
		break;
	}
	wr->wr.rdma.remote_addr = remote_address(stream, quarter, draw_payload(stream, draft));
	if (wr->opcode == IBV_WR_RDMA_WRITE)
		return;
	post_receive(stream->pair.peer, number,
		     stream->base + 2 * QUARTER_BYTES +
			     below(stream, QUARTER_BYTES - MESSAGE_BYTES_MAX),
		     MESSAGE_BYTES_MAX);
	stream->receives++;
}

static void build(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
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
		ibv_wr_set_inline_data(qp, (void *)wr->sg_list->addr, wr->sg_list->length);
	else if (wr->num_sge == 1)
		ibv_wr_set_sge(qp, wr->sg_list->lkey, wr->sg_list->addr, wr->sg_list->length);
	else
		ibv_wr_set_sge_list(qp, wr->num_sge, wr->sg_list);
}

/* The drafts are overwritten at once, as a program may do. */
static void post_chain(struct stream *stream)
{
	u32 count = 1 + below(stream, CHAIN_MAX), drawn = 0;
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(stream->pair.qp);
	struct draft drafts[CHAIN_MAX];
	struct ibv_send_wr *bad;

	for (; drawn < count && stream->posted < requests; drawn++) {
		draw(stream, &drafts[drawn]);
		if (drawn)
			drafts[drawn - 1].wr.next = &drafts[drawn].wr;
	}

	if (extended) {
		ibv_wr_start(qp);
		for (u32 i = 0; i < drawn; i++)
			build(qp, &drafts[i].wr);
		MUST(!ibv_wr_complete(qp));
	} else {
		MUST(!ibv_post_send(stream->pair.qp, &drafts[0].wr, &bad));
	}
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

static void take_completions(const struct host *host)
{
	struct ibv_wc wcs[3];
	int count = extended ? poll_extended((struct ibv_cq_ex *)host->cq, ARRAY_SIZE(wcs), wcs) :
			       ibv_poll_cq(host->cq, ARRAY_SIZE(wcs), wcs);
	bool receives = host == &receiver;

	for (int i = 0; i < count; i++) {
		struct stream *stream = streams;

		while ((receives ? stream->pair.peer : stream->pair.qp)->qp_num != wcs[i].qp_num)
			MUST(++stream < streams + QPS);
		MUST(!wcs[i].status);
		print_completion(stream->logs[receives].file, &wcs[i]);
		if (receives)
			stream->receives--;
		else
			stream->completed = wcs[i].wr_id;
	}
}

static bool step(void)
{
	bool busy = false;

	for (struct stream *stream = streams; stream < streams + QPS; stream++) {
		if (stream->posted < requests &&
		    stream->posted - stream->completed + CHAIN_MAX <= DEPTH)
			post_chain(stream);
		busy |= stream->completed < requests || stream->receives;
	}
	take_completions(&sender);
	take_completions(&receiver);
	sched_yield();
	return busy;
}

int main(int argc, char **argv)
{
	MUST(argc == 4);
	requests = strtoul(argv[2], NULL, 10);
	extended = !strcmp(argv[3], "extended");
	hosts_open(extended);

	for (u32 i = 0; i < QPS; i++) {
		struct stream *stream = &streams[i];

		stream->random = strtoull(argv[1], NULL, 10) * QPS + i;
		stream->base = i * PART_BYTES;
		stream->pair = pair_open((struct shape){ .depth = DEPTH,
							 .reads_max = 1 << 2 * i,
							 .extended = extended,
							 .signals_all = i == 1 });
		for (struct log *log = stream->logs; log < stream->logs + 2; log++)
			log->file = open_memstream(&log->text, &log->size);
	}
	while (step())
		continue;

	for (struct stream *stream = streams; stream < streams + QPS; stream++) {
		for (struct log *log = stream->logs; log < stream->logs + 2; log++) {
			fclose(log->file);
			puts(log->text);
			free(log->text);
		}
		pair_close(stream->pair);
	}
	print_buffers();
	hosts_close();
	return 0;
}
