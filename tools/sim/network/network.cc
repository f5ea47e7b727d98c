// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>

#include "network.hh"

Network::Network(const struct options &options, control_id control, u64 seed)
    : Engine(seed), Topology(options, control), control(control)
{
}

Network::~Network()
{
	if (now() < picos(options.fail_at_ns))
		warnx("%s: the run ended before --fail-at, so no link failed",
		      control_names[control]);
}

void Network::add(const Flow &flow)
{
	qps.emplace_back(*this, flow, paths.below(UINT32_MAX));
}

void Network::add_background(const Flow &flow)
{
	background.emplace_back(*this, flow, paths.below(UINT32_MAX));
}

void Network::add_neighbour(unsigned int from, unsigned int to, Picos start)
{
	Flow flow = { from, to, start };

	flow.unpaced = true;
	neighbours.emplace_back(*this, flow, paths.below(UINT32_MAX));
}

void Network::repeat(Picos first_start)
{
	finished = 0;
	for (Qp &qp : qps)
		qp.restart(now() + qp.flow.start - first_start);
}

const Transport &Network::transport_for(const Flow &flow)
{
	control_id own = flow.unpaced ? CONTROL_DCQCN : control;

	return transports.try_emplace({ own, flow.weight }, options, own, flow.weight)
		.first->second;
}

Peer &Network::peer_for(const Flow &flow)
{
	u64 address = options.separate_peers ? peers.size() : 0;

	return peers.try_emplace({ flow.from, flow.to, address }, transport_for(flow).params)
		.first->second;
}

Scheduler &Network::scheduler_for(const Flow &flow)
{
	u64 address = options.separate_peers ? schedulers.size() : 0;

	return schedulers
		.try_emplace({ flow.from, flow.to, address, flow.process },
			     transport_for(flow).params)
		.first->second;
}

Driver &Network::driver_for(const Flow &flow)
{
	return drivers.try_emplace(flow.from, *host(flow.from).uplink, picos(options.change_ns))
		.first->second;
}

Picos Network::idle_time(const Flow &flow) const
{
	return Topology::idle_time(flow.from, flow.to, flow.bytes);
}

Picos Network::noise()
{
	return options.noise_ns ? static_cast<Picos>(errors.below(picos(options.noise_ns))) : 0;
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
		delivered += static_cast<double>(qp.delivered_bytes());
		all += static_cast<double>(qp.flow.bytes);
	}
	return delivered / all;
}
