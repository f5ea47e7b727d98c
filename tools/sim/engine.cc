// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <ns3/object-factory.h>
#include <ns3/rng-seed-manager.h>
#include <ns3/rng-stream.h>
#include <ns3/simulator.h>

#include "engine.hh"

using ns3::RngSeedManager;
using ns3::Simulator;

Engine::Engine(u64 seed)
{
	if (ns3::Time::GetResolution() != ns3::Time::PS)
		ns3::Time::SetResolution(ns3::Time::PS);
	Simulator::SetScheduler(ns3::ObjectFactory("ns3::PriorityQueueScheduler"));
	RngSeedManager::SetRun(seed);
}

Engine::~Engine()
{
	Simulator::Destroy();
}

void Engine::run_for(Picos time)
{
	/* The end of an earlier call that was stopped early may still be among the events. */
	static Picos ends_at;

	ends_at = now() + time;
	schedule(
		ends_at,
		[](void *) {
			if (now() >= ends_at)
				stop();
		},
		nullptr);
	Simulator::Run();
}

void Engine::stop()
{
	Simulator::Stop();
}

Picos now()
{
	return Simulator::Now().GetTimeStep();
}

void schedule(Picos time, void (*handler)(void *), void *object)
{
	Simulator::Schedule(ns3::TimeStep(time - now()), handler, object);
}

struct Random::State : ns3::RngStream {
	using RngStream::RngStream;
};

Random::Random(Stream stream)
    : state(std::make_unique<State>(RngSeedManager::GetSeed(), static_cast<u64>(stream),
				    RngSeedManager::GetRun()))
{
}

Random::~Random() = default;

double Random::fraction()
{
	return state->RandU01();
}

u64 Random::below(u64 limit)
{
	return static_cast<u64>(fraction() * static_cast<double>(limit));
}
