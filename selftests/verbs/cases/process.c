// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Forks, threads and signals. */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

static void forks(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });
	int status;

	/* Lets the library's threads start, for which a sanitizer takes locks that a child would keep. */
	pause_quietly();
	write_long(pair.qp, 1, IBV_SEND_SIGNALED);
	fflush(stdout);
	if (!fork()) {
		/* The parent's QPs must outlive this. */
		MUST(!ibv_close_device(sender.context));
		open_test_hosts(false);
		pair = pair_open((struct shape){ .depth = 8 });
		write_long(pair.qp, 2, IBV_SEND_SIGNALED);
		pause_quietly();
		print_completions(sender.cq, 1);
		fflush(stdout);
		_exit(0);
	}
	MUST(wait(&status) > 0 && !status);
	write_long(pair.qp, 3, IBV_SEND_SIGNALED);
	print_completions(sender.cq, 2);
	print_buffers();
	pair_close(pair);
}

#define CONTEXTS 32

/* As ibv_reg_mr() does after ibv_fork_init(), for buffers that lie between the library's objects. */
static void fork_without_pages(void)
{
	struct ibv_context *contexts[CONTEXTS];
	int status;

	for (size_t i = 0; i < CONTEXTS; i++) {
		uintptr_t buffer = (uintptr_t)malloc(2000 + 64 * i);

		MUST(!madvise((void *)(buffer & -4096UL), 1, MADV_DONTFORK));
		contexts[i] = ibv_open_device(sender.context->device);
		MUST(contexts[i]);
	}
	if (!fork())
		_exit(0);
	MUST(wait(&status) > 0);
	printf("the child's status: %d\n", status);
	for (size_t i = 0; i < CONTEXTS; i++)
		MUST(!ibv_close_device(contexts[i]));
}

/* Copying the inline data faults, so the handler runs in the middle of the post. */
static void exit_in_signal_handler(void)
{
	struct pair pair = pair_open((struct shape){ .depth = 8 });
	struct request request;

	signal(SIGSEGV, exit);
	fill_request(&request, IBV_WR_RDMA_WRITE, 1, 0, 8, IBV_SEND_INLINE);
	request.sge.addr = (uintptr_t)mmap(NULL, 8, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	post_requests(pair.qp, &request, 1);
}

#define THREADS 4
#define ROUNDS 6

/* Each has a QP and a CQ of its own for a while, and shares one QP with the others. */
static void *run_thread(void *shared)
{
	static u32 threads;
	u32 offset = LONG_BYTES * __atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED);

	for (u32 round = 0; round < ROUNDS; round++) {
		struct ibv_cq *cq = ibv_create_cq(sender.context, 8, NULL, NULL, 0);
		struct pair pair = pair_open((struct shape){ .depth = 4, .cq = cq });

		MUST(!post_simple(pair.qp, IBV_WR_RDMA_WRITE, round, offset, 20000,
				  IBV_SEND_SIGNALED));
		MUST(!post_simple(shared, IBV_WR_RDMA_WRITE, round, offset + 20000, 9000,
				  IBV_SEND_SIGNALED));
		MUST(next_completion(cq).wr_id == round && !next_completion(sender.cq).status);
		pair_close(pair);
		MUST(!ibv_destroy_cq(cq));
	}
	return NULL;
}

static void threads(void)
{
	struct pair shared = pair_open((struct shape){ .depth = 2 * THREADS });
	pthread_t ids[THREADS];

	for (int i = 0; i < THREADS; i++)
		MUST(!pthread_create(&ids[i], NULL, run_thread, shared.qp));
	for (int i = 0; i < THREADS; i++)
		MUST(!pthread_join(ids[i], NULL));
	print_whether_more_follow(sender.cq);
	print_buffers();
	pair_close(shared);
}

const struct test_case process_cases[] = {
	CASE(forks), CASE(fork_without_pages), CASE(exit_in_signal_handler), CASE(threads), {},
};
