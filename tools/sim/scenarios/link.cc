// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "competitor.hh"
#include "senders.hh"

namespace
{
constexpr Picos DEFAULT_RTTS = 1000;

/* The measurement has four quarters of so many steps, each a point of the plot. */
constexpr Picos QUARTER_STEPS = 100;

constexpr char SCRIPT[] =
	"set multiplot layout 2,1\n"
	"set ylabel 'queue, KB'; set logscale y; set yrange [0.1:2<*]\n"
	"plot for [i=1:count] points index i-1 using 1:2 with lines title word(names, i)\n"
	"set ylabel 'use of the link, %'; unset logscale y; set yrange [0:105]; set xlabel 'ms'\n"
	"plot for [i=1:count] points index i-1 using 1:3 with lines notitle\n"
	"unset multiplot\n";

void add_flows(Network &network, const options &options)
{
	Random random(Stream::TRAFFIC);
	u64 qps = qps_per_sender(options);

	for (u64 i = 0; i < options.senders * qps; i++) {
		Flow flow =
			sender_flow(options, i, 1 + i / qps,
				    static_cast<Picos>(random.below(picos(options.stagger_ns))));

		if (options.size_bytes) {
			flow.depth = options.depth;
			flow.repeats = true;
			flow.gap = picos(options.gap_ns);
		}
		network.add(flow);
	}
	for (u64 i = 1; i <= options.unpaced; i++)
		network.add_neighbour(options.senders + i, RECEIVER, 0);
}

std::unique_ptr<Competitor> add_tcp(Network &network, const options &options)
{
	unsigned int from = options.senders + options.unpaced + 1, to = RECEIVER;

	if (options.tcp_from_ns == NOT_GIVEN)
		return nullptr;
	if (options.tcp_back)
		std::swap(from, to);
	return std::make_unique<Competitor>(
		network.host(from), from, to, picos(options.tcp_from_ns),
		options.tcp_until_ns ? picos(options.tcp_until_ns) : NEVER,
		picos(options.timeout_ns));
}

/* PFC moves a queue into the hosts, so theirs count too. */
double mean_queue(const Reading &from, const Reading &to)
{
	return to.mean_queue_since(from) + to.mean_host_queue_since(from);
}

Reading run_quarter(Network &network, Picos step, Picos end, Progress &progress)
{
	FILE *points = network.options.picture.points;

	for (Picos i = 0; i < QUARTER_STEPS; i++) {
		const Reading before(network);

		Engine::run_for(step);
		if (points) {
			const Reading after(network);

			fprintf(points, "%f %f %f\n", ratio(now(), MS),
				std::max(mean_queue(before, after) / 1000, 0.1),
				100 * after.use_since(before, link_bps(network.options)));
		}
		progress.show(ratio(now(), end));
	}
	return Reading(network);
}

/* Jain's index of what each @group of QPs has delivered. */
double fairness(const Reading &first, const Reading &last, u64 group)
{
	std::vector<double> shares(first.bytes.size() / group);

	for (size_t i = 0; i < first.bytes.size(); i++)
		shares[i / group] += last.bytes[i] - first.bytes[i];
	return jain_index(shares);
}

json_t *describe_link(const options &options)
{
	return json_pack("{sI sI sI sI sI sb sI sb}", "host_rate_bps", options.host_rate_bps,
			 "rtt_ns", options.rtt_ns, "base_rtt_ns", longest_idle_rtt(options) / NS,
			 "new_rtt_ns", options.new_rtt_ns, "new_rtt_at_ns", options.new_rtt_at_ns,
			 "ecn", options.ecn, "depth", options.depth, "tcp_back", options.tcp_back);
}

json_t *run(const options &options, control_id control)
{
	Picos settle = options.settle_ns == NOT_GIVEN ? 0 : picos(options.settle_ns);
	Picos duration = options.duration_ns ? picos(options.duration_ns) :
					       DEFAULT_RTTS * picos(options.rtt_ns);
	Picos step = duration / (4 * QUARTER_STEPS);
	Network network(options, control, options.seed);
	Port &bottleneck = *network.host(RECEIVER).uplink->peer;
	const std::unique_ptr<Competitor> tcp = add_tcp(network, options);
	Progress progress(control);

	add_flows(network, options);
	Engine::run_for(settle);

	std::vector<Reading> readings = { Reading(network) };
	u64 tcp_bytes = tcp ? tcp->wire_bytes : 0;

	bottleneck.peak_queue_bytes = bottleneck.queue_bytes;
	while (readings.size() <= 4)
		readings.push_back(run_quarter(network, step, settle + duration, progress));
	tcp_bytes = tcp ? tcp->wire_bytes - tcp_bytes : 0;

	const Reading &first = readings.front(), &last = readings.back();
	double bytes_per_bps = bytes_in(last.time - first.time, 1);
	json_t *result = describe_link(options);

	json_object_update_new(
		result,
		json_pack("{sI sI sI sf sf sf sf}", "from_ns", first.time / NS, "until_ns",
			  last.time / NS, "goodput_bps",
			  llround((last.payload_bytes - first.payload_bytes) / bytes_per_bps),
			  "utilization", last.use_since(first, link_bps(options)),
			  "tcp_utilization",
			  static_cast<double>(tcp_bytes) / bytes_per_bps / link_bps(options),
			  "jain", fairness(first, last, 1), "host_jain",
			  fairness(first, last, qps_per_sender(options))));
	json_object_update_new(
		result, json_pack("{sI sI sI sI sI sI sI sI sI}", "mean_queue_bytes",
				  llround(mean_queue(first, last)), "early_queue_bytes",
				  llround(mean_queue(readings[1], readings[2])), "late_queue_bytes",
				  llround(mean_queue(readings[3], last)), "peak_queue_bytes",
				  bottleneck.peak_queue_bytes, "sent", network.sent, "dropped",
				  network.dropped(), "overflowed", bottleneck.lost, "rewinds",
				  network.rewinds, "pauses", network.pauses()));
	json_object_update_new(result, describe_senders(network, first, last));
	return result;
}

void print_row(const options &options, control_id control, json_t *result)
{
	bool has_tcp = options.tcp_from_ns != NOT_GIVEN;

	if (control == options.controls[0])
		printf("%-9s%16s%8s%10s%16s%9s%9s%7s%9s%s%s\n", "cc", "goodput, Mbit/s", "use",
		       "dropped", "mean queue, KB", "early", "late", "Jain", "by host",
		       has_tcp ? "  TCP's use" : "", shares_header(options).c_str());
	printf("%-9s%16.2f%7.1f%%%10lld%16.1f%9.1f%9.1f%7.3f%9.3f", control_names[control],
	       number_at(result, "goodput_bps") / 1e6, number_at(result, "utilization") * 100,
	       integer_at(result, "dropped"), number_at(result, "mean_queue_bytes") / 1000,
	       number_at(result, "early_queue_bytes") / 1000,
	       number_at(result, "late_queue_bytes") / 1000, number_at(result, "jain"),
	       number_at(result, "host_jain"));
	if (has_tcp)
		printf("%10.1f%%", number_at(result, "tcp_utilization") * 100);
	print_shares(options, result);
	putchar('\n');
}
} // namespace

int link_main(int argc, char **argv)
{
	return run_scenario({ SCENARIO_LINK, run, print_row, SCRIPT }, argc, argv);
}
