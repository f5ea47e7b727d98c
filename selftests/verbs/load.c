// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <sys/mman.h>

#include <util/fixed.h>

#include "load.h"

#define FIRST_DSCP 26
#define QUEUE_DEPTH 128
#define POLL_BATCH 16

u64 poll_gap_ns = 500;

const struct model_nic *nic(void)
{
	static const struct model_nic *found;

	found = found ?: model_nic();
	if (!found)
		errx(EXIT_FAILURE, "this runs only on the model NIC");
	return found;
}

struct model_nic_stats nic_stats(void)
{
	struct model_nic_stats stats;

	nic()->get_stats(&stats);
	return stats;
}

/* With "tools/nic/run --no-data" it takes no memory, whatever its size. */
static struct ibv_mr *map_region(const struct host *host, size_t bytes)
{
	void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	struct ibv_mr *mr;

	MUST(start != MAP_FAILED);
	mr = ibv_reg_mr(host->pd, start, bytes,
			IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ);
	MUST(mr);
	return mr;
}

static void unmap_region(struct ibv_mr *mr)
{
	struct ibv_mr old = *mr;

	MUST(!ibv_dereg_mr(mr) && !munmap(old.addr, old.length));
}

void load_open(struct load *load)
{
	load->qps = load->qps ?: 1;
	load->peers = load->peers ?: 1;
	load->depth = load->depth ?: 1;
	load->shape.depth = powercc_max(load->depth, QUEUE_DEPTH);
	load->shape.mtu = IBV_MTU_4096;
	load->local = map_region(&sender, load->bytes);
	load->remote = map_region(&receiver, load->bytes);
	load->pairs = calloc(load->qps, sizeof(*load->pairs));
	MUST(load->pairs);
	for (u32 i = 0; i < load->qps; i++) {
		load->shape.dscp = FIRST_DSCP + i % load->peers;
		load->pairs[i] = pair_open(load->shape);
	}
}

void load_close(struct load *load)
{
	/* Not every provider takes a destroyed QP's completions out of the CQ. */
	load->limit = 0;
	loads_poll();
	for (u32 i = 0; i < load->qps; i++)
		pair_close(load->pairs[i]);
	free(load->pairs);
	unmap_region(load->local);
	unmap_region(load->remote);
}

static struct ibv_sge whole_region(const struct ibv_mr *mr)
{
	return (struct ibv_sge){ (uintptr_t)mr->addr, mr->length, mr->lkey };
}

static void post_next(struct load *load)
{
	struct ibv_sge local = whole_region(load->local), remote = whole_region(load->remote);
	const struct pair *pair = &load->pairs[load->posted++ % load->qps];
	struct ibv_recv_wr *bad_receive, receive = { .sg_list = &remote, .num_sge = 1 };
	struct ibv_send_wr *bad, wr = {
		.wr_id = (uintptr_t)load,
		.sg_list = &local,
		.num_sge = 1,
		.opcode = load->opcode,
		.send_flags = IBV_SEND_SIGNALED | load->flags,
		.wr.rdma = { remote.addr, load->remote->rkey },
	};

	if (wr.opcode != IBV_WR_RDMA_WRITE && wr.opcode != IBV_WR_RDMA_READ &&
	    !load->withholds_receives)
		MUST(!ibv_post_recv(pair->peer, &receive, &bad_receive));
	MUST(!ibv_post_send(pair->qp, &wr, &bad));
}

void load_start(struct load *load, u64 count)
{
	load->limit += count;
	while (load->posted < load->limit && load->posted - load->completed < load->depth)
		post_next(load);
}

static int poll_successes(const struct host *host, struct ibv_wc *wcs)
{
	int count = ibv_poll_cq(host->cq, POLL_BATCH, wcs);

	MUST(count >= 0);
	for (int i = 0; i < count; i++) {
		if (wcs[i].status)
			errx(EXIT_FAILURE, "a request failed: %s",
			     ibv_wc_status_str(wcs[i].status));
	}
	return count;
}

void loads_poll(void)
{
	struct ibv_wc wcs[POLL_BATCH];
	int count;

	nic()->advance(poll_gap_ns);
	count = poll_successes(&sender, wcs);
	if (!count)
		return;

	/* Each request's receive has completed before it, so none pile up. */
	for (struct ibv_wc receives[POLL_BATCH]; poll_successes(&receiver, receives);)
		continue;
	for (int i = 0; i < count; i++) {
		struct load *load = (struct load *)wcs[i].wr_id;

		MUST(load->opcode != IBV_WR_RDMA_READ || wcs[i].byte_len == load->bytes);
		load->completed++;
		load_start(load, 0);
	}
}

u64 load_run(struct load *load, u64 count)
{
	u64 start_ns = nic()->now_ns();

	load_start(load, count);
	while (load->completed < load->limit)
		loads_poll();
	return nic()->now_ns() - start_ns;
}

u64 load_mbps(const struct load *load, u64 count, u64 time_ns)
{
	return count * load->bytes * 8000 / time_ns;
}
