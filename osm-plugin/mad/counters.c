// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "counters.h"

#define EDR_LANE_BPS 25000000000ULL
#define FDR_LANE_BPS 14000000000ULL
#define FDR_LANE_DATA_BPS 13636363636ULL

/* Both classes have their data at byte 64, and these attributes have the port's number next. */
static bool ask(const struct counter_query *query, ib_net16_t attribute, ib_cc_mad_t *request)
{
	*request = (ib_cc_mad_t){
		.header.mgmt_class = IB_MCLASS_PERF,
		.header.method = IB_MAD_METHOD_GET,
		.header.attr_id = attribute,
	};
	if (attribute != IB_MAD_ATTR_CLASS_PORT_INFO)
		request->mgt_data[offsetof(ib_port_counters_t, port_select)] = query->port;
	return true;
}

/* Each of these makes the next request that is needed, and returns false if none is. */
static bool ask_basic(const struct counter_query *query, ib_cc_mad_t *request)
{
	return query->needs_wait && query->agent->tick && !query->agent->wide_wait &&
	       ask(query, IB_MAD_ATTR_PORT_CNTRS, request);
}

static bool ask_extended(const struct counter_query *query, ib_cc_mad_t *request)
{
	if (query->needs_sent || (query->agent->tick && query->agent->wide_wait))
		return ask(query, IB_MAD_ATTR_PORT_CNTRS_EXT, request);
	return ask_basic(query, request);
}

bool counters_start(struct counter_query *query, ib_cc_mad_t *request)
{
	query->result = (struct loop_counters){ COUNTER_UNKNOWN, COUNTER_UNKNOWN };
	if (query->needs_wait && !query->agent->known)
		return ask(query, IB_MAD_ATTR_CLASS_PORT_INFO, request);
	return ask_extended(query, request);
}

/* In the next four, @data is NULL if the agent has refused the Get. */
static bool take_class(struct counter_query *query, const ib_class_port_info_t *data,
		       ib_cc_mad_t *request)
{
	if (data && data->cap_mask & IB_PM_PC_XMIT_WAIT_SUP) {
		query->agent->wide_wait =
			ib_class_cap_mask2(data) & cl_ntoh32(IB_PM_IS_ADDL_PORT_CTRS_EXT_SUP);
		return ask(query, IB_MAD_ATTR_PORT_SMPL_CTRL, request);
	}
	query->agent->known = true;
	return ask_extended(query, request);
}

/* The shortest tick is a byte on each lane, and so a word on a 4x link. */
static bool take_tick(struct counter_query *query, const ib_port_samples_control_t *data,
		      ib_cc_mad_t *request)
{
	query->agent->tick = data ? data->tick + 1 : 0;
	query->agent->known = true;
	return ask_extended(query, request);
}

static bool take_extended(struct counter_query *query, const ib_port_counters_ext_t *data,
			  ib_cc_mad_t *request)
{
	if (data)
		query->result.sent = cl_ntoh64(data->xmit_data);
	if (data && query->agent->tick && query->agent->wide_wait)
		query->result.waited = cl_ntoh64(data->xmit_wait) * query->agent->tick;
	return ask_basic(query, request);
}

static void take_basic(struct counter_query *query, const ib_port_counters_t *data)
{
	if (data && data->xmit_wait != UINT32_MAX)
		query->result.waited = (u64)cl_ntoh32(data->xmit_wait) * query->agent->tick;
}

bool counters_take(struct counter_query *query, enum mad_outcome outcome, const ib_cc_mad_t *reply,
		   ib_cc_mad_t *request)
{
	const void *data = outcome == MAD_ANSWERED ? reply->mgt_data : NULL;

	if (is_transient(outcome))
		return false;
	switch (request->header.attr_id) {
	case IB_MAD_ATTR_CLASS_PORT_INFO:
		return take_class(query, data, request);
	case IB_MAD_ATTR_PORT_SMPL_CTRL:
		return take_tick(query, data, request);
	case IB_MAD_ATTR_PORT_CNTRS_EXT:
		return take_extended(query, data, request);
	default:
		take_basic(query, data);
		return false;
	}
}

u64 data_rate(u64 rate_bps)
{
	if (!(rate_bps % EDR_LANE_BPS))
		return rate_bps;
	if (!(rate_bps % FDR_LANE_BPS))
		return rate_bps / FDR_LANE_BPS * FDR_LANE_DATA_BPS;
	return rate_bps / 10 * 8;
}
