// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fcntl.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "request.h"

/* The ID under which a user appears in a user namespace that does not map it. */
#define OVERFLOW_UID 65534

/* A message of one request and one descriptor. */
struct envelope {
	struct msghdr header;
	struct iovec contents;
	char rights[CMSG_SPACE(sizeof(int))] __attribute__((aligned(sizeof(size_t))));
};

static void envelope_init(struct envelope *envelope, struct process_request *request)
{
	*envelope = (struct envelope){
		.header = { .msg_iov = &envelope->contents,
			    .msg_iovlen = 1,
			    .msg_control = envelope->rights,
			    /* Without the padding, into which a second descriptor would fit. */
			    .msg_controllen = CMSG_LEN(sizeof(int)) },
		.contents = { request, sizeof(*request) },
	};
}

int request_send(int fd, pid_t pid, const struct process_request *request)
{
	struct process_request copy = *request;
	int proof = eventfd(0, EFD_CLOEXEC), error = 0;
	struct envelope envelope;
	struct cmsghdr *rights;

	if (proof < 0)
		return -errno;

	envelope_init(&envelope, &copy);
	rights = (struct cmsghdr *)envelope.rights;
	*rights = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(proof)),
				    .cmsg_level = SOL_SOCKET,
				    .cmsg_type = SCM_RIGHTS };
	memcpy(CMSG_DATA(rights), &proof, sizeof(proof));
	if (fcntl(proof, F_SETOWN, pid) ||
	    sendmsg(fd, &envelope.header, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		error = -errno;
	close(proof);
	return error;
}

static bool maps_all_users(void)
{
	FILE *map = fopen("/proc/self/uid_map", "re");
	unsigned int count = 0;
	bool read;

	if (!map)
		return false;
	read = fscanf(map, "%*u %*u %u", &count) == 1;
	fclose(map);
	return read && count == U32_MAX;
}

bool request_user_is_allowed(int fd)
{
	struct ucred asker;
	socklen_t size = sizeof(asker);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &asker, &size))
		return false;
	return !asker.uid ||
	       (asker.uid == geteuid() && (asker.uid != OVERFLOW_UID || maps_all_users()));
}

/* Closes the descriptor that came with the message. */
static bool take_proof(struct msghdr *header)
{
	const struct cmsghdr *rights = CMSG_FIRSTHDR(header);
	bool valid;
	int proof;

	if (!rights || rights->cmsg_type != SCM_RIGHTS ||
	    rights->cmsg_len != CMSG_LEN(sizeof(proof)))
		return false;
	memcpy(&proof, CMSG_DATA(rights), sizeof(proof));
	valid = fcntl(proof, F_GETOWN) == getpid();
	close(proof);
	return valid;
}

/* A request is sent in one call, and so arrives in one piece. */
int request_receive(int fd, struct process_request *request)
{
	struct envelope envelope;
	ssize_t size;
	bool proven;

	envelope_init(&envelope, request);
	size = recvmsg(fd, &envelope.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	if (size < 0)
		return -errno;
	proven = take_proof(&envelope.header);
	if (size != sizeof(*request) || request->version != PROCESS_VERSION)
		return -EPROTO;
	return proven ? 0 : -EPERM;
}
