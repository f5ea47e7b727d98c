// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * libionic recognises its devices only by the driver's number, which sysfs does not show. So for
 * this provider the model answers libibverbs's RDMA netlink requests, through the hooks that libnl
 * has for replacing a socket.
 */
#include <kernel-headers/rdma/ib_user_ioctl_verbs.h>
#include <kernel-headers/rdma/ionic-abi.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <rdma/rdma_netlink.h>
#include <stdio.h>
#include <stdlib.h>

#include "../model_nic.h"
#include "../provider.h"

/* As tools/nic/run has them in sysfs: the first device's GUID, and /dev/null. */
#define FIRST_GUID 0x0200000000000001ULL
#define DEVICE_NODE (1 << 8 | 3)

#define NLDEV_TYPE(command) RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_##command)

/* The answer to this thread's last request. libnl frees it once it has been received. */
static __thread struct {
	u8 *bytes;
	u32 length;
} answer;

/* Takes over @message. @failed says that an attribute is missing from it. */
static int add_to_answer(struct nl_msg *message, bool failed)
{
	const struct nlmsghdr *header = nlmsg_hdr(message);
	u8 *bytes = failed ? NULL : realloc(answer.bytes, answer.length + header->nlmsg_len);

	if (bytes) {
		memcpy(bytes + answer.length, header, header->nlmsg_len);
		answer.bytes = bytes;
		answer.length += header->nlmsg_len;
	}
	nlmsg_free(message);
	return bytes ? 0 : -NLE_NOMEM;
}

static int describe_device(u32 number)
{
	struct nl_msg *message = nlmsg_alloc_simple(NLDEV_TYPE(GET), 0);
	char name[IBV_SYSFS_NAME_MAX];

	if (!message)
		return -NLE_NOMEM;
	snprintf(name, sizeof(name), "ionic_%u", number);
	return add_to_answer(
		message,
		nla_put_u32(message, RDMA_NLDEV_ATTR_DEV_INDEX, number) ||
			nla_put_string(message, RDMA_NLDEV_ATTR_DEV_NAME, name) ||
			nla_put_u8(message, RDMA_NLDEV_ATTR_DEV_NODE_TYPE, IBV_NODE_CA) ||
			nla_put_u64(message, RDMA_NLDEV_ATTR_NODE_GUID, FIRST_GUID + number) ||
			nla_put_u32(message, RDMA_NLDEV_ATTR_PORT_INDEX, 1));
}

static int describe_node(u32 number)
{
	struct nl_msg *message = nlmsg_alloc_simple(NLDEV_TYPE(GET_CHARDEV), 0);
	char name[IBV_SYSFS_NAME_MAX];

	if (!message)
		return -NLE_NOMEM;
	snprintf(name, sizeof(name), "uverbs%u", number);
	return add_to_answer(
		message,
		nla_put_string(message, RDMA_NLDEV_ATTR_CHARDEV_NAME, name) ||
			nla_put_u64(message, RDMA_NLDEV_ATTR_CHARDEV, DEVICE_NODE) ||
			nla_put_u64(message, RDMA_NLDEV_ATTR_CHARDEV_ABI, IONIC_ABI_VERSION) ||
			nla_put_u32(message, RDMA_NLDEV_ATTR_UVERBS_DRIVER_ID, RDMA_DRIVER_IONIC));
}

static int send_request(struct nl_sock *socket __attribute__((unused)), struct nl_msg *message)
{
	struct nlmsghdr *request = nlmsg_hdr(message);
	struct nlattr *device = nlmsg_find_attr(request, 0, RDMA_NLDEV_ATTR_DEV_INDEX);
	int err = 0;

	answer.length = 0;
	if (request->nlmsg_type == NLDEV_TYPE(GET_CHARDEV) && device)
		return describe_node(nla_get_u32(device));
	if (request->nlmsg_type != NLDEV_TYPE(GET))
		return -NLE_OPNOTSUPP;

	for (u32 number = 0; number < MODEL_NIC_DEVICES && !err; number++)
		err = describe_device(number);
	return err;
}

static int receive_answer(struct nl_sock *socket __attribute__((unused)),
			  struct sockaddr_nl *from __attribute__((unused)), unsigned char **bytes,
			  struct ucred **credentials __attribute__((unused)))
{
	int length = (int)answer.length;

	*bytes = answer.bytes;
	answer.bytes = NULL;
	answer.length = 0;
	return length;
}

__attribute__((visibility("default"))) int nl_connect(struct nl_sock *socket, int protocol)
{
	typeof(nl_connect) *real_connect = dlsym(RTLD_NEXT, "nl_connect");
	const char *provider = getenv("MODEL_NIC_PROVIDER");
	struct nl_cb *hooks;

	if (protocol != NETLINK_RDMA || !provider || strcmp(provider, "ionic") != 0)
		return real_connect(socket, protocol);

	hooks = nl_socket_get_cb(socket);
	nl_cb_overwrite_send(hooks, send_request);
	nl_cb_overwrite_recv(hooks, receive_answer);
	nl_cb_put(hooks);
	return 0;
}
