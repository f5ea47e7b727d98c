// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory windows, memory that the CPU cannot reach, and programs that watch memory. */
#include <sys/mman.h>

#include "case.h"

static void write_through(struct pair pair, u64 id, u32 rkey)
{
	struct ibv_sge sge = sge_at(&receiver, 2 * LONG_BYTES, 30000);
	struct ibv_send_wr *bad, wr = {
		.wr_id = id,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { (uintptr_t)sender.buffer + 2 * LONG_BYTES, rkey },
	};

	MUST(!ibv_post_send(pair.peer, &wr, &bad));
	print_completions(receiver.cq, 1);
}

static void memory_windows(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8, .extended = true });
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(pair.qp);
	struct ibv_mw *one = ibv_alloc_mw(sender.pd, IBV_MW_TYPE_1);
	struct ibv_mw *two = ibv_alloc_mw(sender.pd, IBV_MW_TYPE_2);
	struct ibv_mw_bind bind = { 2,
				    IBV_SEND_SIGNALED,
				    { sender.mr, (uintptr_t)sender.buffer + 2 * LONG_BYTES,
				      LONG_BYTES, IBV_ACCESS_REMOTE_WRITE } };
	u32 old_key;

	MUST(one && two);
	old_key = one->rkey;
	write_long(pair.qp, 1, 0);
	MUST(!ibv_bind_mw(pair.qp, one, &bind));
	printf("the key has moved on: %d\n", one->rkey == ibv_inc_rkey(old_key));
	ibv_wr_start(qp);
	qp->wr_id = 3;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_bind_mw(qp, two, ibv_inc_rkey(two->rkey), &bind.bind_info);
	MUST(!ibv_wr_complete(qp));
	two->rkey = ibv_inc_rkey(two->rkey);
	print_completions(sender.cq, 2);
	write_through(pair, 4, one->rkey);
	write_through(pair, 5, two->rkey);
	print_buffers();

	write_long(pair.qp, 6, 0);
	ibv_wr_start(qp);
	qp->wr_id = 7;
	ibv_wr_local_inv(qp, two->rkey);
	MUST(!ibv_wr_complete(qp));
	print_completions(sender.cq, 1);
	write_through(pair, 8, two->rkey);
	MUST(!ibv_dealloc_mw(one) && !ibv_dealloc_mw(two));
	pair_close(pair);
}

/*
 * The region's addresses lead nowhere for the CPU, as with a GPU's memory. With sq_sig_all, mlx5
 * would copy a READ of up to 64 bytes there itself, so no segment may be that short.
 */
static void reads_into_device_memory(void)
{
	static const u32 bodies[] = { 1024, 4096, 8192, 65536 }, tails[] = { 1, 16, 32, 64 };
	void *addresses = mmap(NULL, BUFFER_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *mr = ibv_reg_mr_iova(sender.pd, sender.buffer, BUFFER_BYTES,
					    (uintptr_t)addresses, IBV_ACCESS_LOCAL_WRITE);

	MUST(addresses != MAP_FAILED && mr);
	for (size_t i = 0; i < ARRAY_SIZE(bodies) * ARRAY_SIZE(tails); i++) {
		u32 bytes = bodies[i / ARRAY_SIZE(tails)] + tails[i % ARRAY_SIZE(tails)];
		/* With another DSCP it is a new peer, which starts with the smallest segments. */
		struct pair pair =
			pair_open((struct shape){ .depth = 8, .dscp = i, .signals_all = true });
		struct request request;

		memset(sender.buffer, 0, bytes);
		fill_request(&request, IBV_WR_RDMA_READ, bytes, 0, bytes, 0);
		request.sge = (struct ibv_sge){ (uintptr_t)addresses, bytes, mr->lkey };
		MUST(!post_requests(pair.qp, &request, 1));
		print_completions(sender.cq, 1);
		MUST(!memcmp(sender.buffer, receiver.buffer, bytes));
		pair_close(pair);
	}
	MUST(!ibv_dereg_mr(mr) && !munmap(addresses, BUFFER_BYTES));
}

/* No call of the library follows the post. */
static void spin_on_memory(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });
	volatile u8 *last = receiver.buffer + LONG_BYTES - 1;

	*last = ~sender.buffer[LONG_BYTES - 1];
	write_long(pair.qp, 1, 0);
	while (*last != sender.buffer[LONG_BYTES - 1])
		continue;
	print_buffers();
	pair_close(pair);
}

const struct test_case memory_cases[] = {
	CASE(memory_windows),
	CASE(reads_into_device_memory),
	CASE(spin_on_memory),
	{},
};
