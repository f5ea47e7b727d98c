// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "topology.hh"
#include "transport.hh"

namespace
{
/* Soft-RoCE's RXE_MAX_PKT_PER_ACK and RXE_MAX_UNACKED_PSNS. */
constexpr u64 RXE_ACK_EVERY = 64, RXE_UNACKED_PACKETS = 128;

Transport::Pacer choose_pacer(const options &options, control_id control)
{
	if (is_profile(control) && options.pacer == PACER_RATES)
		return Transport::RATES;
	if (is_profile(control) && options.pacer == PACER_SEGMENTS)
		return Transport::SEGMENTS;
	return control == CONTROL_ADAPTIVE ? Transport::PACKETS : Transport::NIC;
}
} // namespace

Transport::Transport(const struct options &options, control_id control, u64 weight)
    : control(control), pacer(choose_pacer(options, control)),
      longest_rtt(longest_idle_rtt(options))
{
	if (pacer == PACKETS || control == CONTROL_NONE) {
		ack_every = RXE_ACK_EVERY;
		like_rxe = true;
	}
	if (options.ack_every)
		ack_every = options.ack_every;

	/* A NIC for a faster path than Soft-RoCE's has room for more. */
	if (control == CONTROL_NONE) {
		Picos rtt =
			std::max(longest_rtt, picos(options.new_rtt_ns)) + picos(options.jitter_ns);
		auto path_packets =
			static_cast<u64>(bytes_in(rtt, link_bps(options)) / PACKET_BYTES);

		unacked_packets = std::max(RXE_UNACKED_PACKETS, 2 * path_packets + ack_every);
	}
	if (options.unacked_packets)
		unacked_packets = options.unacked_packets;

	if (is_profile(control)) {
		powercc_choices choices = *options.settings;

		powercc_choose(&choices, POWERCC_SETTING_profile, control_names[control]);
		powercc_resolve(&params, &choices, options.host_rate_bps);
		if (weight)
			params.weight = weight;
		/* As published. HPCC and DCTCP are given the longest RTT too. */
		if (pacer == NIC && !choices.given[POWERCC_SETTING_base_rtt_ns])
			params.base_rtt_ns = powercc_max(longest_rtt / NS, POWERCC_RTT_MIN_NS);
	}
}
