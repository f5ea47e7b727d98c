// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sends UDP datagrams to itself over loopback, and prints as JSON the least time that one took
 * there and back. On the instruction clock that is the number of instructions, without interrupts.
 */
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <sys/socket.h>

#include <util/fixed.h>

#include "program.h"

#define DATAGRAMS 2000

int main(void)
{
	struct sockaddr_in self = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	socklen_t length = sizeof(self);
	u64 least_ns = U64_MAX;
	char data[64] = {};

	if (fd < 0 || bind(fd, (struct sockaddr *)&self, length) ||
	    getsockname(fd, (struct sockaddr *)&self, &length) ||
	    connect(fd, (struct sockaddr *)&self, length))
		err(1, "cannot open a socket");

	for (int i = 0; i < DATAGRAMS; i++) {
		u64 start_ns = now_ns(CLOCK_MONOTONIC);

		if (send(fd, data, sizeof(data), 0) < 0 || recv(fd, data, sizeof(data), 0) < 0)
			err(1, "cannot pass a datagram");
		least_ns = powercc_min(least_ns, now_ns(CLOCK_MONOTONIC) - start_ns);
	}
	printf("{\"datagram_ns\": %llu}\n", least_ns);
	return 0;
}
