/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * "powercc run dscp=N": every address vector that the program gives to a RoCE port gets that DSCP,
 * whether or not its QP is paced. The program's own structures are never written.
 */
#ifndef VERBS_DSCP_H
#define VERBS_DSCP_H

#include "context.h"

/* A traffic class has the DSCP above these. */
#define ECN_BITS 2

/* What ibv_modify_qp() is to pass on: @attr itself, or @copy. */
struct ibv_qp_attr *dscp_mark_qp(const struct context *context, struct ibv_qp_attr *attr, int mask,
				 struct ibv_qp_attr *copy);

#endif
