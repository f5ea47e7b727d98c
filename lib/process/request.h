/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A request to a program, and who may make one: its user or root, from where the program's PID can
 * be seen. Those are the ones who could also kill it.
 *
 * The user ID alone does not do. Containers on the host's network share the socket's name space,
 * and root in each of them has the ID 0. So a request comes with a file whose owner, in the sense of
 * F_SETOWN, is the program. Only a process in the program's PID namespace, or in one above it, can
 * make such a file. It needs no privilege and no /proc, and the file is of no use to an impostor.
 */
#ifndef POWERCC_PROCESS_REQUEST_H
#define POWERCC_PROCESS_REQUEST_H

#include "status.h"

/* To the program @pid, on the connection @fd. It does not wait. Returns 0 or a negative errno. */
int request_send(int fd, pid_t pid, const struct process_request *request);

/* Whether the user at the other end of the connection @fd may make requests to this process. */
bool request_user_is_allowed(int fd);

/* It does not wait. Returns 0, -EAGAIN if there is none yet, or the negative errno of its refusal. */
int request_receive(int fd, struct process_request *request);

#endif
