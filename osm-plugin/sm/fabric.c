// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>
#include <stdlib.h>

#include <ibcc/description.h>
#include <ibcc/rates.h>
#include <util/fixed.h>

#include "../opensm.h"
#include "fabric.h"
#include "inherit.h"

static struct link_end end_at(const osm_physp_t *port)
{
	bool on_switch = osm_node_get_type(port->p_node) == IB_NODE_TYPE_SWITCH;
	const osm_physp_t *capable = on_switch ? osm_node_get_physp_ptr(port->p_node, 0) : NULL;

	return (struct link_end){ &port->port_info, &(capable ?: port)->port_info };
}

static u64 rate_at(const osm_physp_t *near, bool *assumed)
{
	return rate_of_link(end_at(near), end_at(osm_physp_get_remote(near) ?: near), assumed);
}

/* By the node's own description, because the node name map may replace that. */
static bool is_sharp(const osm_node_t *node)
{
	struct description own = {};

	memcpy(own.text, node->node_desc.description, sizeof(node->node_desc.description));
	return osm_node_get_type(node) == IB_NODE_TYPE_CA && description_is_sharp(own.text);
}

static int copy_links(struct endport *copy, const osm_port_t *port)
{
	copy->last_port = port->p_node->node_info.num_ports;
	copy->links = calloc(copy->last_port + 1, sizeof(*copy->links));
	if (!copy->links)
		return -ENOMEM;

	for (unsigned int number = 1; number <= copy->last_port; number++) {
		const osm_physp_t *near = osm_node_get_physp_ptr(port->p_node, number);
		const osm_physp_t *far = near ? osm_physp_get_remote(near) : NULL;
		struct link *link = &copy->links[number];

		if (!far)
			continue;
		link->rate_bps = rate_at(near, &copy->rate_assumed);
		link->peer_port = far->port_num;
		link->to_switch = osm_node_get_type(far->p_node) == IB_NODE_TYPE_SWITCH;
		link->peer_lid = cl_ntoh16(
			osm_node_get_base_lid(far->p_node, link->to_switch ? 0 : far->port_num));
		copy->rate_bps = powercc_max(copy->rate_bps, link->rate_bps);
	}
	return 0;
}

static int copy_port(struct endport *copy, const osm_port_t *port)
{
	*copy = (struct endport){
		.guid = cl_ntoh64(osm_port_get_guid(port)),
		.node_guid = cl_ntoh64(osm_node_get_node_guid(port->p_node)),
		.rate_bps = rate_from_code(IB_MIN_RATE),
		.vendor = cl_ntoh32(ib_node_info_get_vendor_id(&port->p_node->node_info)),
		.lid = cl_ntoh16(osm_port_get_base_lid(port)),
		.lmc = osm_port_get_lmc(port),
		.node_type = osm_node_get_type(port->p_node),
		.number = osm_physp_get_port_num(port->p_physp),
		.is_sharp = is_sharp(port->p_node),
	};
	snprintf(copy->name, sizeof(copy->name), "%s", port->p_node->print_desc ?: "");
	make_printable(copy->name);

	if (is_switch(copy))
		return copy_links(copy, port);
	copy->rate_bps = rate_at(port->p_physp, &copy->rate_assumed);
	return 0;
}

static int copy_subnet(struct fabric *fabric, const osm_subn_t *subnet)
{
	const cl_qmap_t *ports = &subnet->port_guid_tbl;

	fabric->sm_lid = cl_ntoh16(subnet->sm_base_lid);
	fabric->cc_key = cl_ntoh64(subnet->opt.cc_key);
	fabric->ports = calloc(cl_qmap_count(ports) + 1, sizeof(*fabric->ports));
	if (!fabric->ports || inherit_options(&fabric->inherited, &subnet->opt))
		return -ENOMEM;

	for (const cl_map_item_t *item = cl_qmap_head(ports); item != cl_qmap_end(ports);
	     item = cl_qmap_next(item)) {
		const osm_port_t *port = (const osm_port_t *)item;

		/* A sweep with errors may leave a port without a LID. */
		if (osm_port_get_base_lid(port) &&
		    copy_port(&fabric->ports[fabric->port_count++], port))
			return -ENOMEM;
	}
	return 0;
}

static int compare_lids(const void *left, const void *right)
{
	return ((const struct endport *)left)->lid - ((const struct endport *)right)->lid;
}

static void find_leaves(struct fabric *fabric)
{
	for (size_t i = 0; i < fabric->port_count; i++) {
		const struct endport *leaf = &fabric->ports[i];

		for (unsigned int number = 1; number <= leaf->last_port; number++) {
			const struct endport *peer =
				fabric_find(fabric, leaf->links[number].peer_lid);

			if (peer && !is_switch(peer))
				fabric->ports[peer - fabric->ports].leaf = leaf;
		}
	}
}

size_t fabric_host_ports(const struct fabric *fabric)
{
	size_t count = 0;

	for (size_t i = 0; i < fabric->port_count; i++)
		count += !is_switch(&fabric->ports[i]) && !fabric->ports[i].is_sharp;
	return count;
}

struct fabric *fabric_copy(struct osm_opensm *osm)
{
	struct fabric *fabric = calloc(1, sizeof(*fabric));
	int err;

	if (!fabric)
		return NULL;

	cl_plock_acquire(&osm->lock);
	err = copy_subnet(fabric, &osm->subn);
	cl_plock_release(&osm->lock);
	if (err) {
		fabric_free(fabric);
		return NULL;
	}
	qsort(fabric->ports, fabric->port_count, sizeof(*fabric->ports), compare_lids);
	find_leaves(fabric);
	return fabric;
}

void fabric_free(struct fabric *fabric)
{
	if (!fabric)
		return;
	for (size_t i = 0; i < fabric->port_count; i++)
		free(fabric->ports[i].links);
	settings_free(&fabric->inherited);
	free(fabric->ports);
	free(fabric);
}

const struct endport *fabric_find(const struct fabric *fabric, u16 lid)
{
	const struct endport wanted = { .lid = lid };

	return bsearch(&wanted, fabric->ports, fabric->port_count, sizeof(wanted), compare_lids);
}
