/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The commands of ib_uverbs. Each runs under the model's lock, and returns a negative errno. */
#ifndef POWERCC_NIC_COMMANDS_H
#define POWERCC_NIC_COMMANDS_H

#include "objects.h"

#define GID_TABLE_LENGTH 2
#define COMP_VECTORS 4

struct command {
	struct context *context;
	/* Zero-padded copies, so that one function serves a command and its extended form. */
	const void *in;
	void *out;
	u32 out_length;
	struct nic_udata udata;
};

/* Calls an operation that a back end may lack. */
#define DRIVER(operation, ...) \
	(options.provider->operation ? options.provider->operation(__VA_ARGS__) : 0)

extern const struct file_ops context_ops;
void context_open(int fd, unsigned int device);

/* device.c */
int get_context(struct command *command);
int query_device(struct command *command);
int query_port(struct command *command);
struct ib_uverbs_ioctl_hdr;
int query_port_method(struct ib_uverbs_ioctl_hdr *request);
void device_limits(struct context *context, struct ib_uverbs_query_device_resp *limits);
/* The device that has @gid, or -1. */
int device_with_gid(const u8 *gid);

/* memory.c */
int alloc_pd(struct command *command);
int dealloc_pd(struct command *command);
int reg_mr(struct command *command);
int dereg_mr(struct command *command);
int alloc_mw(struct command *command);
int dealloc_mw(struct command *command);

/* cq.c */
int create_comp_channel(struct command *command);
int create_cq(struct command *command);
int resize_cq(struct command *command);
int destroy_cq(struct command *command);

/* srq.c */
int create_srq(struct command *command);
int modify_srq(struct command *command);
int query_srq(struct command *command);
int destroy_srq(struct command *command);

/* qp.c */
int create_qp(struct command *command);
int modify_qp(struct command *command);
int query_qp(struct command *command);
int destroy_qp(struct command *command);

/* Frees an object, unless it is NULL or in use. */
int destroy_unused(void *object);

#endif
