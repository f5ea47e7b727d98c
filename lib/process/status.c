// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <sys/socket.h>
#include <sys/time.h>

#include "status.h"

#define REASON_ENTRY(name, description) { #name, description },

const struct process_reason_text process_reasons[] = { PROCESS_REASONS(REASON_ENTRY) };

static const char *qps(u64 count)
{
	return count == 1 ? "QP" : "QPs";
}

static void write_paced(FILE *out, const char *prefix, const struct process_device *device)
{
	const struct process_traffic *traffic = &device->traffic;
	const u64 *totals = traffic->totals;

	fprintf(out, "%s %llu %s %s: writes %llu, reads %llu, sends %llu, ", prefix,
		device->paced_qps, qps(device->paced_qps), device->observes ? "observed" : "paced",
		totals[POWERCC_TOTAL_writes], totals[POWERCC_TOTAL_reads],
		totals[POWERCC_TOTAL_sends]);
	fprintf(out, "cut %llu, segments %llu, bytes %llu, held %.3f s\n", traffic->cut_requests,
		traffic->segments, totals[POWERCC_TOTAL_delivered_bytes],
		(double)totals[POWERCC_TOTAL_held_ns] / NSEC_PER_SEC);
	if (traffic->overruns)
		fprintf(out, "%s %llu completions were lost because a CQ was full\n", prefix,
			traffic->overruns);
}

bool write_process_device(FILE *out, const char *prefix, const struct process_device *device)
{
	bool used = device->paced_qps;

	if (used)
		write_paced(out, prefix, device);
	for (int reason = 0; reason < PROCESS_REASON_COUNT; reason++) {
		u64 count = device->unpaced_qps[reason];

		if (count)
			fprintf(out, "%s %llu %s not paced: %s\n", prefix, count, qps(count),
				process_reasons[reason].description);
		used |= count > 0;
	}
	return used;
}

int process_socket_init(int fd)
{
	const struct timeval timeout = { .tv_sec = PROCESS_TIMEOUT_S };

	return setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) ?:
		       setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
}

static int check_moved(ssize_t moved, size_t size)
{
	if (moved == (ssize_t)size)
		return 0;
	if (moved >= 0)
		errno = ECONNRESET;
	else if (errno == EAGAIN)
		errno = ETIMEDOUT;
	return -1;
}

int process_send(int fd, const void *bytes, size_t size)
{
	return size ? check_moved(send(fd, bytes, size, MSG_NOSIGNAL), size) : 0;
}

int process_receive(int fd, void *bytes, size_t size)
{
	return size ? check_moved(recv(fd, bytes, size, MSG_WAITALL), size) : 0;
}
