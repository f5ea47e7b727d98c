/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The steps with which a program opens a device and connects a reliable QP without rdma_cm. */
#ifndef POWERCC_CONNECT_H
#define POWERCC_CONNECT_H

#include <infiniband/verbs.h>

/* The caller closes it. Returns NULL with errno set, which is ENODEV if no device has the @name. */
struct ibv_context *open_device_by_name(const char *name);

/* Takes a QP from RESET through INIT and RTR to RTS, with @attr. Returns 0 or an errno. */
int connect_reliable_qp(struct ibv_qp *qp, struct ibv_qp_attr attr);

#endif
