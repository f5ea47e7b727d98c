// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * usage: formats FROM TO CHECK
 * Whether a back end of the model NIC reads each form of WQE, and writes each form of CQE, as its
 * provider means them. A differential test cannot tell, as both of its runs would share a mistake.
 */
#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include <tools/powercc/differential/pair.h>

#define MOST_SGES 13
#define MOST_INLINE 101
#define PIECE_STRIDE 512
#define AREA_BYTES (MOST_SGES * PIECE_STRIDE)
/* On the model's clock, enough for all that is posted to complete. */
#define SETTLE_US 1000
#define IMMEDIATE 0x01020304

static struct ibv_wc expect_completion(struct ibv_cq *cq, u64 id, enum ibv_wc_status status)
{
	struct ibv_wc wc;
	int count;

	while (!(count = ibv_poll_cq(cq, 1, &wc)))
		sched_yield();
	if (count != 1 || wc.wr_id != id || wc.status != status)
		errx(EXIT_FAILURE, "expected %llu: %s, not %llu: %s", id, ibv_wc_status_str(status),
		     (u64)wc.wr_id, ibv_wc_status_str(wc.status));
	return wc;
}

static void send_and_wait(struct ibv_qp *qp, struct ibv_send_wr *wr, enum ibv_wc_status status)
{
	struct ibv_send_wr *bad;

	wr->send_flags |= IBV_SEND_SIGNALED;
	MUST(!ibv_post_send(qp, wr, &bad));
	expect_completion(qp->send_cq, wr->wr_id, status);
}

static bool has_immediate(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_SEND_WITH_IMM || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

/* The start of the receiver's buffer must then hold @bytes, and nothing after them. */
static void transfer(struct pair pair, struct ibv_send_wr *wr, const u8 *bytes, u32 length)
{
	memset(receiver.buffer, 0, AREA_BYTES);
	wr->imm_data = IMMEDIATE + length;
	if (wr->opcode != IBV_WR_RDMA_WRITE)
		post_receive(pair.peer, length, 0, AREA_BYTES);
	send_and_wait(pair.qp, wr, IBV_WC_SUCCESS);

	if (wr->opcode != IBV_WR_RDMA_WRITE) {
		struct ibv_wc wc = expect_completion(receiver.cq, length, IBV_WC_SUCCESS);

		MUST(wc.byte_len == length && wc.qp_num == pair.peer->qp_num);
		MUST(!(wc.wc_flags & IBV_WC_WITH_IMM) == !has_immediate(wr->opcode));
		MUST(!has_immediate(wr->opcode) || wc.imm_data == IMMEDIATE + length);
	}
	MUST(!memcmp(receiver.buffer, bytes, length) && !receiver.buffer[length]);
}

static void transfer_in_each_way(struct pair pair, struct ibv_send_wr *wr, const u8 *bytes,
				 u32 length)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_RDMA_WRITE, IBV_WR_SEND,
						      IBV_WR_RDMA_WRITE_WITH_IMM,
						      IBV_WR_SEND_WITH_IMM };

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		wr->opcode = opcodes[i];
		transfer(pair, wr, bytes, length);
	}
}

static struct pair open_with(u32 sges, u32 inline_bytes)
{
	struct shape shape = { .depth = 8 };
	struct ibv_qp_init_attr_ex attr = qp_attributes(&sender, shape);
	struct pair pair = { .peer = create_qp(&receiver, shape) };

	attr.cap = (struct ibv_qp_cap){ shape.depth, shape.depth, sges, sges, inline_bytes };
	pair.qp = ibv_create_qp_ex(sender.context, &attr);
	if (pair.qp)
		pair_connect(pair, shape);
	else
		MUST(!ibv_destroy_qp(pair.peer));
	return pair;
}

/* Each length in the smallest queue for it, and then all in one queue, for several laps. */
static void inline_data(void)
{
	struct request request;
	struct pair pair;
	u32 most;

	for (most = 1; most <= MOST_INLINE && (pair = open_with(1, most)).qp; most++) {
		fill_request(&request, IBV_WR_SEND, most, 0, most, IBV_SEND_INLINE);
		transfer_in_each_way(pair, &request.wr, sender.buffer, most);
		pair_close(pair);
	}
	MUST(--most >= sender.can.inline_bytes && most);

	pair = open_with(1, most);
	for (u32 i = 0; i < 1000; i++) {
		fill_request(&request, IBV_WR_SEND, i, 0, 1 + i % most, IBV_SEND_INLINE);
		transfer_in_each_way(pair, &request.wr, sender.buffer, request.sge.length);
	}
	pair_close(pair);
}

/* Pieces of different lengths in the sender's buffer. Returns the sum of those. */
static u32 lay_out(struct ibv_sge *sges, int count, u32 offset)
{
	u32 length = 0;

	for (int i = 0; i < count; i++) {
		sges[i] = sge_at(&sender, offset + i * PIECE_STRIDE, 100 + 7 * i);
		length += sges[i].length;
	}
	return length;
}

static void gather(const struct ibv_sge *sges, int count, u8 *bytes)
{
	for (int i = 0; i < count; i++)
		bytes = mempcpy(bytes, sender.buffer + (sges[i].addr - (uintptr_t)sender.buffer),
				sges[i].length);
}

static void expect_scattered(const struct ibv_sge *sges, int count, u32 length)
{
	u8 bytes[AREA_BYTES];

	gather(sges, count, bytes);
	MUST(!memcmp(bytes, receiver.buffer, length));
	memset(sender.buffer + AREA_BYTES, 0, AREA_BYTES);
}

static void use_sges(struct pair pair, int count)
{
	struct ibv_sge sges[MOST_SGES], whole;
	struct ibv_recv_wr *bad, receive = { .wr_id = 2, .sg_list = sges, .num_sge = count };
	struct ibv_send_wr back = { .sg_list = &whole, .num_sge = 1, .opcode = IBV_WR_SEND };
	u32 length = lay_out(sges, count, 0);
	struct request request;
	u8 bytes[AREA_BYTES];

	fill_request(&request, IBV_WR_SEND, 1, 0, 0, 0);
	request.wr.sg_list = sges;
	request.wr.num_sge = count;
	gather(sges, count, bytes);
	transfer_in_each_way(pair, &request.wr, bytes, length);

	lay_out(sges, count, AREA_BYTES);
	request.wr.opcode = IBV_WR_RDMA_READ;
	send_and_wait(pair.qp, &request.wr, IBV_WC_SUCCESS);
	expect_scattered(sges, count, length);

	whole = sge_at(&receiver, 0, length);
	MUST(!ibv_post_recv(pair.qp, &receive, &bad));
	send_and_wait(pair.peer, &back, IBV_WC_SUCCESS);
	MUST(expect_completion(sender.cq, 2, IBV_WC_SUCCESS).byte_len == length);
	expect_scattered(sges, count, length);
}

static void sge_lists(void)
{
	struct ibv_device_attr device;

	MUST(!ibv_query_device(sender.context, &device) && device.max_sge > 1);
	for (int most = 1; most <= MOST_SGES && most <= device.max_sge; most++) {
		struct pair pair = open_with(most, 0);

		MUST(pair.qp);
		for (int i = 0; i < 100; i++)
			use_sges(pair, 1 + i % most);
		pair_close(pair);
	}
}

static void atomic(struct pair pair, enum ibv_wr_opcode opcode, u64 compare_add, u64 swap,
		   u64 result)
{
	u64 *target = (u64 *)receiver.buffer, before = *target;
	struct request request;

	fill_request(&request, opcode, 1, 0, sizeof(u64), 0);
	request.wr.wr.atomic.compare_add = compare_add;
	request.wr.wr.atomic.swap = swap;
	request.wr.wr.atomic.rkey = receiver.mr->rkey;
	send_and_wait(pair.qp, &request.wr, IBV_WC_SUCCESS);
	MUST(*(u64 *)sender.buffer == before && *target == result);
}

static void atomics(void)
{
	struct pair pair = open_with(1, 0);

	*(u64 *)receiver.buffer = 0x100000002;
	atomic(pair, IBV_WR_ATOMIC_FETCH_AND_ADD, 0x300000004, 0, 0x400000006);
	atomic(pair, IBV_WR_ATOMIC_CMP_AND_SWP, 0x600000004, 1, 0x400000006);
	atomic(pair, IBV_WR_ATOMIC_CMP_AND_SWP, 0x400000006, 0x700000008, 0x700000008);
	pair_close(pair);
}

/* Binds @window to the start of the receiver's buffer, unsignalled and behind such a WRITE. */
static u32 bind_window(struct pair pair, struct ibv_mw *window)
{
	struct ibv_mw_bind bind = { .bind_info = { receiver.mr, (uintptr_t)receiver.buffer,
						   AREA_BYTES, IBV_ACCESS_REMOTE_WRITE } };
	struct ibv_send_wr *bad,
		empty = { .opcode = IBV_WR_RDMA_WRITE },
		wr = {
			.opcode = IBV_WR_BIND_MW,
			.bind_mw = { window, ibv_inc_rkey(window->rkey), bind.bind_info },
		};

	MUST(!ibv_post_send(pair.peer, &empty, &bad));
	MUST(window->type == IBV_MW_TYPE_1 ? !ibv_bind_mw(pair.peer, window, &bind) :
					     !ibv_post_send(pair.peer, &wr, &bad));
	send_and_wait(pair.peer, &empty, IBV_WC_SUCCESS);
	return wr.bind_mw.rkey;
}

static void invalidate_by_send(struct pair pair, u32 key)
{
	struct request request;
	struct ibv_wc wc;

	post_receive(pair.peer, 2, 0, AREA_BYTES);
	fill_request(&request, IBV_WR_SEND_WITH_INV, 3, 0, 8, 0);
	request.wr.invalidate_rkey = key;
	send_and_wait(pair.qp, &request.wr, IBV_WC_SUCCESS);
	wc = expect_completion(receiver.cq, 2, IBV_WC_SUCCESS);
	MUST(wc.wc_flags & IBV_WC_WITH_INV && wc.invalidated_rkey == key);
}

static void invalidate_locally(struct pair pair, u32 key)
{
	struct ibv_send_wr wr = { .wr_id = 4, .opcode = IBV_WR_LOCAL_INV, .invalidate_rkey = key };
	struct ibv_send_wr *bad, unsignalled = { .opcode = IBV_WR_RDMA_WRITE };

	MUST(!ibv_post_send(pair.peer, &unsignalled, &bad));
	send_and_wait(pair.peer, &wr, IBV_WC_SUCCESS);
}

/* A WRITE through the window works. Then it is refused: after @invalidate, or else past the end. */
static void use_window(enum ibv_mw_type type, void (*invalidate)(struct pair, u32))
{
	struct ibv_mw *window = ibv_alloc_mw(receiver.pd, type);
	struct pair pair = open_with(1, 0);
	struct request request;

	MUST(window);
	fill_request(&request, IBV_WR_RDMA_WRITE, 1, 0, 1000, 0);
	request.wr.wr.rdma.rkey = bind_window(pair, window);
	transfer(pair, &request.wr, sender.buffer, request.sge.length);
	if (invalidate)
		invalidate(pair, request.wr.wr.rdma.rkey);
	else
		request.wr.wr.rdma.remote_addr += AREA_BYTES - request.sge.length + 1;
	send_and_wait(pair.qp, &request.wr, IBV_WC_REM_ACCESS_ERR);
	pair_close(pair);
	MUST(!ibv_dealloc_mw(window));
}

static void windows(void)
{
	use_window(IBV_MW_TYPE_1, NULL);
}

static void invalidation(void)
{
	use_window(IBV_MW_TYPE_2, invalidate_by_send);
	use_window(IBV_MW_TYPE_2, invalidate_locally);
}

static bool event_follows_send(struct pair pair, unsigned int flags)
{
	struct pollfd channel = { .fd = receiver.channel->fd, .events = POLLIN };
	struct request request;
	struct ibv_cq *cq;
	void *owner;

	fill_request(&request, IBV_WR_SEND, 1, 0, 8, flags);
	transfer(pair, &request.wr, sender.buffer, request.sge.length);
	if (!poll(&channel, 1, 0))
		return false;
	MUST(!ibv_get_cq_event(receiver.channel, &cq, &owner) && cq == receiver.cq);
	ibv_ack_cq_events(cq, 1);
	return true;
}

/* Some providers tell the NIC only in the next poll. */
static void arm(bool solicited_only)
{
	struct ibv_wc wc;

	MUST(!ibv_req_notify_cq(receiver.cq, solicited_only) && !ibv_poll_cq(receiver.cq, 1, &wc));
}

static void events(void)
{
	struct pair pair = open_with(1, 0);

	/* The armings' sequence numbers wrap. */
	for (int i = 0; i < 5; i++) {
		MUST(!event_follows_send(pair, IBV_SEND_SOLICITED));
		arm(true);
		MUST(!event_follows_send(pair, 0));
		MUST(event_follows_send(pair, IBV_SEND_SOLICITED));
		arm(false);
		MUST(event_follows_send(pair, 0));
	}
	pair_close(pair);
}

/* Each time, completions wait in the old ring, and more follow than that could hold. */
static void resize(void)
{
	struct ibv_cq *cq = ibv_create_cq(sender.context, 4, NULL, NULL, 0);
	struct pair pair = pair_open((struct shape){ .depth = 256, .cq = cq });

	for (u32 size = 16; size <= 256; size *= 4) {
		for (u32 id = 0; id < size; id++) {
			if (id == 3) {
				usleep(SETTLE_US);
				MUST(!ibv_resize_cq(cq, size));
			}
			MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, id, 0, 8, IBV_SEND_SIGNALED));
		}
		usleep(SETTLE_US);
		for (u32 id = 0; id < size; id++)
			expect_completion(cq, id, IBV_WC_SUCCESS);
	}
	pair_close(pair);
	MUST(!ibv_destroy_cq(cq));
}

/* Both ends fail by themselves, and flush what they have and what is posted later. */
static void errors(void)
{
	struct pair pair = open_with(1, 0);
	struct ibv_qp_init_attr created;
	struct request requests[2];
	struct ibv_qp_attr attr;

	post_receive(pair.peer, 1, 0, 100);
	post_receive(pair.peer, 2, 0, 100);
	fill_request(&requests[0], IBV_WR_SEND, 3, 0, 101, 0);
	fill_request(&requests[1], IBV_WR_SEND, 4, 0, 100, 0);
	MUST(!post_requests(pair.qp, requests, 2));
	expect_completion(receiver.cq, 1, IBV_WC_LOC_LEN_ERR);
	expect_completion(receiver.cq, 2, IBV_WC_WR_FLUSH_ERR);
	expect_completion(sender.cq, 3, IBV_WC_REM_INV_REQ_ERR);
	expect_completion(sender.cq, 4, IBV_WC_WR_FLUSH_ERR);

	/* libirdma flushes again only once it knows the state. */
	MUST(!ibv_query_qp(pair.qp, &attr, IBV_QP_STATE, &created) && attr.qp_state == IBV_QPS_ERR);
	MUST(!post_requests(pair.qp, requests, 1));
	expect_completion(sender.cq, 3, IBV_WC_WR_FLUSH_ERR);
	post_receive(pair.qp, 5, 0, 100);
	expect_completion(sender.cq, 5, IBV_WC_WR_FLUSH_ERR);
	pair_close(pair);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} checks[] = {
		{ "inline_data", inline_data },
		{ "sge_lists", sge_lists },
		{ "atomics", atomics },
		{ "windows", windows },
		{ "invalidation", invalidation },
		{ "events", events },
		{ "resize", resize },
		{ "errors", errors },
	};
	size_t i = 0;

	MUST(argc == 4);
	while (strcmp(checks[i].name, argv[3]) != 0)
		MUST(++i < ARRAY_SIZE(checks));
	hosts_open(argv[1], argv[2], false);
	checks[i].run();
	hosts_close();
	return 0;
}
