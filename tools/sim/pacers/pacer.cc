// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../network/network.hh"
#include "nic_pacer.hh"

namespace
{
/* By enum control_id. */
constexpr std::array CREATORS = { create_published, create_published, create_published,
				  create_hpcc,	    create_dcqcn,     create_timely,
				  create_dctcp,	    create_swift,     create_nscc,
				  create_none };
static_assert(CREATORS.size() == CONTROL_COUNT);
} // namespace

std::unique_ptr<Pacer> create_pacer(Qp &qp)
{
	Network &network = qp.network;
	const Transport &transport = qp.transport;

	if (transport.pacer == Transport::PACKETS)
		return create_packet_pacer(qp, network.peer_for(qp.flow));

	const Surroundings surroundings = {
		network.options, transport.params, transport.longest_rtt,
		network.idle_time({ qp.flow.from, qp.flow.to, 0, PAYLOAD_BYTES })
	};

	if (transport.pacer == Transport::SEGMENTS)
		return create_segment_pacer(qp, network.scheduler_for(qp.flow),
					    CREATORS[network.options.nic_control](surroundings));
	if (transport.pacer == Transport::RATES)
		return std::make_unique<NicPacer>(
			qp, create_rates(surroundings, network.driver_for(qp.flow)));
	return std::make_unique<NicPacer>(qp, CREATORS[transport.control](surroundings));
}
