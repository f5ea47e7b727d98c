// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A flow's share of its law's rate and window, as netlink and the tracepoint report it. */
#include "flow.h"

/* Flows that take turns get equal shares, but none more than its own line rate. */
struct powercc_share powercc_flow_share(const struct powercc_flow *flow)
{
	const struct powercc_control *control = flow->control;
	u32 flows = max(powercc_flow_progress(flow).sharing_flows, 1U);
	u64 line_rate_bps = flow->params.line_rate_bps;

	return (struct powercc_share){
		.rate_bps = min(div_u64(control->law->rate_bps, flows), line_rate_bps),
		.committed_bps = min(div_u64(control->law->committed_bps, flows), line_rate_bps),
		.window_bytes =
			div_u64(powercc_law_window_bytes(control->law, control->params), flows),
	};
}
