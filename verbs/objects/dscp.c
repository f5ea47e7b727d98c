// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>
#include <unistd.h>

#include "dscp.h"

#define ECN_MASK ((1U << ECN_BITS) - 1)

/* If the port cannot be queried, the provider is left to refuse the address. */
static bool is_infiniband(struct ibv_context *verbs, u8 port)
{
	struct ibv_port_attr attr = {};

	return !verbs_get_ctx(verbs)->query_port(verbs, port, &attr, sizeof(attr)) &&
	       attr.link_layer != IBV_LINK_LAYER_ETHERNET;
}

static void warn_once(struct device *device, const char *reason)
{
	if (!__atomic_exchange_n(&device->warned_of_dscp, true, __ATOMIC_RELAXED))
		dprintf(STDERR_FILENO, "powercc: %s: dscp has no effect: %s\n",
			shown(device->sums.name).text, reason);
}

/* On InfiniBand the traffic class is the subnet manager's, and only routers read it. */
static void mark(const struct context *context, struct ibv_ah_attr *path)
{
	struct device *device = context->device;

	if (is_infiniband(context->verbs, path->port_num))
		warn_once(device, "InfiniBand chooses the queue by service level");
	else
		path->grh.traffic_class =
			device->dscp << ECN_BITS | (path->grh.traffic_class & ECN_MASK);
}

struct ibv_qp_attr *dscp_mark_qp(const struct context *context, struct ibv_qp_attr *attr, int mask,
				 struct ibv_qp_attr *copy)
{
	if (!context->device->has_dscp)
		return attr;
	if (context->verbs->device->transport_type == IBV_TRANSPORT_IWARP) {
		warn_once(context->device, "an iWARP QP has no address vector");
		return attr;
	}

	*copy = *attr;
	if (mask & IBV_QP_AV)
		mark(context, &copy->ah_attr);
	if (mask & IBV_QP_ALT_PATH)
		mark(context, &copy->alt_ah_attr);
	return copy;
}

/* For datagrams, such as the small messages of MPI. */
EXPORT struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	const struct context *context = context_adopt(pd->context);
	struct ibv_ah_attr copy;

	if (context && context->device->has_dscp) {
		copy = *attr;
		attr = &copy;
		mark(context, attr);
	}
	return real_of(pd->context).ibv_create_ah(pd, attr);
}
