// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <map>

#include "topology.hh"

namespace
{
constexpr Picos LINK_DELAY = 1 * US, CORE_DELAY = 5 * US;

/* From a link's failure until all switches have new routes. */
constexpr Picos REROUTE_TIME = 100 * US;

/* In the fat tree, 100 KB and 400 KB at 25 Gbit/s. */
constexpr Picos MARK_FROM = 32 * US, MARK_ALL_FACTOR = 4;
constexpr double MARK_SHARE_MAX = 0.2;

/* For DCQCN's shallow setting: 100 KB and 400 KB at 100 Gbit/s. */
constexpr Picos SHALLOW_DIVISOR = 4;

Picos hop_rtt(double bps, Picos delay)
{
	return 2 * delay + send_time(PACKET_BYTES + ACK_BYTES, bps);
}

/* NSCC gets the thresholds that it is made for: a fifth and four fifths of the longest RTT. */
Switch::Red red_for(const options &options, control_id control, Picos from)
{
	if (control == CONTROL_NSCC)
		return { longest_idle_rtt(options) / 5, longest_idle_rtt(options) * 4 / 5, 1 };
	if (options.dcqcn == DCQCN_SHALLOW)
		from /= SHALLOW_DIVISOR;
	return { from, MARK_ALL_FACTOR * from, MARK_SHARE_MAX };
}
} // namespace

Picos longest_idle_rtt(const options &options)
{
	double bps = link_bps(options);

	if (options.scenario == SCENARIO_LINK)
		return hop_rtt(host_bps(options), 0) + hop_rtt(bps, picos(options.rtt_ns) / 2);
	return 2 * (hop_rtt(bps, LINK_DELAY) + hop_rtt(bps * UPLINK_SPEEDUP, LINK_DELAY) +
		    hop_rtt(bps * UPLINK_SPEEDUP, CORE_DELAY));
}

Topology::Topology(const struct options &options, control_id control) : options(options)
{
	if (options.scenario == SCENARIO_LINK)
		build_link(control);
	else
		build_fat_tree(control);
	if (options.delay_ns)
		hosts.front().uplink->peer->wave = {
			picos(options.delay_ns), picos(options.delay_period_ns),
			static_cast<Picos>(delays.below(picos(options.delay_period_ns)))
		};
}

void Topology::add_hosts(u64 count)
{
	while (count--)
		hosts.emplace_back(options, delays, losses);
}

void Topology::build_link(control_id control)
{
	Switch::Buffer buffer = { options.buffer_bytes, options.lossy };

	/* The whole buffer is the bottleneck's. */
	if (options.lossy)
		buffer = { U64_MAX, true, options.buffer_bytes };

	Switch &only = racks.emplace_back(
		buffer,
		options.ecn ? red_for(options, control, longest_idle_rtt(options)) : Switch::Red(),
		marks);

	add_hosts(options.senders + options.unpaced + 2);
	for (Nic &nic : hosts) {
		nic.uplink = &nic == &hosts.front() ? &connect(nic, only, link_bps(options),
							       picos(options.rtt_ns) / 2) :
						      &connect(nic, only, host_bps(options), 0);
		only.routes.push_back({ nic.uplink->peer });
	}
	if (options.tcp_back)
		hosts.front().uplink->queue_max_bytes = options.buffer_bytes;
	if (options.new_rtt_ns)
		schedule<&Topology::change_rtt>(picos(options.new_rtt_at_ns), this);
}

void Topology::change_rtt()
{
	Port *uplink = hosts.front().uplink;

	uplink->delay = uplink->peer->delay = picos(options.new_rtt_ns) / 2;
}

void Topology::build_fat_tree(control_id control)
{
	const Switch::Buffer buffer = { options.buffer_bytes, options.lossy };
	const Switch::Red red = red_for(options, control, MARK_FROM);
	auto add_switches = [&](std::deque<Switch> &tier, unsigned int count) {
		while (count--)
			tier.emplace_back(buffer, red, marks).routes.resize(HOSTS);
	};

	add_hosts(HOSTS);
	add_switches(racks, RACKS);
	add_switches(aggregations, PODS * UPLINKS);
	add_switches(cores, UPLINKS * UPLINKS);

	for (unsigned int i = 0; i < HOSTS; i++)
		hosts[i].uplink =
			&connect(hosts[i], racks[i / RACK_HOSTS], link_bps(options), LINK_DELAY);
	for (unsigned int up = 0; up < UPLINKS; up++) {
		for (unsigned int i = 0; i < RACKS; i++)
			connect(racks[i], aggregations[i / POD_RACKS * UPLINKS + up], LINK_DELAY);
		for (unsigned int i = 0; i < aggregations.size(); i++)
			connect(aggregations[i], cores[i % UPLINKS * UPLINKS + up], CORE_DELAY);
	}

	find_routes();
	if (options.fail_at_ns)
		schedule<&Topology::fail_link>(picos(options.fail_at_ns), this);
}

/* Returns the lower end. */
Port &Topology::connect(Node &lower, Switch &upper, double bps, Picos delay)
{
	Port &up = ports.emplace_back(lower, ports.size(), bps, delay);
	Port &down = ports.emplace_back(upper, ports.size(), bps, delay);

	up.peer = &down;
	down.peer = &up;
	upper.ports.push_back(&down);
	return up;
}

void Topology::connect(Switch &lower, Switch &upper, Picos delay)
{
	lower.ports.push_back(&connect(lower, upper, link_bps(options) * UPLINK_SPEEDUP, delay));
}

/* A breadth-first search from each host. */
void Topology::find_routes()
{
	for (unsigned int to = 0; to < HOSTS; to++) {
		Switch *rack = &racks[to / RACK_HOSTS];
		std::map<Switch *, int> distance = { { rack, 0 } };

		rack->routes[to] = { hosts[to].uplink->peer };
		for (std::deque<Switch *> todo = { rack }; !todo.empty(); todo.pop_front()) {
			int further = distance[todo.front()] + 1;

			for (Port *port : todo.front()->ports) {
				auto *next = dynamic_cast<Switch *>(&port->peer->node);

				if (!next || port->failed)
					continue;
				if (distance.emplace(next, further).second) {
					next->routes[to].clear();
					todo.push_back(next);
				}
				if (distance[next] == further)
					next->routes[to].push_back(port->peer);
			}
		}
	}
}

/* An uplink of the first rack, which every scenario sends to. */
void Topology::fail_link()
{
	Port *uplink = racks.front().ports.back();

	uplink->failed = uplink->peer->failed = true;
	schedule<&Topology::find_routes>(now() + REROUTE_TIME, this);
}

Nic &Topology::host(unsigned int number)
{
	return hosts[number];
}

Picos Topology::idle_time(unsigned int from, unsigned int to, u64 bytes) const
{
	double wire_bytes = wire_bytes_of(bytes);
	double first_bytes = std::min<double>(wire_bytes, PACKET_BYTES);
	Picos time = send_time(wire_bytes - first_bytes, link_bps(options));

	for (const Port *port = hosts[from].uplink; port;) {
		const auto *next = dynamic_cast<Switch *>(&port->peer->node);

		time += 2 * port->delay + send_time(first_bytes + ACK_BYTES, port->bps);
		port = next ? next->routes[to].front() : nullptr;
	}
	return time;
}

u64 Topology::dropped() const
{
	u64 sum = 0;

	for (const Port &port : ports)
		sum += port.lost;
	return sum;
}

u64 Topology::pauses() const
{
	u64 sum = 0;

	for (const Port &port : ports)
		sum += port.pauses;
	return sum;
}

double Topology::host_queue_area() const
{
	double sum = 0;

	for (const Nic &nic : hosts)
		sum += nic.uplink->queue_area();
	return sum;
}
