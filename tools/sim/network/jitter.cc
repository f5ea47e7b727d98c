// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "jitter.hh"

Jitter::Jitter(const struct options &options, Random &random)
    : longest(picos(options.jitter_ns)), stall_share(options.stall_share), random(random)
{
}

Picos Jitter::release_time()
{
	if (stall_share == 0) {
		held_until =
			std::max(held_until, now() + static_cast<Picos>(random.below(longest)));
		return held_until;
	}

	/* A host that has had no response for long need not draw all the stalls since. */
	auto free_time = static_cast<Picos>(static_cast<double>(longest) * (1 / stall_share - 1));

	held_until = std::max(held_until, now() - 4 * (longest + free_time));
	while (held_until < now()) {
		stall_from = held_until + static_cast<Picos>(random.below(free_time));
		held_until = stall_from + 1 + static_cast<Picos>(random.below(longest));
	}
	return now() >= stall_from ? held_until : now();
}

void Jitter::pass(PacketPtr response)
{
	if (!longest) {
		response->connection->take_response(*response);
		return;
	}
	held.push_back(std::move(response));
	schedule<&Jitter::release>(release_time(), this);
}

void Jitter::release()
{
	PacketPtr response = std::move(held.front());

	held.pop_front();
	response->connection->take_response(*response);
}
