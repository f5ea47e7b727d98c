// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <transport/reads.h>

#include "findings.h"
#include "flow_text.h"

/* A twentieth of the goodput. One loss makes rxe send up to 128 packets again, so less is common. */
#define RETRANSMITTED_DIVISOR 20

/* A QP is said to be held by a limit if that applies for half of the time. */
#define LIMITED_DIVISOR 2

/* Queueing delay that is well above what the law keeps by itself, unless the path is longer. */
#define STANDING_QUEUE_NS (10 * NSEC_PER_MSEC)

/* An interval shorter than this many RTTs may well pass without an ACK. */
#define SILENT_RTTS 4

/* How many QPs a finding's text names. */
#define QPS_NAMED 4

struct subject {
	const struct device *device;
	struct flow_interval interval;
	struct powercc_params params;
};

static bool retransmits(const struct totals *totals)
{
	u64 delivered_bytes = totals->by_id[POWERCC_TOTAL_delivered_bytes];

	return delivered_bytes && totals->by_id[POWERCC_TOTAL_retransmitted_bytes] >
					  delivered_bytes / RETRANSMITTED_DIVISOR;
}

static bool is_held_by(const struct subject *qp, enum powercc_limit limit)
{
	return qp->interval.flow->paced &&
	       qp->interval.limited_ns[limit] >= qp->interval.time_ns / LIMITED_DIVISOR;
}

/* Bytes in flight alone prove nothing, as atomics are acknowledged and deliver none. */
static bool is_silent(const struct subject *qp)
{
	const struct flow_interval *interval = &qp->interval;
	const struct flow *flow = interval->flow, *before = interval->before;
	const u64 *added = interval->totals.by_id;

	/* The law does not count a whole READ as in flight. */
	if (!before || !(flow->inflight_bytes || flow->whole_reads) ||
	    added[POWERCC_TOTAL_delivered_bytes] || interval->time_ns <= SILENT_RTTS * flow->rtt_ns)
		return false;
	return !totals_are_settled(&before->totals) || added[POWERCC_TOTAL_retransmitted_bytes];
}

static bool exempt_retransmits(const struct subject *qp)
{
	return qp->interval.flow->choices.values[POWERCC_QP_exempt] &&
	       retransmits(&qp->interval.totals);
}

/* By the QP's whole life, as a large READ may take longer than the interval. */
static bool reads_stay_whole(const struct subject *qp)
{
	const struct flow *flow = qp->interval.flow;

	return flow->paced && flow->whole_reads && qp->interval.sent_bytes &&
	       requests_of(&flow->totals, REQUEST_READ).mean_bytes > POWERCC_WHOLE_READ_BYTES / 2;
}

static bool is_at_cap(const struct subject *qp)
{
	return is_held_by(qp, POWERCC_LIMIT_CAP);
}

/* At the speed of its own link, nothing is wrong with a QP. */
static bool is_at_line_rate(const struct subject *qp)
{
	return is_held_by(qp, POWERCC_LIMIT_RATE) &&
	       qp->params.line_rate_bps < qp->device->link_bps &&
	       qp->interval.flow->rate_bps >= qp->params.line_rate_bps;
}

static bool is_at_min_rate(const struct subject *qp)
{
	return qp->interval.flow->paced && qp->interval.main_limit != POWERCC_LIMIT_APPLICATION &&
	       qp->interval.flow->rate_bps <= qp->params.min_rate_bps &&
	       qp->params.min_rate_bps < qp->params.line_rate_bps;
}

/* By the last RTT at each reading. A starved QP has so few samples that its percentiles lag. */
static bool meets_standing_queue(const struct subject *qp)
{
	const struct flow *flow = qp->interval.flow, *before = qp->interval.before;

	return before && flow->paced && qp->interval.main_limit != POWERCC_LIMIT_APPLICATION &&
	       powercc_excess(powercc_min(before->rtt_ns, flow->rtt_ns), flow->base_rtt_ns) >
		       powercc_max(flow->base_rtt_ns, STANDING_QUEUE_NS);
}

static const struct qp_check {
	const char *name;
	bool (*applies)(const struct subject *qp);
	const char *text;
	const char *remedy;
} qp_checks[] = {
	{ "no_progress", is_silent, "requests are outstanding, and none was acknowledged",
	  "check the path, its MTU, and that the peer's program still runs and receives" },
	{ "whole_reads", reads_stay_whole,
	  "large READs stay whole and unpaced, so the responses to each come as one burst",
	  "give the QP a timeout and retries; or use READs of at most 16 KB, or a switch buffer that holds a whole READ" },
	{ "exempt_loss", exempt_retransmits, "exempt from pacing, and retransmitting",
	  "set exempt=0 with 'powercc set --qp', and delete any rule that exempts it" },
	{ "at_cap", is_at_cap, "held at the QP's cap_bps",
	  "raise the cap with 'powercc set --qp', and in any rule that gave it" },
	{ "at_line_rate", is_at_line_rate, "held at line_rate_bps, which is below the link's speed",
	  "if the path is faster, raise line_rate_bps with 'powercc set'" },
	{ "at_min_rate", is_at_min_rate, "the rate has fallen to min_rate_bps",
	  "the path is overloaded: pace the other senders or give RoCE its own queue, and keep the sum of the minimum rates below the link's" },
	{ "standing_queue", meets_standing_queue,
	  "the RTT stays far above the base RTT, so other traffic keeps a queue on the path",
	  "pace the other senders, or give RoCE its own queue by DSCP" },
};

static const struct counter_check {
	const char *name;
	enum powercc_counter_id counter;
	const char *text;
	const char *remedy;
} counter_checks[] = {
	{ "receiver_not_ready", POWERCC_COUNTER_rnr_naks,
	  "NAKs came from a receiver that had no buffer posted",
	  "have the peer's program post more receives, or post them sooner" },
	{ "transmit_errors", POWERCC_COUNTER_transmit_errors,
	  "packets were refused by this host's own network stack",
	  "make the network device's qdisc longer, or set line_rate_bps to the link's real rate" },
	{ "rate_errors", POWERCC_COUNTER_rate_errors, "rates were refused by the device's driver",
	  "look for the driver in the kernel's log" },
};

/* The other two are "observed_traffic" and "retransmission". */
_Static_assert(ARRAY_SIZE(qp_checks) + ARRAY_SIZE(counter_checks) + 2 <= FINDINGS_MAX,
	       "a device may have every finding");

/* The caller writes its text. */
static struct finding *add_finding(struct findings *findings, const char *name, const char *remedy)
{
	struct finding *finding = &findings->list[findings->count++];

	*finding = (struct finding){ .name = name, .remedy = remedy, .qpns = json_array() };
	return finding;
}

/* Starts or continues the list of QPs with which a finding's text ends. */
static void add_qp(struct finding *finding, size_t place, const struct flow *flow)
{
	struct message before = finding->text;

	if (flow->qpn)
		json_array_append_new(finding->qpns, json_integer(flow->qpn));
	if (place < QPS_NAMED)
		complain(&finding->text, "%s%s qp %s %s to %s", before.text, place ? "," : ":",
			 format_qpn(flow->qpn).text, format_owner(flow).text,
			 format_address(flow->remote).text);
}

static void end_qps(struct finding *finding, size_t count)
{
	if (count > QPS_NAMED)
		add_item(&finding->text, "", " ", "and %zu more", count - QPS_NAMED);
}

static size_t add_qps(struct finding *finding, bool (*applies)(const struct subject *qp),
		      const struct device *device, const struct reading *now,
		      const struct reading *earlier)
{
	size_t count = 0;

	for (size_t i = 0; i < now->list.count; i++) {
		const struct flow *flow = &now->list.flows[i];
		struct subject qp = { .device = device };

		if (flow->in_library || flow->device_id != device->id)
			continue;
		qp.interval = flow_since(flow, earlier);
		powercc_qp_resolve(&qp.params, &device->choices, &flow->choices, device->link_bps);
		if (applies(&qp))
			add_qp(finding, count++, flow);
	}
	end_qps(finding, count);
	return count;
}

static void withdraw_finding(struct findings *findings)
{
	json_decref(findings->list[--findings->count].qpns);
}

static struct quantity format_total_rate(const struct device_interval *interval,
					 enum powercc_total_id id)
{
	return format_amount(powercc_rate_bps(interval->totals.by_id[id], interval->time_ns),
			     POWERCC_UNIT_RATE);
}

static bool qp_retransmits(const struct subject *qp)
{
	return retransmits(&qp->interval.totals);
}

/* The device's own totals count too, because they have the QPs that ended in the interval. */
static void check_retransmission(struct findings *findings, const struct device_interval *interval,
				 const struct reading *now, const struct reading *earlier)
{
	const struct device *device = interval->device;
	struct finding *finding = add_finding(
		findings, "retransmission",
		device->params.observe_only ?
			"set observe_only=0 with 'powercc set': pacing avoids the losses that congestion causes" :
			"pace all senders that share the bottleneck; if they are, look for a bad link, a policer or a tiny switch buffer");

	complain(&finding->text, "%s is retransmitted beside %s of goodput",
		 format_total_rate(interval, POWERCC_TOTAL_retransmitted_bytes).text,
		 format_total_rate(interval, POWERCC_TOTAL_delivered_bytes).text);
	if (!add_qps(finding, qp_retransmits, device, now, earlier) &&
	    !retransmits(&interval->totals))
		withdraw_finding(findings);
}

static void check_observed(struct findings *findings, const struct device_interval *interval)
{
	struct finding *finding;

	if (!interval->device->params.observe_only || !interval->counters[POWERCC_COUNTER_acks])
		return;

	finding =
		add_finding(findings, "observed_traffic", "set observe_only=0 with 'powercc set'");
	complain(&finding->text, "QPs are sending, and none of them is paced");
}

void examine_traffic(struct findings *findings, const struct device *device,
		     const struct reading *now, const struct reading *earlier)
{
	const struct device_interval interval = device_since(device, now, earlier);
	struct finding *finding;

	if (!interval.time_ns)
		return;

	check_observed(findings, &interval);
	check_retransmission(findings, &interval, now, earlier);
	for (size_t i = 0; i < ARRAY_SIZE(qp_checks); i++) {
		finding = add_finding(findings, qp_checks[i].name, qp_checks[i].remedy);
		complain(&finding->text, "%s", qp_checks[i].text);
		if (!add_qps(finding, qp_checks[i].applies, device, now, earlier))
			withdraw_finding(findings);
	}
	for (size_t i = 0; i < ARRAY_SIZE(counter_checks); i++) {
		const struct counter_check *check = &counter_checks[i];

		if (!interval.counters[check->counter])
			continue;
		finding = add_finding(findings, check->name, check->remedy);
		complain(&finding->text, "%llu %s", interval.counters[check->counter], check->text);
	}
}

void examine_untracked(struct findings *findings, u64 packets)
{
	struct finding *finding;

	if (!packets)
		return;

	finding = add_finding(
		findings, "untracked_traffic",
		"have the module pace the device, unless it only answers other hosts' requests");
	complain(&finding->text, "%llu packets were sent, and none was paced or measured", packets);
}

void findings_free(struct findings *findings)
{
	while (findings->count)
		withdraw_finding(findings);
}
