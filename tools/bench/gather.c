// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * usage: gather BYTES
 * An MPI job in which every other rank sends its first large message to rank 0. That one checks the
 * bytes, and prints as JSON how many there were and how long they took.
 */
#include <mpi/mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "program.h"

static u8 byte_of(int rank, size_t offset)
{
	return ((u32)offset + rank) * 2654435761U >> 24;
}

static void send_message(int rank, int bytes, u8 *message)
{
	for (int i = 0; i < bytes; i++)
		message[i] = byte_of(rank, i);
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Send(message, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

static void receive_messages(int senders, int bytes, u8 *messages)
{
	size_t total = (size_t)senders * bytes;
	MPI_Request *requests = calloc(senders, sizeof(MPI_Request));
	u64 start_ns, time_ns;

	MUST(!requests);
	MPI_Barrier(MPI_COMM_WORLD);
	start_ns = now_ns(CLOCK_MONOTONIC);
	for (int i = 0; i < senders; i++)
		MPI_Irecv(messages + (size_t)i * bytes, bytes, MPI_BYTE, i + 1, 0, MPI_COMM_WORLD,
			  &requests[i]);
	MPI_Waitall(senders, requests, MPI_STATUSES_IGNORE);
	time_ns = now_ns(CLOCK_MONOTONIC) - start_ns;
	free(requests);

	for (size_t i = 0; i < total; i++) {
		if (messages[i] != byte_of((int)(i / bytes) + 1, i % bytes))
			errx(1, "byte %zu differs", i);
	}
	printf("{\"bytes\": %zu, \"time_ns\": %llu}\n", total, time_ns);
}

int main(int argc, char **argv)
{
	int bytes = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
	int rank, ranks;
	u8 *messages;

	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	if (bytes < 1 || ranks < 2)
		errx(2, "usage: gather BYTES, on two ranks or more");

	messages = calloc(ranks, bytes);
	MUST(!messages);
	if (rank)
		send_message(rank, bytes, messages);
	else
		receive_messages(ranks - 1, bytes, messages);
	free(messages);
	return MPI_Finalize();
}
