// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * usage: direct NAME...
 * Cases with mlx5's direct verbs and with thread domains. With LOADER=dlsym or LOADER=dlvsym it
 * looks the functions up in libmlx5, as UCX and NCCL do.
 */
#include <dlfcn.h>

#include <infiniband/mlx5dv.h>

#include "cases/case.h"

static void *look_up(void *linked, const char *name, const char *version)
{
	const char *loader = getenv("LOADER");
	void *handle, *found;

	if (!loader)
		return linked;
	handle = dlopen("libmlx5.so.1", RTLD_NOW);
	MUST(handle);
	found = strcmp(loader, "dlsym") ? dlvsym(handle, name, version) : dlsym(handle, name);
	MUST(found);
	return found;
}

#define MLX5(name, version) ((typeof(name) *)look_up(name, #name, "MLX5_" version))

/* Takes over @qp, which is the sender's. */
static struct pair complete_pair(struct ibv_qp *qp)
{
	struct pair pair = { qp, create_qp(&receiver, (struct shape){ .depth = 8 }) };

	MUST(qp);
	pair_connect(pair, (struct shape){});
	return pair;
}

static void write_and_close(struct pair pair)
{
	write_long(pair.qp, 1, 0);
	write_long(pair.qp, 2, IBV_SEND_SIGNALED);
	print_completions(pair.qp->send_cq, 1);
	print_buffers();
	pair_close(pair);
}

static void create_qp_directly(void)
{
	struct ibv_qp_init_attr_ex attr = qp_attributes(&sender, (struct shape){ .depth = 8 });
	struct mlx5dv_qp_init_attr vendor = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
		.create_flags = MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE,
	};

	write_and_close(
		complete_pair(MLX5(mlx5dv_create_qp, "1.3")(sender.context, &attr, &vendor)));
}

static void open_device_directly(void)
{
	struct mlx5dv_context_attr attr = {};
	struct host usual = sender;

	host_open(&sender, MLX5(mlx5dv_open_device, "1.7")(usual.context->device, &attr), 1, false);
	write_and_close(pair_open((struct shape){ .depth = 8 }));
	host_close(&sender);
	sender = usual;
}

static void expose(struct ibv_qp *qp, struct mlx5dv_qp *queue, struct mlx5dv_cq *ring)
{
	struct mlx5dv_obj objects = { .qp = { qp, queue }, .cq = { qp->send_cq, ring } };

	printf("mlx5dv_init_obj: %s\n",
	       strerror(MLX5(mlx5dv_init_obj, "1.2")(&objects, MLX5DV_OBJ_QP | MLX5DV_OBJ_CQ)));
}

struct write_wqe {
	struct mlx5_wqe_ctrl_seg control;
	struct mlx5_wqe_raddr_seg remote;
	struct mlx5_wqe_data_seg data;
};

/* It writes a WQE itself, and looks for the CQE in the ring. */
static void drive_qp_directly(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });
	struct write_wqe *wqe;
	struct mlx5dv_qp queue = {};
	struct mlx5dv_cq ring = {};

	expose(pair.qp, &queue, &ring);
	wqe = queue.sq.buf;
	mlx5dv_set_ctrl_seg(&wqe->control, 0, MLX5_OPCODE_RDMA_WRITE, 0, pair.qp->qp_num,
			    MLX5_WQE_CTRL_CQ_UPDATE, sizeof(*wqe) / 16, 0, 0);
	wqe->remote = (struct mlx5_wqe_raddr_seg){ htobe64((uintptr_t)receiver.buffer),
						   htobe32(receiver.mr->rkey), 0 };
	mlx5dv_set_data_seg(&wqe->data, LONG_BYTES, sender.mr->lkey, (uintptr_t)sender.buffer);
	__atomic_store_n(&queue.dbrec[MLX5_SND_DBR], htobe32(1), __ATOMIC_RELEASE);
	__atomic_store_n((u64 *)queue.bf.reg, *(u64 *)&wqe->control, __ATOMIC_RELEASE);

	pause_quietly();
	printf("the CQE's opcode: %d; the consumer index: %u\n", mlx5dv_get_cqe_opcode(ring.buf),
	       be32toh(ring.dbrec[0]));
	print_buffers();
	pair_close(pair);
}

/* As a program does that only wants the numbers of its queues. */
static void expose_busy_qp(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });
	struct mlx5dv_qp queue = {};
	struct mlx5dv_cq ring = {};

	write_long(pair.qp, 10, IBV_SEND_SIGNALED);
	write_long(pair.qp, 11, IBV_SEND_SIGNALED);
	expose(pair.qp, &queue, &ring);
	print_completions(sender.cq, 2);
	write_and_close(pair);
}

/* The QP after it is an ordinary one. */
static void thread_domain(void)
{
	struct ibv_qp_init_attr_ex attr = qp_attributes(&sender, (struct shape){ .depth = 8 });
	struct ibv_parent_domain_init_attr parent = {
		.pd = sender.pd,
		.td = ibv_alloc_td(sender.context, &(struct ibv_td_init_attr){}),
	};

	MUST(parent.td);
	attr.pd = ibv_alloc_parent_domain(sender.context, &parent);
	MUST(attr.pd);
	write_and_close(complete_pair(ibv_create_qp_ex(sender.context, &attr)));
	write_and_close(pair_open((struct shape){ .depth = 8 }));
	MUST(!ibv_dealloc_pd(attr.pd) && !ibv_dealloc_td(parent.td));
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		CASE(create_qp_directly), CASE(open_device_directly), CASE(drive_qp_directly),
		CASE(expose_busy_qp),	  CASE(thread_domain),	      {},
	};
	static const struct test_case *const groups[] = { cases, NULL };

	return run_cases(groups, argc, argv);
}
