// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <map>

#include "patterns.hh"

void Job::completed(Qp & /* qp */)
{
	if (!--outstanding)
		Engine::stop();
}

Qp &Job::connect(u64 from, u64 to, u64 process, u64 bytes)
{
	bool spread = network.options.all_racks;
	Flow flow = { nth_host(from, spread), nth_host(to, spread), NEVER, bytes };

	flow.process = process;
	flow.application = this;
	network.add(flow);
	return network.qps.back();
}

void Job::post(Qp &qp)
{
	outstanding++;
	qp.post_message();
}

Picos Job::message_time() const
{
	return send_time(wire_bytes_of(network.options.size_bytes), link_bps(network.options));
}

namespace
{
/*
 * Each host passes a chunk to the next, in the N - 1 steps that reduce and the N - 1 that gather. It
 * can start a step only when the chunk of the step before has arrived.
 */
class Ring : public Job
{
      public:
	explicit Ring(Network &network) : Job(network), steps(2 * (network.options.hosts - 1))
	{
		const options &options = network.options;

		for (u64 process = 0; process < options.processes; process++) {
			std::vector<Qp *> qps;

			qps.reserve(options.hosts);
			for (u64 host = 0; host < options.hosts; host++)
				qps.push_back(&connect(host, (host + 1) % options.hosts, process,
						       options.size_bytes));
			for (u64 host = 0; host < options.hosts; host++)
				links[qps[host]].next = qps[(host + 1) % options.hosts];
		}
		least_time = static_cast<Picos>(steps * options.processes) * message_time();
	}

	void iterate() override
	{
		for (Qp &qp : network.qps) {
			links[&qp].arrivals = 0;
			post(qp);
		}
	}

	void arrived(Qp &qp) override
	{
		Link &link = links[&qp];

		if (++link.arrivals < steps)
			post(*link.next);
	}

      private:
	struct Link {
		Qp *next;
		u64 arrivals;
	};

	const u64 steps;
	std::map<const Qp *, Link> links;
};

/* Each host posts a message to every other at once, beginning with its neighbour. */
class AllToAll : public Job
{
      public:
	explicit AllToAll(Network &network) : Job(network)
	{
		const options &options = network.options;

		for (u64 process = 0; process < options.processes; process++) {
			for (u64 shift = 1; shift < options.hosts; shift++) {
				for (u64 host = 0; host < options.hosts; host++)
					connect(host, (host + shift) % options.hosts, process,
						options.size_bytes);
			}
		}
		least_time = static_cast<Picos>((options.hosts - 1) * options.processes) *
			     message_time();
	}

	void iterate() override
	{
		for (Qp &qp : network.qps)
			post(qp);
	}
};

/*
 * Every other host sends a bulk message to the first. Until all have completed, they also take turns
 * to send small requests, on a second QP of the same process. These come at a steady pace: if each
 * waited for the last, few would be sent while the queue is long.
 */
class Storage : public Job
{
      public:
	explicit Storage(Network &network) : Job(network)
	{
		const options &options = network.options;

		for (u64 process = 0; process < options.processes; process++) {
			for (u64 host = 1; host < options.hosts; host++) {
				bulk.push_back(&connect(host, 0, process, options.size_bytes));
				small.push_back(&connect(host, 0, process, options.small_bytes));
			}
		}
		least_time = static_cast<Picos>(bulk.size()) * message_time();
	}

	void iterate() override
	{
		for (Qp *qp : bulk)
			post(*qp);
		bulk_left = bulk.size();
		due = now();
		request();
	}

	void completed(Qp &qp) override
	{
		if (std::deque<Picos> &times = posted_at[&qp]; times.empty()) {
			bulk_left--;
		} else {
			latencies_ns.push_back(ratio(now() - times.front(), NS));
			times.pop_front();
		}
		Job::completed(qp);
	}

      private:
	void request()
	{
		const options &options = network.options;

		if (bulk_left && now() >= due) {
			Qp *qp = small[requests++ % small.size()];

			posted_at[qp].push_back(now());
			post(*qp);
			due += send_time(wire_bytes_of(options.small_bytes),
					 SMALL_LOAD * link_bps(options));
		}
		if (bulk_left)
			timer.fire_by(due);
	}

	/* The small requests' share of the first host's link. */
	static constexpr double SMALL_LOAD = 0.02;

	std::vector<Qp *> bulk, small;
	std::map<const Qp *, std::deque<Picos>> posted_at; /* of the small requests in flight */
	u64 bulk_left = 0, requests = 0;
	Picos due = 0;
	Timer<Storage, &Storage::request> timer{ this };
};
} // namespace

std::unique_ptr<Job> create_job(Network &network)
{
	if (network.options.pattern == PATTERN_RING)
		return std::make_unique<Ring>(network);
	if (network.options.pattern == PATTERN_ALL_TO_ALL)
		return std::make_unique<AllToAll>(network);
	return std::make_unique<Storage>(network);
}
