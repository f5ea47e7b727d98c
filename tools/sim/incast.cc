// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "scenario.hh"

namespace
{
constexpr Picos FIRST_FLOW_AT = 1 * MS, JOIN_AT = 3 * MS;
constexpr unsigned int RECEIVER = 0;

static_assert(SAME_RACK_SENDERS_MAX == RACK_HOSTS - 2);

/* Flows of a size get this many times what the link needs for them, and as many timeouts. */
constexpr Picos PATIENCE = 20;

constexpr Picos PLOT_POINTS = 500;
constexpr char SCRIPT[] =
	"set multiplot layout 2,1; set xrange [3:3.01<*]\n"
	"set ylabel 'queue, KB'; set logscale y; set yrange [0.1:2<*]\n"
	"plot for [i=1:count] points index i-1 using 1:2 with lines title word(names, i),"
	" 1.09 linecolor 'gray' title 'one packet'\n"
	"set ylabel 'use of the link, %'; unset logscale y; set yrange [0:105]; set xlabel 'ms'\n"
	"plot for [i=1:count] points index i-1 using 1:3 with lines notitle\n"
	"unset multiplot\n";

/* The receiver's link and its flows, up to a moment. */
struct Reading {
	explicit Reading(Network &network)
	    : time(now()), queue_area(network.host(RECEIVER).uplink->peer->queue_area())
	{
		for (const Qp &qp : network.qps) {
			bytes.push_back(static_cast<double>(qp.receiver.wire_bytes));
			total_bytes += bytes.back();
		}
	}

	double mean_queue_since(const Reading &earlier) const
	{
		return (queue_area - earlier.queue_area) / static_cast<double>(time - earlier.time);
	}

	/* A packet counts when it ends, so a full link may seem a packet fuller. */
	double use_since(const Reading &earlier, double bps) const
	{
		return std::min((total_bytes - earlier.total_bytes) /
					bytes_in(time - earlier.time, bps),
				1.0);
	}

	Picos time;
	double queue_area;
	std::vector<double> bytes;
	double total_bytes = 0;
};

/* A crowd comes from each rack in turn. */
unsigned int host_of(u64 sender, u64 senders)
{
	u64 turn = 1 + sender % (HOSTS - 1);

	if (senders <= SAME_RACK_SENDERS_MAX)
		return turn;
	return turn % RACKS * RACK_HOSTS + turn / RACKS;
}

void add_flows(Network &network, const options &options)
{
	Random random(Stream::TRAFFIC);

	if (!options.size_bytes)
		network.add({ host_of(options.senders, options.senders), RECEIVER, FIRST_FLOW_AT });
	for (u64 i = 0; i < options.senders; i++)
		network.add({ host_of(i, options.senders), RECEIVER,
			      JOIN_AT + static_cast<Picos>(random.below(picos(options.stagger_ns))),
			      options.size_bytes ? options.size_bytes : ENDLESS });
}

/* The times of the measurement. That of sized flows ends when they have finished. */
struct Span {
	explicit Span(const options &options)
	{
		bool crowd = options.senders > SAME_RACK_SENDERS_MAX;
		Picos settle = crowd && !options.size_bytes ? 20 * MS : 0;
		Picos length = crowd ? 10 * MS : 5 * MS;
		Picos needed = send_time(
			std::min(static_cast<double>(options.size_bytes * options.senders),
				 bytes_in(picos(POWERCC_SIM_TIME_MAX_NS), link_bps(options))),
			link_bps(options));

		if (options.size_bytes)
			length = picos(options.stagger_ns) +
				 PATIENCE * (needed + picos(options.timeout_ns));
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
		progress.show(network.options.size_bytes ? network.share_delivered() :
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
	run_until(network, span.until, span, progress);

	const Reading last(network);

	return json_pack("{sI sI sI sI sI sf sf sI sI sI sI sI}", "senders", options.senders,
			 "from_ns", first.time / NS, "until_ns", last.time / NS, "mean_queue_bytes",
			 llround(last.mean_queue_since(first)), "peak_queue_bytes",
			 bottleneck.peak_queue_bytes, "utilization",
			 last.use_since(first, link_bps(options)), "jain",
			 jain_index(shares(network, first, last)), "flows", network.qps.size(),
			 "finished", network.finished, "dropped", network.dropped(), "rewinds",
			 network.rewinds, "pauses", network.pauses());
}

void print_row(const options &options, control_id control, json_t *result)
{
	if (control == options.controls[0])
		printf("%-9s%16s%10s%8s%7s%10s%9s%s\n", "cc", "mean queue, KB", "peak, KB", "use",
		       "Jain", "dropped", "pauses", options.size_bytes ? "  finished" : "");
	printf("%-9s%16.1f%10.1f%7.1f%%%7.3f%10lld%9lld", control_names[control],
	       number_at(result, "mean_queue_bytes") / 1000,
	       number_at(result, "peak_queue_bytes") / 1000, number_at(result, "utilization") * 100,
	       number_at(result, "jain"), integer_at(result, "dropped"),
	       integer_at(result, "pauses"));
	if (options.size_bytes)
		printf("  %lld of %llu", integer_at(result, "finished"), options.senders);
	putchar('\n');
}
} // namespace

int incast_main(int argc, char **argv)
{
	return run_scenario({ SCENARIO_INCAST, run, print_row, SCRIPT }, argc, argv);
}
