// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "senders.hh"

namespace
{
constexpr Picos FIRST_FLOW_AT = 1 * MS, JOIN_AT = 3 * MS;

static_assert(SAME_RACK_SENDERS_MAX == RACK_HOSTS - 2);

/* With --size, the time limit is this many times the sum of the transfer time and the timeout. */
constexpr Picos TIME_LIMIT_FACTOR = 20;

constexpr Picos PLOT_POINTS = 500;
constexpr char SCRIPT[] =
	"set multiplot layout 2,1; set xrange [3:3.01<*]\n"
	"set ylabel 'queue, KB'; set logscale y; set yrange [0.1:2<*]\n"
	"plot for [i=1:count] points index i-1 using 1:2 with lines title word(names, i),"
	" 1.09 linecolor 'gray' title 'one packet'\n"
	"set ylabel 'use of the link, %'; unset logscale y; set yrange [0:105]; set xlabel 'ms'\n"
	"plot for [i=1:count] points index i-1 using 1:3 with lines notitle\n"
	"unset multiplot\n";

/* A large incast takes its senders from each rack in turn. */
unsigned int host_of(u64 sender, const options &options)
{
	return nth_host(1 + sender % (HOSTS - 1), options.all_racks);
}

void add_flows(Network &network, const options &options)
{
	Random random(Stream::TRAFFIC);
	u64 qps = qps_per_sender(options), joining = options.senders * qps;

	for (u64 i = 0; !options.size_bytes && i < qps; i++)
		network.add(sender_flow(options, joining + i, host_of(options.senders, options),
					FIRST_FLOW_AT));
	for (u64 i = 0; i < joining; i++)
		network.add(sender_flow(
			options, i, host_of(i / qps, options),
			JOIN_AT + static_cast<Picos>(random.below(picos(options.stagger_ns)))));
	for (u64 i = 1; i <= options.unpaced; i++)
		network.add_neighbour(host_of(options.senders + i, options), RECEIVER, JOIN_AT);

	/* From the last hosts of the other racks. They share the rack's uplinks with the incast. */
	for (unsigned int i = 0; i < options.background; i++)
		network.add_background({ (2 + i % (RACKS - 1)) * RACK_HOSTS - 1 - i / (RACKS - 1),
					 RACK_HOSTS - 1 - i, FIRST_FLOW_AT });
}

/* The times of the measurement. That of sized flows ends when they have finished. */
struct Span {
	explicit Span(const options &options)
	{
		bool many_racks = options.senders > SAME_RACK_SENDERS_MAX;
		Picos settle = many_racks && !options.size_bytes ? 20 * MS : 0;
		Picos length = many_racks ? 10 * MS : 5 * MS;
		Picos needed = send_time(
			std::min(static_cast<double>(options.size_bytes * options.senders *
						     qps_per_sender(options)),
				 bytes_in(picos(POWERCC_SIM_TIME_MAX_NS), link_bps(options))),
			link_bps(options));

		if (options.size_bytes)
			length = static_cast<Picos>(options.rounds) *
				 (picos(options.stagger_ns + options.gap_ns) +
				  TIME_LIMIT_FACTOR * (needed + picos(options.timeout_ns)));
		from = JOIN_AT +
		       (options.settle_ns == NOT_GIVEN ? settle : picos(options.settle_ns));
		until = from + (options.duration_ns ? picos(options.duration_ns) : length);
		step = std::max((options.size_bytes ? needed : until - JOIN_AT) / PLOT_POINTS,
				10 * US);
	}

	Picos from, until;
	Picos step; /* between the points of the plot */
};

void run_until(Network &network, Picos time, const Span &span, Progress &progress)
{
	FILE *points = network.options.picture.points;

	while (now() < time && !network.all_finished()) {
		Reading before(network);

		Engine::run_for(std::min(span.step, time - now()));
		if (points) {
			Reading after(network);

			fprintf(points, "%f %f %f\n", ratio(now(), MS),
				std::max(after.mean_queue_since(before) / 1000, 0.1),
				100 * after.use_since(before, link_bps(network.options)));
		}
		progress.show(network.options.size_bytes ?
				      network.share_delivered() /
					      static_cast<double>(network.options.rounds) :
				      ratio(now(), span.until));
	}
}

/* A flow's share is its mean rate over its own part of the time, if it had one. */
std::vector<double> shares(const Network &network, const Reading &first, const Reading &last)
{
	std::vector<double> result;

	for (size_t i = 0; i < network.qps.size(); i++) {
		const Qp &qp = network.qps[i];
		Picos time = std::min(qp.finished, last.time) - std::max(qp.flow.start, first.time);

		if (time > 0)
			result.push_back((last.bytes[i] - first.bytes[i]) / ratio(time, MS));
	}
	return result;
}

/* Returns the time of each round that has ended, from its start to its last ACK. */
json_t *run_rounds(Network &network, const Span &span, Progress &progress)
{
	const options &options = network.options;
	json_t *times = json_array();

	for (;;) {
		Picos start = now();

		run_until(network, span.until, span, progress);
		if (!network.all_finished())
			return times;
		json_array_append_new(times, json_integer((now() - start) / NS));
		if (json_array_size(times) == options.rounds ||
		    now() + picos(options.gap_ns) >= span.until)
			return times;
		Engine::run_for(picos(options.gap_ns));
		network.repeat(JOIN_AT);
	}
}

json_t *run(const options &options, control_id control)
{
	const Span span(options);
	Network network(options, control, options.seed);
	Port &bottleneck = *network.host(RECEIVER).uplink->peer;
	Progress progress(control);

	add_flows(network, options);
	Engine::run_for(JOIN_AT);
	run_until(network, span.from, span, progress);

	const Reading first(network);

	bottleneck.peak_queue_bytes = bottleneck.queue_bytes;

	json_t *round_times = run_rounds(network, span, progress);
	const Reading last(network);
	json_t *result = json_pack(
		"{sI sI sI sI sf sf sI sI sI sI sI}", "from_ns", first.time / NS, "until_ns",
		last.time / NS, "mean_queue_bytes", llround(last.mean_queue_since(first)),
		"peak_queue_bytes", bottleneck.peak_queue_bytes, "utilization",
		last.use_since(first, link_bps(options)), "jain",
		jain_index(shares(network, first, last)), "flows", network.qps.size(), "finished",
		network.finished, "dropped", network.dropped(), "rewinds", network.rewinds,
		"pauses", network.pauses());

	json_object_update_new(
		result, json_pack("{sI sb sI so sI sI}", "rounds", options.rounds, "all_racks",
				  options.all_racks, "background", options.background,
				  "round_times_ns", round_times, "mean_host_queue_bytes",
				  llround(last.mean_host_queue_since(first)), "background_bps",
				  llround((last.background_bytes - first.background_bytes) /
					  bytes_in(last.time - first.time, 1))));
	json_object_update_new(result, describe_senders(network, first, last));
	return result;
}

void print_row(const options &options, control_id control, json_t *result)
{
	if (control == options.controls[0])
		printf("%-9s%16s%10s%8s%7s%10s%9s%s%s\n", "cc", "mean queue, KB", "peak, KB", "use",
		       "Jain", "dropped", "pauses", shares_header(options).c_str(),
		       options.size_bytes ? "  finished" : "");
	printf("%-9s%16.1f%10.1f%7.1f%%%7.3f%10lld%9lld", control_names[control],
	       number_at(result, "mean_queue_bytes") / 1000,
	       number_at(result, "peak_queue_bytes") / 1000, number_at(result, "utilization") * 100,
	       number_at(result, "jain"), integer_at(result, "dropped"),
	       integer_at(result, "pauses"));
	print_shares(options, result);
	if (options.size_bytes)
		printf("  %lld of %llu", integer_at(result, "finished"),
		       integer_at(result, "flows"));
	if (options.rounds > 1) {
		json_t *times = json_object_get(result, "round_times_ns"), *time;
		size_t i;

		printf("; rounds, ms:");
		json_array_foreach(times, i, time)
			printf(" %.3f", json_number_value(time) / 1e6);
	}
	putchar('\n');
}
} // namespace

int incast_main(int argc, char **argv)
{
	return run_scenario({ SCENARIO_INCAST, run, print_row, SCRIPT }, argc, argv);
}
