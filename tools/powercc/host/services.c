// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A kernel that does not answer leaves the services unknown, which is no reason to fail. */
#include <netinet/in.h>
#include <stdlib.h>

#include <rdma/rdma_netlink.h>

#include "../commands.h"
#include "services.h"

#define EPHEMERAL_PORTS "/proc/sys/net/ipv4/ip_local_port_range"

struct endpoint {
	u8 address[POWERCC_ADDRESS_BYTES];
	u16 port;
};

/* An ID of the connection manager. One that listens has no QPN and no remote end. */
struct connection {
	u32 qpn;
	struct endpoint local;
	struct endpoint remote;
	struct service service;
};

struct device_search {
	const char *name;
	u32 index;
	bool found;
};

/* Passes on each reply. Without @index, it is a dump over all devices. */
static void rdma_dump(u16 cmd, const u32 *index, mnl_cb_t on_reply, void *data)
{
	u64 buffer[REQUEST_BYTES / sizeof(u64)];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);

	request->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, cmd);
	request->nlmsg_flags = NLM_F_DUMP;
	if (index)
		mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, *index);
	netlink_query(NETLINK_RDMA, request, on_reply, data);
}

static const struct nlattr *find_attr(const struct nlmsghdr *message, u16 type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, 0) {
		if (mnl_attr_get_type(attr) == type)
			return attr;
	}
	return NULL;
}

static int take_device(const struct nlmsghdr *message, void *data)
{
	struct device_search *search = data;
	char name[POWERCC_DEVICE_NAME_MAX];

	attr_text(find_attr(message, RDMA_NLDEV_ATTR_DEV_NAME), name, sizeof(name));
	if (!strcmp(name, search->name)) {
		search->index = attr_number(find_attr(message, RDMA_NLDEV_ATTR_DEV_INDEX));
		search->found = true;
	}
	return MNL_CB_OK;
}

static struct endpoint endpoint_from_attr(const struct nlattr *attr)
{
	struct endpoint endpoint = {};
	union {
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} socket;

	attr_bytes(attr, &socket, sizeof(socket));
	if (socket.v6.sin6_family == AF_INET6) {
		memcpy(endpoint.address, &socket.v6.sin6_addr, sizeof(endpoint.address));
		endpoint.port = ntohs(socket.v6.sin6_port);
	} else if (socket.v4.sin_family == AF_INET) {
		const u32 mapped[] = { 0, 0, htonl(0xffff), socket.v4.sin_addr.s_addr };

		memcpy(endpoint.address, mapped, sizeof(endpoint.address));
		endpoint.port = ntohs(socket.v4.sin_port);
	}
	return endpoint;
}

static void add_connection(struct connections *known, const struct nlattr *entry)
{
	const struct nlattr *attrs[RDMA_NLDEV_ATTR_MAX + 1] = {};
	struct connection *connection;

	index_nest(entry, attrs, RDMA_NLDEV_ATTR_MAX);
	known->list = grow_array(known->list, known->count, sizeof(*known->list));
	connection = &known->list[known->count++];
	*connection = (struct connection){
		.qpn = attr_number(attrs[RDMA_NLDEV_ATTR_RES_LQPN]),
		.local = endpoint_from_attr(attrs[RDMA_NLDEV_ATTR_RES_SRC_ADDR]),
		.remote = endpoint_from_attr(attrs[RDMA_NLDEV_ATTR_RES_DST_ADDR]),
	};
	attr_text(attrs[RDMA_NLDEV_ATTR_RES_KERN_NAME], connection->service.ulp,
		  sizeof(connection->service.ulp));
}

static int take_connections(const struct nlmsghdr *message, void *known)
{
	const struct nlattr *entry, *table = find_attr(message, RDMA_NLDEV_ATTR_RES_CM_ID);

	if (table) {
		mnl_attr_for_each_nested(entry, table)
			add_connection(known, entry);
	}
	return MNL_CB_OK;
}

/* The ports that the connection manager gives to clients. The range is empty if it is unknown. */
static void read_ephemeral_ports(unsigned long *low, unsigned long *high)
{
	FILE *file = fopen(EPHEMERAL_PORTS, "r");
	char line[32], *rest;

	*low = 0;
	*high = 0;
	if (!file)
		return;
	if (fgets(line, sizeof(line), file)) {
		*low = strtoul(line, &rest, 10);
		*high = strtoul(rest, NULL, 10);
	}
	fclose(file);
}

/* The kernel does not say which end connected. A server that no longer listens shows by its port. */
static void choose_service_ports(struct connections *known)
{
	bool listens[UINT16_MAX + 1] = {};
	unsigned long low, high;

	for (size_t i = 0; i < known->count; i++)
		listens[known->list[i].local.port] |= !known->list[i].remote.port;

	read_ephemeral_ports(&low, &high);
	for (size_t i = 0; i < known->count; i++) {
		u16 local = known->list[i].local.port, remote = known->list[i].remote.port;
		bool serves = listens[local] ||
			      ((local < low || local > high) && remote >= low && remote <= high);

		known->list[i].service.port = serves ? local : remote;
	}
}

static int compare_connections(const void *left, const void *right)
{
	const struct connection *a = left, *b = right;

	return (int)(a->qpn - b->qpn) ?:
		       memcmp(a->remote.address, b->remote.address, sizeof(a->remote.address));
}

void connections_free(struct connections *known)
{
	free(known->list);
	*known = (struct connections){};
}

static void read_connections(struct connections *known, const struct flow *flow)
{
	struct device_search search = { .name = flow->device };

	connections_free(known);
	memcpy(known->device, flow->device, sizeof(known->device));
	rdma_dump(RDMA_NLDEV_CMD_GET, NULL, take_device, &search);
	if (search.found)
		rdma_dump(RDMA_NLDEV_CMD_RES_CM_ID_GET, &search.index, take_connections, known);
	if (!known->count)
		return;

	choose_service_ports(known);
	qsort(known->list, known->count, sizeof(*known->list), compare_connections);
}

/* The address is compared too, as an ID keeps its QPN after another QP has got that number. */
static bool look_up(const struct connections *known, struct flow *flow)
{
	struct connection key = { .qpn = flow->qpn };
	const struct connection *found;

	if (!flow->qpn || !known->count || strcmp(known->device, flow->device) != 0)
		return false;

	memcpy(key.remote.address, flow->remote, sizeof(key.remote.address));
	found = bsearch(&key, known->list, known->count, sizeof(key), compare_connections);
	if (found)
		flow->service = found->service;
	return found;
}

void find_service(struct connections *known, struct flow *flow)
{
	if (look_up(known, flow))
		return;
	read_connections(known, flow);
	look_up(known, flow);
}

void find_services(struct flow_list *list)
{
	struct connections known = {};

	for (size_t i = 0; i < list->count; i++) {
		if (strcmp(known.device, list->flows[i].device) != 0)
			read_connections(&known, &list->flows[i]);
		look_up(&known, &list->flows[i]);
	}
	connections_free(&known);
}
