// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a device and its one port say about themselves. */
#include <endian.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <util/fixed.h>

#include "../settings.h"
#include "commands.h"

#define GIGA 1000000000ULL
#define PHYSICAL_LINK_UP 5

enum {
	WIDTH_1X = 1,
	WIDTH_4X = 2
};
enum {
	SPEED_QDR = 4,
	SPEED_EDR = 32,
	SPEED_HDR = 64,
	SPEED_NDR = 128,
	SPEED_XDR = 256
};

/* How the kernel's drivers put Ethernet's speeds into InfiniBand's terms. */
static const struct port_speed {
	u64 bps;
	u8 width;
	u32 speed;
} port_speeds[] = {
	{ 10 * GIGA, WIDTH_1X, SPEED_QDR },  { 25 * GIGA, WIDTH_1X, SPEED_EDR },
	{ 40 * GIGA, WIDTH_4X, SPEED_QDR },  { 50 * GIGA, WIDTH_1X, SPEED_HDR },
	{ 100 * GIGA, WIDTH_4X, SPEED_EDR }, { 200 * GIGA, WIDTH_4X, SPEED_HDR },
	{ 400 * GIGA, WIDTH_4X, SPEED_NDR }, { 800 * GIGA, WIDTH_4X, SPEED_XDR },
};

/* struct ib_uverbs_query_port_resp_ex as of Linux 6.7. */
struct port_attr {
	struct ib_uverbs_query_port_resp base;
	u16 port_cap_flags2;
	u16 reserved;
	u32 active_speed_ex;
};

/* tools/nic/run puts the same into sysfs: fe80::N and 192.0.2.N, where N is the device plus 1. */
int device_with_gid(const u8 *gid)
{
	static const u8 prefixes[GID_TABLE_LENGTH][15] = {
		{ 0xfe, 0x80 },
		{ [10] = 0xff, 0xff, 192, 0, 2 },
	};
	int device = gid[sizeof(*prefixes)] - 1;

	for (int i = 0; i < GID_TABLE_LENGTH; i++) {
		if (!memcmp(gid, prefixes[i], sizeof(*prefixes)) && device < MODEL_NIC_DEVICES)
			return device;
	}
	return -1;
}

int get_context(struct command *command)
{
	struct ib_uverbs_get_context_resp *out = command->out;
	int fd = DRIVER(alloc_context, &command->context->base, &command->udata);

	fd = fd ?: event_file_open(true);
	if (fd < 0)
		return fd;
	command->context->async_fd = fd;
	out->async_fd = fd;
	out->num_comp_vectors = COMP_VECTORS;
	return 0;
}

static void describe_device(struct context *context, struct ib_uverbs_ex_query_device_resp *attr,
			    struct nic_udata *udata)
{
	__be64 guid = htobe64(2ULL << 56 | (context->base.device + 1));

	attr->base = (struct ib_uverbs_query_device_resp){
		.node_guid = guid,
		.sys_image_guid = guid,
		.max_mr_size = U64_MAX,
		.page_size_cap = ~0xfffULL,
		.device_cap_flags = IBV_DEVICE_RC_RNR_NAK_GEN | IBV_DEVICE_SYS_IMAGE_GUID,
		.max_qp = MAX_OBJECTS,
		.max_qp_wr = 32768,
		.max_sge = 30,
		.max_sge_rd = 30,
		.max_cq = MAX_OBJECTS,
		.max_cqe = (1 << 22) - 1,
		.max_mr = MAX_OBJECTS,
		.max_pd = MAX_OBJECTS,
		.max_qp_rd_atom = MAX_RD_ATOMIC,
		.max_qp_init_rd_atom = MAX_RD_ATOMIC,
		.max_res_rd_atom = MAX_RD_ATOMIC * MAX_OBJECTS,
		.atomic_cap = IBV_ATOMIC_HCA,
		.max_pkeys = 1,
		.local_ca_ack_delay = 16,
		.phys_port_cnt = 1,
	};
	if (options.provider->query_device)
		options.provider->query_device(&context->base, attr, udata);
	attr->device_cap_flags_ex |= attr->base.device_cap_flags;
	if (!settings.timestamps) {
		attr->timestamp_mask = 0;
		attr->hca_core_clock = 0;
	}
}

void device_limits(struct context *context, struct ib_uverbs_query_device_resp *limits)
{
	u64 in[NIC_UDATA_SIZE / sizeof(u64)] = {}, out[NIC_UDATA_SIZE / sizeof(u64)] = {};
	struct ib_uverbs_ex_query_device_resp attr = {};
	struct nic_udata udata = { .in = in, .out = out };

	describe_device(context, &attr, &udata);
	*limits = attr.base;
}

int query_device(struct command *command)
{
	struct ib_uverbs_ex_query_device_resp *out = command->out;

	describe_device(command->context, out, &command->udata);
	out->response_length = powercc_min(command->out_length, sizeof(*out));
	return 0;
}

static struct port_attr describe_port(void)
{
	const struct port_speed *speed = port_speeds;

	while (speed->bps < settings.port_bps && speed + 1 < port_speeds + ARRAY_SIZE(port_speeds))
		speed++;
	return (struct port_attr){
		.base = {
			.port_cap_flags = IBV_PORT_CM_SUP | IBV_PORT_IP_BASED_GIDS,
			.max_msg_sz = MAX_MESSAGE,
			.gid_tbl_len = GID_TABLE_LENGTH,
			.pkey_tbl_len = 1,
			.state = IBV_PORT_ACTIVE,
			.max_mtu = IBV_MTU_4096,
			.active_mtu = IBV_MTU_4096,
			.max_vl_num = 1,
			.active_width = speed->width,
			.active_speed = powercc_min(speed->speed, SPEED_NDR),
			.phys_state = PHYSICAL_LINK_UP,
			.link_layer = IBV_LINK_LAYER_ETHERNET,
			.flags = IBV_QPF_GRH_REQUIRED,
		},
		.active_speed_ex = speed->speed,
	};
}

int query_port(struct command *command)
{
	const struct ib_uverbs_query_port *in = command->in;

	*(struct ib_uverbs_query_port_resp *)command->out = describe_port().base;
	return in->port_num == 1 ? 0 : -EINVAL;
}

/* Only this form has room for a speed above 400G. */
int query_port_method(struct ib_uverbs_ioctl_hdr *request)
{
	struct port_attr port = describe_port();

	for (struct ib_uverbs_attr *attr = request->attrs;
	     attr < request->attrs + request->num_attrs; attr++) {
		if (attr->attr_id == UVERBS_ATTR_QUERY_PORT_PORT_NUM && attr->data != 1)
			return -EINVAL;
		if (attr->attr_id == UVERBS_ATTR_QUERY_PORT_RESP) {
			memcpy(user_pointer(attr->data), &port,
			       powercc_min(attr->len, sizeof(port)));
			attr->flags |= UVERBS_ATTR_F_VALID_OUTPUT;
		}
	}
	return 0;
}
