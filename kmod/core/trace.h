/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM powercc

#if !defined(POWERCC_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define POWERCC_TRACE_H

#include <linux/tracepoint.h>

#include "flow.h"

/* clang-format off */
TRACE_EVENT(powercc_rate,
	TP_PROTO(const struct powercc_flow *flow, bool loss, bool ecn),
	TP_ARGS(flow, loss, ecn),

	TP_STRUCT__entry(
		__array(char, dev, POWERCC_DEVICE_NAME_MAX)
		__field(u32, qpn)
		__field(bool, loss)
		__field(bool, ecn)
		__field(u64, rtt_ns)
		__field(u64, base_rtt_ns)
		__field(u64, power_permille)
		__field(u64, rate_bps)
		__field(u64, committed_bps)
		__field(u64, window_bytes)
		__field(u64, inflight_bytes)
	),

	TP_fast_assign(
		const struct powercc_law *law = flow->control->law;
		const struct powercc_share share = powercc_flow_share(flow);

		strscpy(__entry->dev, powercc_device_config(flow->dev)->name,
			sizeof(__entry->dev));
		__entry->qpn = flow->qpn;
		__entry->loss = loss;
		__entry->ecn = ecn;
		__entry->rtt_ns = loss ? 0 : law->last_rtt_ns;
		__entry->base_rtt_ns = law->base_rtt_ns;
		__entry->power_permille = powercc_mul_div(law->power, POWERCC_PERMILLE,
							  POWERCC_ONE);
		__entry->rate_bps = share.rate_bps;
		__entry->committed_bps = share.committed_bps;
		__entry->window_bytes = share.window_bytes;
		__entry->inflight_bytes = powercc_flow_progress(flow).inflight_bytes;
	),

	TP_printk("dev=%s qpn=%u loss=%d rtt_ns=%llu base_rtt_ns=%llu power_permille=%llu rate_bps=%llu committed_bps=%llu window_bytes=%llu inflight_bytes=%llu ecn=%d",
		  __entry->dev, __entry->qpn, __entry->loss, __entry->rtt_ns,
		  __entry->base_rtt_ns, __entry->power_permille, __entry->rate_bps,
		  __entry->committed_bps, __entry->window_bytes, __entry->inflight_bytes,
		  __entry->ecn)
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
