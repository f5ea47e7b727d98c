// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <poll.h>
#include <sched.h>

#include "transcript.h"

bool prints_every_length;

void print_completion(FILE *out, const struct ibv_wc *wc)
{
	fprintf(out, "%llu: %s", (u64)wc->wr_id, ibv_wc_status_str(wc->status));
	if (!wc->status) {
		fprintf(out, ", opcode %d", wc->opcode);
		if (prints_every_length || wc->opcode & IBV_WC_RECV ||
		    wc->opcode == IBV_WC_RDMA_READ)
			fprintf(out, ", %u bytes", wc->byte_len);
		fprintf(out, ", flags %#x", wc->wc_flags);
		if (wc->opcode & IBV_WC_RECV && wc->wc_flags & IBV_WC_WITH_IMM)
			fprintf(out, ", immediate %#x", wc->imm_data);
	}
	fputc('\n', out);
}

/* The array is long: after a poll that fills it, ionic's provider may lose flushes. */
void print_completions(struct ibv_cq *cq, int count)
{
	while (count > 0) {
		struct ibv_wc wcs[64] = {};
		int found = ibv_poll_cq(cq, ARRAY_SIZE(wcs), wcs);

		MUST(found >= 0);
		for (int i = 0; i < found; i++)
			print_completion(stdout, &wcs[i]);
		if (!found)
			sched_yield();
		count -= found;
	}
}

void pause_quietly(void)
{
	poll(NULL, 0, QUIET_MS);
}

void print_whether_more_follow(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	pause_quietly();
	printf("more completions: %d\n", ibv_poll_cq(cq, 1, &wc));
}

u64 hash_bytes(const u8 *bytes, size_t count)
{
	u64 sum = 0;

	for (size_t i = 0; i < count / sizeof(u64); i++)
		sum = (sum ^ sum >> 29 ^ ((const u64 *)bytes)[i]) * 0x100000001b3;
	return sum;
}

void print_buffers(void)
{
	printf("buffers %016llx %016llx\n", hash_bytes(sender.buffer, BUFFER_BYTES),
	       hash_bytes(receiver.buffer, BUFFER_BYTES));
}
