// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../network/packet.hh"
#include "../network/transport.hh"
#include "describe.hh"

extern "C" {
#include "../command/constants.h"
}

namespace
{
/* By Transport::Pacer. */
constexpr std::array PACER_NAMES = { "packets", "rates", "segments", "nic" };

json_t *number_or_null(u64 value)
{
	return value == U64_MAX ? json_null() : json_integer(static_cast<json_int_t>(value));
}

json_t *settings_of(const options &options, const Transport &transport)
{
	if (transport.control == CONTROL_HPCC)
		return json_pack("{sI sI}", "step_bps", options.hpcc_step_bps, "min_rate_bps",
				 options.hpcc_min_rate_bps);

	json_t *settings = json_object();

	for (int id = 0; is_profile(transport.control) && id < POWERCC_SETTING_COUNT; id++) {
		const powercc_setting &setting = powercc_settings[id];
		u64 value = transport.params.by_id[id];

		if (!is_module_only(id))
			json_object_set_new(settings, setting.name,
					    setting.words[0] ? json_string(setting.words[value]) :
							       number_or_null(value));
	}
	return settings;
}
} // namespace

json_t *describe(const options &options, control_id control)
{
	const Transport transport(options, control);
	json_t *result = json_pack("{ss sI sI sI sb sI sI sI sI sI sf sf}", "cc",
				   control_names[control], "rate_bps", options.rate_bps, "seed",
				   options.seed, "buffer_bytes", options.buffer_bytes, "lossy",
				   options.lossy, "ack_every", transport.ack_every, "noise_ns",
				   options.noise_ns, "fail_at_ns", options.fail_at_ns, "timeout_ns",
				   options.timeout_ns, "jitter_ns", options.jitter_ns,
				   "stall_share", options.stall_share, "loss", options.loss);

	json_object_update_new(
		result,
		json_pack("{ss so sb so si si si so}", "pacer", PACER_NAMES[transport.pacer],
			  "change_ns",
			  number_or_null(transport.pacer == Transport::RATES ? options.change_ns :
									       U64_MAX),
			  "separate_peers", options.separate_peers, "unacked_packets",
			  number_or_null(transport.unacked_packets), "payload_bytes", PAYLOAD_BYTES,
			  "header_bytes", HEADER_BYTES, "ack_bytes", ACK_BYTES, "settings",
			  settings_of(options, transport)));
	json_object_update_new(result,
			       json_pack("{ss sb sb so}", "dcqcn", dcqcn_names[options.dcqcn],
					 "read", options.reads, "uncut", options.uncut, "constants",
					 overridden_constants()));
	if (transport.pacer == Transport::SEGMENTS)
		json_object_set_new(result, "nic", json_string(control_names[options.nic_control]));
	return result;
}
