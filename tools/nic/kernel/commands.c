// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A device's descriptor. Its ioctl() knows next to no method, as in an old kernel, and libibverbs
 * then sends each command with write().
 */
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdlib.h>
#include <util/fixed.h>

#include "../settings.h"
#include "../time/turns.h"
#include "commands.h"

struct handler {
	int (*run)(struct command *command);
	size_t in_size, out_size; /* of the core's part in the plain form */
	bool has_extended_form;
	bool takes_extended_form; /* which is the plain one without the response's address */
};

#define NO_RESPONSE(name) .run = (name), .in_size = sizeof(struct ib_uverbs_##name)
#define RESPONSE(name) NO_RESPONSE(name), .out_size = sizeof(struct ib_uverbs_##name##_resp)

static const struct handler handlers[] = {
	[IB_USER_VERBS_CMD_GET_CONTEXT] = { RESPONSE(get_context) },
	[IB_USER_VERBS_CMD_QUERY_DEVICE] = { RESPONSE(query_device), true, true },
	[IB_USER_VERBS_CMD_QUERY_PORT] = { RESPONSE(query_port) },
	[IB_USER_VERBS_CMD_ALLOC_PD] = { RESPONSE(alloc_pd) },
	[IB_USER_VERBS_CMD_DEALLOC_PD] = { NO_RESPONSE(dealloc_pd) },
	[IB_USER_VERBS_CMD_REG_MR] = { RESPONSE(reg_mr) },
	[IB_USER_VERBS_CMD_DEREG_MR] = { NO_RESPONSE(dereg_mr) },
	[IB_USER_VERBS_CMD_ALLOC_MW] = { RESPONSE(alloc_mw) },
	[IB_USER_VERBS_CMD_DEALLOC_MW] = { NO_RESPONSE(dealloc_mw) },
	[IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL] = { RESPONSE(create_comp_channel) },
	[IB_USER_VERBS_CMD_CREATE_CQ] = { RESPONSE(create_cq), true, true },
	[IB_USER_VERBS_CMD_RESIZE_CQ] = { RESPONSE(resize_cq) },
	[IB_USER_VERBS_CMD_DESTROY_CQ] = { RESPONSE(destroy_cq) },
	[IB_USER_VERBS_CMD_CREATE_SRQ] = { RESPONSE(create_srq) },
	[IB_USER_VERBS_CMD_MODIFY_SRQ] = { NO_RESPONSE(modify_srq) },
	[IB_USER_VERBS_CMD_QUERY_SRQ] = { RESPONSE(query_srq) },
	[IB_USER_VERBS_CMD_DESTROY_SRQ] = { RESPONSE(destroy_srq) },
	[IB_USER_VERBS_CMD_CREATE_QP] = { RESPONSE(create_qp), true, true },
	[IB_USER_VERBS_CMD_MODIFY_QP] = { NO_RESPONSE(modify_qp), .has_extended_form = true },
	[IB_USER_VERBS_CMD_QUERY_QP] = { RESPONSE(query_qp) },
	[IB_USER_VERBS_CMD_DESTROY_QP] = { RESPONSE(destroy_qp) },
};

/* Where the core's part and the driver's are, in a request or in a response. */
struct parts {
	u8 *start;
	size_t core, driver;
};

static int find_plain_parts(const struct handler *handler, const struct ib_uverbs_cmd_hdr *header,
			    size_t size, struct parts *in, struct parts *out)
{
	size_t out_size = header->out_words * sizeof(u32);

	if (header->in_words * sizeof(u32) != size)
		return -EINVAL;
	if (size < sizeof(*header) + handler->in_size || out_size < handler->out_size)
		return -ENOSPC;
	*in = (struct parts){ (u8 *)(header + 1), handler->in_size,
			      size - sizeof(*header) - handler->in_size };
	if (handler->out_size)
		*out = (struct parts){ user_pointer(*(const u64 *)in->start), handler->out_size,
				       out_size - handler->out_size };
	if (handler->takes_extended_form) {
		in->start += sizeof(u64);
		in->core -= sizeof(u64);
	}
	return 0;
}

static int find_extended_parts(const struct ib_uverbs_cmd_hdr *header, size_t size,
			       struct parts *in, struct parts *out)
{
	const struct ib_uverbs_ex_cmd_hdr *more = (const void *)(header + 1);

	if (size < sizeof(*header) + sizeof(*more))
		return -EINVAL;
	*in = (struct parts){ (u8 *)(more + 1), header->in_words * sizeof(u64),
			      more->provider_in_words * sizeof(u64) };
	*out = (struct parts){ user_pointer(more->response), header->out_words * sizeof(u64),
			       more->provider_out_words * sizeof(u64) };
	return size == sizeof(*header) + sizeof(*more) + in->core + in->driver ? 0 : -EINVAL;
}

static int run(struct context *context, const struct handler *handler, const struct parts *in,
	       const struct parts *out)
{
	struct {
		u64 core[NIC_UDATA_SIZE / sizeof(u64)], driver[NIC_UDATA_SIZE / sizeof(u64)];
	} request = {}, response = {};
	struct command command = {
		.context = context,
		.in = request.core,
		.out = response.core,
		.out_length = out->core,
		.udata = { request.driver, response.driver, in->driver, out->driver },
	};
	int error;

	if (in->core + in->driver > NIC_UDATA_SIZE || out->core + out->driver > NIC_UDATA_SIZE)
		return -EINVAL;
	/* GET_CONTEXT comes first, and once. */
	if ((context->async_fd < 0) != (handler->run == get_context))
		return -EINVAL;
	memcpy(request.core, in->start, in->core);
	memcpy(request.driver, in->start + in->core, in->driver);
	error = handler->run(&command);
	if (!error && out->start) {
		memcpy(out->start, response.core, out->core);
		memcpy(out->start + out->core, response.driver, out->driver);
	}
	return error;
}

static void count_command(void)
{
	stats.commands++;
	turns_note_activity();
}

static ssize_t write_command(struct file *file, const void *buffer, size_t size)
{
	const struct ib_uverbs_cmd_hdr *header = buffer;
	const struct handler *handler;
	struct parts in, out = {};
	bool extended;
	u32 number;
	int error;

	if (size < sizeof(*header))
		return -EINVAL;
	count_command();
	extended = header->command & IB_USER_VERBS_CMD_FLAG_EXTENDED;
	number = header->command & IB_USER_VERBS_CMD_COMMAND_MASK;
	if (number >= ARRAY_SIZE(handlers))
		return -EOPNOTSUPP;
	handler = &handlers[number];
	if (!handler->run || (extended && !handler->has_extended_form))
		return -EOPNOTSUPP;

	error = extended ? find_extended_parts(header, size, &in, &out) :
			   find_plain_parts(handler, header, size, &in, &out);
	error = error ?: run(container_of(file, struct context, file), handler, &in, &out);
	return error ?: (ssize_t)size;
}

static int call_method(struct file *file, unsigned long number, void *argument)
{
	struct context *context = container_of(file, struct context, file);
	struct ib_uverbs_ioctl_hdr *request = argument;
	int error = -EPROTONOSUPPORT;

	if (number != RDMA_VERBS_IOCTL)
		return -ENOTTY;
	if (request->object_id == UVERBS_OBJECT_DEVICE &&
	    request->method_id == UVERBS_METHOD_QUERY_PORT)
		error = query_port_method(request);
	else if (options.provider->ioctl)
		error = options.provider->ioctl(&context->base, request);
	if (error != -EPROTONOSUPPORT)
		count_command();
	return error;
}

static int map_page(struct file *file, u64 offset, void *memory, size_t length)
{
	struct context *context = container_of(file, struct context, file);
	int error = DRIVER(mapped, &context->base, offset, memory, length);

	if (!error)
		context_note_mapping(context, memory, length);
	return error;
}

static void close_context(struct file *file)
{
	struct context *context = container_of(file, struct context, file);

	context_remove(context);
	free(context->base.priv);
	free(context);
}

const struct file_ops context_ops = {
	.write = write_command,
	.ioctl = call_method,
	.mapped = map_page,
	.close = close_context,
};

void context_open(int fd, unsigned int device)
{
	struct context *context = must_allocate(sizeof(*context));

	context->base.provider = options.provider;
	context->base.device = device;
	context->async_fd = -1;
	file_install(&context->file, fd, &context_ops);
	context_add(context);
}

int destroy_unused(void *object)
{
	if (!object)
		return -EINVAL;
	if (object_is_used(object))
		return -EBUSY;
	object_free(object);
	return 0;
}
