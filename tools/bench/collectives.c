// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * An MPI job that runs operations one after the other, and checks every word of their results. As
 * each ends, rank 0 prints a JSON object with the time that it took.
 */
#include <mpi/mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "program.h"

static const char usage[] =
	"usage: collectives [OPERATION BYTES ROUNDS]...\n"
	"  send, put            every other rank sends or puts BYTES to rank 0\n"
	"  alltoall, allreduce  of BYTES for each rank";

#define WORLD MPI_COMM_WORLD
#define WORD MPI_UINT32_T

/* Both buffers have a block of @words for each rank. */
struct exchange {
	u32 *out, *in;
	int words, round;
	MPI_Win window;
};

/* The emulator needs about 20 s for each second that the guest spins. */
#define SPIN_LIMIT_NS NSEC_PER_SEC
#define NAP_US 1000

static int rank, ranks;
static u64 spin_until_ns = UINT64_MAX;

/* Open MPI calls this in place of libc's while it waits. An operation that has stalled sleeps. */
__attribute__((visibility("default"))) int sched_yield(void)
{
	if (now_ns(CLOCK_MONOTONIC) > spin_until_ns)
		return usleep(NAP_US);
	return (int)syscall(SYS_sched_yield);
}

static u32 word_of(const struct exchange *exchange, int from, int to, int index)
{
	return ((u32)index * 2654435761U) + (exchange->round * ranks + from) * ranks + to + 1;
}

static u32 *block_of(const struct exchange *exchange, u32 *buffer, int peer)
{
	return buffer + (size_t)peer * exchange->words;
}

static u32 *fill_for(const struct exchange *exchange, int to)
{
	u32 *block = block_of(exchange, exchange->out, to);

	for (int i = 0; i < exchange->words; i++)
		block[i] = word_of(exchange, rank, to, i);
	return block;
}

static void check_block(const struct exchange *exchange, int from, int to)
{
	const u32 *block = block_of(exchange, exchange->in, from);

	for (int i = 0; i < exchange->words; i++) {
		if (block[i] != word_of(exchange, from, to, i))
			errx(1, "rank %d: word %d from rank %d is wrong", rank, i, from);
	}
}

static void check_at_root(const struct exchange *exchange)
{
	for (int from = 1; !rank && from < ranks; from++)
		check_block(exchange, from, 0);
}

/* Not MPI_Send(), which over libfabric spins without yielding the VM's one CPU. */
static void run_send(const struct exchange *exchange)
{
	MPI_Request *requests = calloc(ranks, sizeof(MPI_Request));
	int count = 0;

	MUST(!requests);
	if (rank)
		MPI_Isend(fill_for(exchange, 0), exchange->words, WORD, 0, 0, WORLD,
			  &requests[count++]);
	for (int from = 1; !rank && from < ranks; from++)
		MPI_Irecv(block_of(exchange, exchange->in, from), exchange->words, WORD, from, 0,
			  WORLD, &requests[count++]);
	MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
	free(requests);
	check_at_root(exchange);
}

static void run_put(const struct exchange *exchange)
{
	MPI_Win_fence(0, exchange->window);
	if (rank)
		MPI_Put(fill_for(exchange, 0), exchange->words, WORD, 0,
			(MPI_Aint)rank * exchange->words, exchange->words, WORD, exchange->window);
	MPI_Win_fence(0, exchange->window);
	check_at_root(exchange);
}

static void run_alltoall(const struct exchange *exchange)
{
	for (int to = 0; to < ranks; to++)
		fill_for(exchange, to);
	MPI_Alltoall(exchange->out, exchange->words, WORD, exchange->in, exchange->words, WORD,
		     WORLD);
	for (int from = 0; from < ranks; from++)
		check_block(exchange, from, rank);
}

static void run_allreduce(const struct exchange *exchange)
{
	MPI_Allreduce(fill_for(exchange, 0), exchange->in, exchange->words, WORD, MPI_SUM, WORLD);
	for (int i = 0; i < exchange->words; i++) {
		u32 sum = 0;

		for (int from = 0; from < ranks; from++)
			sum += word_of(exchange, from, 0, i);
		if (exchange->in[i] != sum)
			errx(1, "rank %d: sum %d is wrong", rank, i);
	}
}

static const struct operation {
	const char *name;
	void (*run)(const struct exchange *exchange);
} operations[] = {
	{ "send", run_send },
	{ "put", run_put },
	{ "alltoall", run_alltoall },
	{ "allreduce", run_allreduce },
};

static const struct operation *operation_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		if (!strcmp(operations[i].name, name))
			return &operations[i];
	}
	errx(2, "%s", usage);
}

static void measure(const struct operation *operation, long bytes, long rounds)
{
	struct exchange exchange = { calloc(ranks, bytes), calloc(ranks, bytes),
				     .words = (int)(bytes / sizeof(u32)) };
	u64 start_ns;

	if (exchange.words < 1 || rounds < 1)
		errx(2, "%s", usage);
	MUST(!exchange.out || !exchange.in);
	if (operation->run == run_put)
		MPI_Win_create(exchange.in, ranks * bytes, sizeof(u32), MPI_INFO_NULL, WORLD,
			       &exchange.window);

	MPI_Barrier(WORLD);
	start_ns = now_ns(CLOCK_MONOTONIC);
	spin_until_ns = start_ns + SPIN_LIMIT_NS;
	for (; exchange.round < rounds; exchange.round++)
		operation->run(&exchange);
	/* Rank 0 is behind the bottleneck, and so ends last. */
	if (!rank)
		printf("{\"%s_%ld_ns\": %llu}\n", operation->name, bytes,
		       now_ns(CLOCK_MONOTONIC) - start_ns);
	fflush(stdout);

	MPI_Barrier(WORLD);
	spin_until_ns = UINT64_MAX;
	if (operation->run == run_put)
		MPI_Win_free(&exchange.window);
	free(exchange.out);
	free(exchange.in);
}

int main(int argc, char **argv)
{
	if (argc % 3 != 1)
		errx(2, "%s", usage);

	MPI_Init(NULL, NULL);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &ranks);
	for (char **step = argv + 1; *step; step += 3)
		measure(operation_named(step[0]), strtol(step[1], NULL, 10),
			strtol(step[2], NULL, 10));
	return MPI_Finalize();
}
