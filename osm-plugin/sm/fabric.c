// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>
#include <stdlib.h>

#include <ibcc/rates.h>
#include <util/fixed.h>

#include "../opensm.h"
#include "fabric.h"
#include "inherit.h"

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
		link->rate_bps = rate_of_link(&near->port_info, &port->p_physp->port_info);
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
	};
	snprintf(copy->name, sizeof(copy->name), "%s", port->p_node->print_desc ?: "");
	make_printable(copy->name);

	if (is_switch(copy))
		return copy_links(copy, port);
	copy->rate_bps = rate_of_link(&port->p_physp->port_info, &port->p_physp->port_info);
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
