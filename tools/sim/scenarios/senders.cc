// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <map>

#include "senders.hh"

u64 qps_per_sender(const options &options)
{
	return options.processes * options.qps;
}

Flow sender_flow(const options &options, u64 number, unsigned int host, Picos start)
{
	Flow flow = { host, RECEIVER, start };

	if (options.size_bytes)
		flow.bytes = options.size_bytes;
	flow.process = number / options.qps % options.processes;
	if (options.weight_count)
		flow.weight =
			options.weights[number / qps_per_sender(options) % options.weight_count];
	return flow;
}

json_t *describe_senders(const Network &network, const Reading &first, const Reading &last)
{
	const options &options = network.options;
	double all_bytes = std::max(last.total_bytes - first.total_bytes, 1.0);
	double paced_bytes = 0;
	std::map<u64, std::pair<u64, double>> by_weight; /* the flows and their bytes */
	json_t *weights = json_array();

	for (size_t i = 0; i < network.qps.size(); i++) {
		auto &[flows, bytes] = by_weight[network.qps[i].flow.weight];

		flows++;
		bytes += last.bytes[i] - first.bytes[i];
		paced_bytes += last.bytes[i] - first.bytes[i];
	}
	for (const auto &[weight, group] : by_weight) {
		if (weight)
			json_array_append_new(weights, json_pack("{sI sI sf}", "weight", weight,
								 "flows", group.first, "share",
								 group.second / all_bytes));
	}
	return json_pack("{sI sI sI sI sI sI sI sI sI sf so}", "senders", options.senders,
			 "processes", options.processes, "qps", options.qps, "size_bytes",
			 options.size_bytes, "stagger_ns", options.stagger_ns, "gap_ns",
			 options.gap_ns, "delay_ns", options.delay_ns, "delay_period_ns",
			 options.delay_period_ns, "unpaced", options.unpaced, "paced_share",
			 paced_bytes / all_bytes, "weights", weights);
}

std::string shares_header(const options &options)
{
	return std::string(options.unpaced ? "  paced share" : "") +
	       (options.weight_count ? "  shares by weight" : "");
}

void print_shares(const options &options, json_t *result)
{
	json_t *weights = json_object_get(result, "weights"), *group;
	size_t i;

	if (options.unpaced)
		printf("%12.1f%%", number_at(result, "paced_share") * 100);
	json_array_foreach(weights, i, group)
		printf("  %lld: %.1f%%", integer_at(group, "weight"),
		       number_at(group, "share") * 100);
}
