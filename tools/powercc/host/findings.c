// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <transport/reads.h>

#include "findings.h"
#include "flow_text.h"
#include "program_text.h"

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

#define POST_RECEIVES "have the peer's program post more receives, or post them sooner"

/* One device's QPs, and the interval in which they are watched. */
struct scope {
	const char *name;
	const struct device *device; /* the module's, or NULL for the QPs of the library */
	const struct reading *now;
	const struct reading *earlier;
};

struct subject {
	const struct device *device; /* NULL under the library, and @params is then not set */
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
	       qp->interval.limited_ns[limit] * LIMITED_DIVISOR >= qp->interval.time_ns;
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

static bool is_stalled(const struct subject *qp)
{
	return qp->interval.flow->stalled_ns || qp->interval.stalls;
}

/* By the QP's whole life, as a program may send such messages only now and then. */
static bool stays_uncut(const struct subject *qp)
{
	const struct flow *flow = qp->interval.flow;

	return flow->paced && flow->uncut_bytes > main_requests(&flow->totals).bytes / 2;
}

/* Whose QPs a check is for. */
enum pacer {
	MODULE = 1,
	LIBRARY = 2,
};

static const struct qp_check {
	const char *name;
	unsigned int pacers;
	bool (*applies)(const struct subject *qp);
	const char *text;
	const char *remedy;
} qp_checks[] = {
	{ "stalled", LIBRARY, is_stalled,
	  "the NIC has had requests for many RTTs, and completed none",
	  "if the port counts timeouts, a lost packet waits for the QP's timeout, so shorten that; else check the path, and that the peer posts receives" },
	{ "uncut_messages", LIBRARY, stays_uncut,
	  "long SENDs or WRITEs with immediate data cannot be cut, so each leaves as one burst at line rate",
	  "if the path loses or pauses, have the program use plain WRITEs or READs for them; see powercc-recipes(7)" },
	{ "no_progress", MODULE, is_silent, "requests are outstanding, and none was acknowledged",
	  "check the path, its MTU, and that the peer's program still runs and receives" },
	{ "whole_reads", MODULE, reads_stay_whole,
	  "large READs stay whole and unpaced, so the responses to each come as one burst",
	  "give the QP a timeout and retries; or use READs of at most 16 KB, or a switch buffer that holds a whole READ" },
	{ "exempt_loss", MODULE, exempt_retransmits, "exempt from pacing, and retransmitting",
	  "set exempt=0 with 'powercc set --qp', and delete any rule that exempts it" },
	{ "at_cap", MODULE | LIBRARY, is_at_cap, "held at the QP's cap_bps",
	  "raise the cap with 'powercc set --qp', and in any rule that gave it" },
	{ "at_line_rate", MODULE, is_at_line_rate,
	  "held at line_rate_bps, which is below the link's speed",
	  "if the path is faster, raise line_rate_bps with 'powercc set'" },
	{ "at_min_rate", MODULE, is_at_min_rate, "the rate has fallen to min_rate_bps",
	  "the path is overloaded: pace the other senders or give RoCE its own queue, and keep the sum of the minimum rates below the link's" },
	{ "standing_queue", MODULE | LIBRARY, meets_standing_queue,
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
	  "NAKs came from a receiver that had no buffer posted", POST_RECEIVES },
	{ "transmit_errors", POWERCC_COUNTER_transmit_errors,
	  "packets were refused by this host's own network stack",
	  "make the network device's qdisc longer, or set line_rate_bps to the link's real rate" },
	{ "rate_errors", POWERCC_COUNTER_rate_errors, "rates were refused by the device's driver",
	  "look for the driver in the kernel's log" },
};

#define PORT_BIT(name) (1U << PORT_##name)

static const struct port_check {
	const char *name;
	unsigned int counters; /* a bit for each */
	const char *text;
	const char *remedy;
} port_checks[] = {
	{ "port_retransmits", PORT_BIT(timeouts) | PORT_BIT(naks) | PORT_BIT(retransmissions),
	  "the NIC sent packets again",
	  "pace all senders that share the bottleneck; if they are, look for uncut messages or a bad link" },
	{ "receiver_not_ready", PORT_BIT(rnr_naks), "a receiver had no buffer posted",
	  POST_RECEIVES },
	{ "port_congested", PORT_BIT(cnps_received),
	  "switches mark packets, and the NIC's own congestion control slows its QPs",
	  "pace all senders that share the bottleneck, or raise the switches' ECN threshold" },
	{ "port_paused", PORT_BIT(pauses_received) | PORT_BIT(pfc_received) | PORT_BIT(xmit_wait),
	  "the switch holds the port back",
	  "look for an unpaced sender or a slow receiver behind that switch" },
};

/* The others are "observed_traffic", "retransmission" and "unpaced_qps". */
_Static_assert(ARRAY_SIZE(qp_checks) + ARRAY_SIZE(counter_checks) + ARRAY_SIZE(port_checks) + 3 <=
		       FINDINGS_MAX,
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

static bool is_in_scope(const struct flow *flow, const struct scope *scope)
{
	if (scope->device)
		return !flow->in_library && flow->device_id == scope->device->id;
	return flow->in_library && !strcmp(flow->device, scope->name);
}

static size_t add_qps(struct finding *finding, bool (*applies)(const struct subject *qp),
		      const struct scope *scope)
{
	const struct device *device = scope->device;
	size_t count = 0;

	for (size_t i = 0; i < scope->now->list.count; i++) {
		const struct flow *flow = &scope->now->list.flows[i];
		struct subject qp = { .device = device };

		if (!is_in_scope(flow, scope))
			continue;
		qp.interval = flow_since(flow, scope->earlier);
		if (device)
			powercc_qp_resolve(&qp.params, &device->choices, &flow->choices,
					   device->link_bps);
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
				 const struct scope *scope)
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
	if (!add_qps(finding, qp_retransmits, scope) && !retransmits(&interval->totals))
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

static void check_qps(struct findings *findings, const struct scope *scope)
{
	for (const struct qp_check *check = qp_checks; check < qp_checks + ARRAY_SIZE(qp_checks);
	     check++) {
		struct finding *finding;

		if (!(check->pacers & (scope->device ? MODULE : LIBRARY)))
			continue;
		finding = add_finding(findings, check->name, check->remedy);
		complain(&finding->text, "%s", check->text);
		if (!add_qps(finding, check->applies, scope))
			withdraw_finding(findings);
	}
}

void examine_traffic(struct findings *findings, const struct device *device,
		     const struct reading *now, const struct reading *earlier)
{
	const struct device_interval interval = device_since(device, now, earlier);
	const struct scope scope = { device->name, device, now, earlier };
	struct finding *finding;

	if (!interval.time_ns)
		return;

	check_observed(findings, &interval);
	check_retransmission(findings, &interval, &scope);
	check_qps(findings, &scope);
	for (size_t i = 0; i < ARRAY_SIZE(counter_checks); i++) {
		const struct counter_check *check = &counter_checks[i];

		if (!interval.counters[check->counter])
			continue;
		finding = add_finding(findings, check->name, check->remedy);
		complain(&finding->text, "%llu %s", interval.counters[check->counter], check->text);
	}
}

/* UD QPs are no cause for concern: nearly every MPI job has some, for small messages. */
static void check_unpaced(struct findings *findings, struct program_sums sums)
{
	struct message unpaced;

	sums.unpaced_qps[PROCESS_REASON_not_rc] = 0;
	unpaced = format_unpaced_qps(&sums);
	if (unpaced.text[0])
		complain(&add_finding(findings, "unpaced_qps",
				      "see 'What is not paced' in powercc-run(1)")
				  ->text,
			 "programs have made QPs that the library does not pace: %s", unpaced.text);
}

static void check_ports(struct findings *findings, const struct port_check *check,
			const struct scope *scope)
{
	struct message counts = {};

	for (size_t i = 0; i < scope->now->ports.count; i++) {
		struct port port = scope->now->ports.ports[i];

		if (strcmp(port.device, scope->name) != 0 ||
		    !port_subtract(&port, &scope->earlier->ports))
			continue;
		for (int id = 0; id < PORT_COUNTER_COUNT; id++) {
			if (check->counters & 1U << id && port.counts[id])
				add_item(&counts, "", ", ", "port %u %s %llu", port.number,
					 port_counters[id].name, port.counts[id]);
		}
	}
	if (counts.text[0])
		complain(&add_finding(findings, check->name, check->remedy)->text, "%s: %s",
			 check->text, counts.text);
}

void examine_programs(struct findings *findings, const char *device, const struct reading *now,
		      const struct reading *earlier)
{
	const struct program_sums sums = programs_sum(&now->programs, device);
	const struct scope scope = { device, NULL, now, earlier };

	if (!sums.count)
		return;

	check_qps(findings, &scope);
	check_unpaced(findings, sums);
	for (size_t i = 0; i < ARRAY_SIZE(port_checks); i++)
		check_ports(findings, &port_checks[i], &scope);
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
