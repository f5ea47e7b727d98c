// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * ibsim has no timers. It answers most requests itself, but passes an SMInfo on to another OpenSM,
 * which ignores it while it starts, or is killed. The sender's sweep would then wait for ever.
 * This reports the timeout that a kernel would.
 */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent.h"

#define SM_INFO 0x20
#define TIMEOUT_NS NSEC_PER_SEC
#define LOOK_EVERY_US 100000

static struct waiting {
	u64 deadline_ns; /* 0 for a free place */
	int fd;
	struct record request;
} waiting[64];

static bool is_sm_info(const struct record *record)
{
	return (record->mad[AT_CLASS] & 0x7f) == CLASS_SUBNET &&
	       get_be(record->mad + AT_ATTRIBUTE, 2) == SM_INFO;
}

void timeouts_see_read(int fd, const struct record *record)
{
	if (!is_sm_info(record) || record->mad[AT_METHOD] == METHOD_RESPONSE)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(waiting); i++) {
		if (!waiting[i].deadline_ns) {
			waiting[i] = (struct waiting){ now_ns() + TIMEOUT_NS, fd, *record };
			return;
		}
	}
}

/* ibsim changes the upper half of a transaction ID. */
void timeouts_see_write(int fd, const struct record *record)
{
	if (!is_sm_info(record) || (record->mad[AT_METHOD] != METHOD_RESPONSE && !record->status))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(waiting); i++) {
		if (waiting[i].fd == fd &&
		    !memcmp(waiting[i].request.mad + AT_TID + 4, record->mad + AT_TID + 4, 4))
			waiting[i].deadline_ns = 0;
	}
}

void timeouts_forget(int fd)
{
	for (size_t i = 0; i < ARRAY_SIZE(waiting); i++) {
		if (waiting[i].fd == fd)
			waiting[i].deadline_ns = 0;
	}
}

/* ibsim's main loop, which passes no timeout and does not mind an empty result. */
EXPORTED int select(int count, fd_set *readable, fd_set *writable, fd_set *failed,
		    struct timeval *timeout)
{
	static typeof(select) *real;
	struct timeval period = { .tv_usec = LOOK_EVERY_US };
	u64 now = now_ns();

	for (struct waiting *one = waiting; one < waiting + ARRAY_SIZE(waiting); one++) {
		if (one->deadline_ns && now >= one->deadline_ns) {
			one->deadline_ns = 0;
			one->request.status = htonl(ETIMEDOUT);
			syscall(SYS_write, one->fd, &one->request, sizeof(one->request));
		}
	}
	real = real ?: dlsym(RTLD_NEXT, "select");
	return real(count, readable, writable, failed, timeout ?: &period);
}
