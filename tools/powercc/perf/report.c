// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include <settings/address.h>
#include <settings/quantity.h>
#include "../print.h"
#include "report.h"

/* With more QPs, a line of text has only the range of their rates. */
#define COLUMNS_MAX 12

static const struct {
	const char *label;
	const char *key;
	u32 permille;
} percentiles[] = {
	{ "median", "p50_ns", 500 },
	{ "99%", "p99_ns", 990 },
	{ "99.9%", "p999_ns", 999 },
};

static double seconds(u64 time_ns)
{
	return (double)time_ns / NSEC_PER_SEC;
}

static double mbps(u64 rate_bps)
{
	return (double)rate_bps / 1e6;
}

struct quantity figure_text(double value, int decimals)
{
	struct quantity result = { "-" };

	if (!isnan(value))
		snprintf(result.text, sizeof(result.text), "%.*f", decimals, value);
	return result;
}

static struct quantity microseconds_text(u64 time_ns)
{
	return figure_text(time_ns ? (double)time_ns / NSEC_PER_USEC : NAN, 1);
}

static u64 interval_bps(const struct meter *meter, u32 qp)
{
	return goodput_bps(meter->qps[qp].interval_bytes,
			   meter->interval.to_ns - meter->interval.from_ns);
}

static u64 interval_total_bps(const struct meter *meter)
{
	u64 total = 0;

	for (u32 qp = 0; qp < meter->schedule->qps; qp++)
		total += interval_bps(meter, qp);
	return total;
}

static u32 sending_qps(const struct meter *meter)
{
	u32 count = 0;

	for (u32 qp = 0; qp < meter->schedule->qps; qp++)
		count += meter_sending(meter, qp);
	return count;
}

static u64 total_bps(const struct meter *meter)
{
	u64 bytes = 0;

	for (u32 qp = 0; qp < meter->schedule->qps; qp++)
		bytes += meter->qps[qp].bytes;
	return goodput_bps(bytes, meter->interval.to_ns);
}

static u32 qpn_of(const struct bulk *bulk)
{
	return bulk->connection.id->qp->qp_num;
}

static const char *device_of(const struct session *session)
{
	return ibv_get_device_name(session->pd->context->device);
}

static void print_rates(const struct meter *meter)
{
	u64 lowest = U64_MAX, highest = 0;

	for (u32 qp = 0; qp < meter->schedule->qps; qp++) {
		u64 rate = interval_bps(meter, qp);
		bool sending = meter_sending(meter, qp);

		if (meter->schedule->qps <= COLUMNS_MAX) {
			printf(" %6s", figure_text(sending || rate ? mbps(rate) : NAN, 1).text);
		} else if (sending) {
			lowest = MIN(lowest, rate);
			highest = MAX(highest, rate);
		}
	}
	if (lowest <= highest)
		printf(" %6.1f to %.1f", mbps(lowest), mbps(highest));
}

static void print_interval(const struct meter *meter, u64 worst_ns)
{
	printf("%8.3f %4u %9.1f %6s %10s ", seconds(meter->interval.to_ns), sending_qps(meter),
	       mbps(interval_total_bps(meter)), figure_text(meter_interval_jain(meter), 3).text,
	       microseconds_text(worst_ns).text);
	print_rates(meter);
	putchar('\n');
	fflush(stdout);
}

static void print_bulk(const struct meter *meter, const struct session *session)
{
	puts("\n  QP      QPN    FROM, s      TO, s   MESSAGES    Mbit/s");
	for (u32 i = 0; i < session->plan.qps; i++) {
		const struct span *span = &meter->schedule->spans[i];
		const struct meter_qp *qp = &meter->qps[i];
		double rate = mbps(goodput_bps(qp->sending_bytes, qp->sending_ns));

		printf("%4u %8u %10.3f %10.3f %10llu %9s\n", i, qpn_of(&session->bulk[i]),
		       seconds(span->from_ns), seconds(span->to_ns), session->bulk[i].verified,
		       figure_text(qp->sending_ns ? rate : NAN, 1).text);
	}
	printf("\nGoodput: %.1f Mbit/s over %.3f s; %llu messages verified\n",
	       mbps(total_bps(meter)), seconds(meter->interval.to_ns), session_verified(session));
	if (session->plan.qps > 1)
		printf("Jain's index while all QPs sent: %s\n",
		       figure_text(meter_jain(meter), 3).text);
}

static void print_latency(const struct histogram *round_trips)
{
	printf("Round trips of %llu small messages, us: min %s", round_trips->count,
	       microseconds_text(round_trips->min).text);
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		printf(", %s %s", percentiles[i].label,
		       microseconds_text(histogram_percentile(round_trips, percentiles[i].permille))
			       .text);
	printf(", max %s\n", microseconds_text(round_trips->max).text);
}

static json_t *figure_json(double value)
{
	return isnan(value) ? json_null() : json_real(value);
}

static json_t *integer_json(u64 value, bool measured)
{
	return measured ? json_integer((json_int_t)value) : json_null();
}

static json_t *interval_json(const struct meter *meter, u64 worst_ns)
{
	json_t *rates = json_array();

	for (u32 qp = 0; qp < meter->schedule->qps; qp++)
		json_array_append_new(rates, json_integer((json_int_t)interval_bps(meter, qp)));
	return json_pack("{sI, sI, si, sI, so, so, so}", "from_ns", meter->interval.from_ns,
			 "to_ns", meter->interval.to_ns, "sending", sending_qps(meter),
			 "goodput_bps", interval_total_bps(meter), "jain",
			 figure_json(meter_interval_jain(meter)), "latency_max_ns",
			 integer_json(worst_ns, worst_ns), "qp_goodput_bps", rates);
}

static json_t *qps_json(const struct meter *meter, const struct session *session)
{
	json_t *qps = json_array();

	for (u32 i = 0; i < session->plan.qps; i++) {
		const struct span *span = &meter->schedule->spans[i];
		const struct meter_qp *qp = &meter->qps[i];
		u64 rate = goodput_bps(qp->sending_bytes, qp->sending_ns);

		json_array_append_new(
			qps, json_pack("{si, sI, sI, sI, so}", "qpn", qpn_of(&session->bulk[i]),
				       "from_ns", span->from_ns, "to_ns", span->to_ns, "messages",
				       session->bulk[i].verified, "goodput_bps",
				       integer_json(rate, qp->sending_ns)));
	}
	return qps;
}

static json_t *latency_json(const struct histogram *round_trips)
{
	json_t *latency;

	if (!round_trips->count)
		return json_null();
	latency = json_pack("{sI, sI, sI}", "messages", round_trips->count, "min_ns",
			    round_trips->min, "max_ns", round_trips->max);
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++) {
		u64 time_ns = histogram_percentile(round_trips, percentiles[i].permille);

		json_object_set_new(latency, percentiles[i].key, json_integer((json_int_t)time_ns));
	}
	return latency;
}

/* What the run's port has counted meanwhile, for all of its traffic. */
static struct port port_counts(const struct run_report *report, const struct session *session)
{
	struct port_list now = {};
	struct port added = {};

	ports_add(&now, device_of(session));
	for (size_t i = 0; i < now.count; i++) {
		if (now.ports[i].number == session->control.connection.id->port_num &&
		    port_subtract(&now.ports[i], &report->ports))
			added = now.ports[i];
	}
	free(now.ports);
	return added;
}

static json_t *run_json(json_t *intervals, const struct meter *meter, const struct session *session,
			const struct port *port)
{
	bool failed = session->problem.text[0] && !session->interrupted;
	u64 messages = session_verified(session);

	return json_pack(
		"{so, ss?, sb, sI, sI, sI, sI, so, so, so, so, so}", "device",
		name_json(device_of(session)), "error", failed ? session->problem.text : NULL,
		"interrupted", session->interrupted, "duration_ns", meter->interval.to_ns,
		"messages", messages, "bytes", messages * session->plan.bulk_bytes, "goodput_bps",
		total_bps(meter), "jain", figure_json(meter_jain(meter)), "latency",
		latency_json(&session->latency.round_trips), "counters", port_counts_json(port),
		"qps", qps_json(meter, session), "intervals", intervals);
}

void report_begin(struct run_report *report, const struct client_options *options,
		  const struct session *session)
{
	*report = (struct run_report){ .options = options,
				       .intervals = options->json ? json_array() : NULL };
	ports_add(&report->ports, device_of(session));
	if (options->json)
		return;
	printf("From %s to %s port %u\n\n", shown(device_of(session)).text,
	       shown(options->host).text, options->port);
	printf(" TIME, s  QPS    Mbit/s   JAIN  WORST, us%s\n",
	       session->plan.qps ? "    Mbit/s OF EACH QP" : "");
	fflush(stdout);
}

void report_interval(struct run_report *report, const struct meter *meter, u64 worst_ns)
{
	if (report->options->json)
		json_array_append_new(report->intervals, interval_json(meter, worst_ns));
	else
		print_interval(meter, worst_ns);
}

void report_end(struct run_report *report, const struct meter *meter, const struct session *session)
{
	const struct port port = port_counts(report, session);

	free(report->ports.ports);
	if (report->options->json) {
		print_json(run_json(report->intervals, meter, session, &port));
	} else {
		if (session->plan.qps)
			print_bulk(meter, session);
		else
			putchar('\n');
		if (session->plan.small_bytes)
			print_latency(&session->latency.round_trips);
		if (port.number)
			printf("The port has counted: %s\n", format_port_counts(&port).text);
	}
	fflush(stdout);
}
