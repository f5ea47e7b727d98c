// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <cstdlib>

#include "engine.hh"

static u64 run_seed;

Engine::Engine(u64 seed)
{
	free(queue.heap);
	queue = {};
	run_seed = seed;
}

Random::Random(Stream stream) : bits(run_seed << 8 | static_cast<u64>(stream))
{
}

/* The standard fixes the generator's bits, but not what its distributions make of them. */
double Random::fraction()
{
	return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52;
}

u64 Random::below(u64 limit)
{
	return static_cast<u64>(fraction() * static_cast<double>(limit));
}
