// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <map>

#include "network.hh"

namespace
{
constexpr Picos LINK_DELAY = 1 * US, CORE_DELAY = 5 * US;

/* From a link's failure until all switches have new routes. */
constexpr Picos REROUTE_TIME = 100 * US;

/* By enum control_id. */
constexpr std::array CREATORS = { create_power, create_power,  create_power, create_hpcc,
				  create_dcqcn, create_timely, create_dctcp };
static_assert(CREATORS.size() == CONTROL_COUNT);
} // namespace

Network::Network(const struct options &options, control_id control, u64 seed)
    : options(options), control(control), engine(seed), hosts(HOSTS)
{
	auto add_switches = [this](std::deque<Switch> &tier, unsigned int count) {
		while (count--)
			tier.emplace_back(this->options, marks).routes.resize(HOSTS);
	};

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
	longest_rtt = idle_time({ 0, HOSTS - 1, 0, PAYLOAD_BYTES });
	if (options.fail_at_ns)
		schedule<&Network::fail_link>(picos(options.fail_at_ns), this);
}

Network::~Network()
{
	if (now() < picos(options.fail_at_ns))
		warnx("%s: the run ended before --fail-at, so no link failed",
		      control_names[control]);
}

/* Returns the lower end. */
Port &Network::connect(Node &lower, Switch &upper, double bps, Picos delay)
{
	Port &up = ports.emplace_back(lower, ports.size(), bps, delay);
	Port &down = ports.emplace_back(upper, ports.size(), bps, delay);

	up.peer = &down;
	down.peer = &up;
	upper.ports.push_back(&down);
	return up;
}

void Network::connect(Switch &lower, Switch &upper, Picos delay)
{
	lower.ports.push_back(&connect(lower, upper, link_bps(options) * UPLINK_SPEEDUP, delay));
}

/* A breadth-first search from each host. */
void Network::find_routes()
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
void Network::fail_link()
{
	Port *uplink = racks.front().ports.back();

	uplink->failed = uplink->peer->failed = true;
	schedule<&Network::find_routes>(now() + REROUTE_TIME, this);
}

void Network::add(const Flow &flow)
{
	qps.emplace_back(*this, flow, CREATORS[control]({ options, control, longest_rtt }),
			 paths.below(UINT32_MAX));
}

Nic &Network::host(unsigned int number)
{
	return hosts[number];
}

Picos Network::idle_time(const Flow &flow) const
{
	u64 packets = (flow.bytes + PAYLOAD_BYTES - 1) / PAYLOAD_BYTES;
	auto wire_bytes = static_cast<double>(flow.bytes + packets * HEADER_BYTES);
	double first_bytes = std::min<double>(wire_bytes, PACKET_BYTES);
	Picos time = send_time(wire_bytes - first_bytes, link_bps(options));

	for (const Port *port = hosts[flow.from].uplink; port;) {
		const auto *next = dynamic_cast<Switch *>(&port->peer->node);

		time += 2 * port->delay + send_time(first_bytes + ACK_BYTES, port->bps);
		port = next ? next->routes[flow.to].front() : nullptr;
	}
	return time;
}

Picos Network::noise()
{
	return options.noise_ns ? static_cast<Picos>(delays.below(picos(options.noise_ns))) : 0;
}

void Network::note_finish()
{
	finished++;
	if (all_finished())
		Engine::stop();
}

bool Network::all_finished() const
{
	return finished == qps.size();
}

double Network::share_delivered() const
{
	double delivered = 0, all = 0;

	for (const Qp &qp : qps) {
		delivered += static_cast<double>(
			powercc_min(qp.receiver.expected * PAYLOAD_BYTES, qp.flow.bytes));
		all += static_cast<double>(qp.flow.bytes);
	}
	return delivered / all;
}

u64 Network::dropped() const
{
	u64 sum = 0;

	for (const Port &port : ports)
		sum += port.lost;
	return sum;
}

u64 Network::pauses() const
{
	u64 sum = 0;

	for (const Port &port : ports)
		sum += port.pauses;
	return sum;
}
