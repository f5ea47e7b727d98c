// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Simulated time, events and random numbers. There is one thread. */
#pragma once

#include <random>

#include <util/fixed.h>

extern "C" {
#include "events.h"
}

/* A packet takes 22 ns at 400 Gbit/s, so nanoseconds are too coarse. */
using Picos = s64;

constexpr Picos NS = 1000, US = 1000 * NS, MS = 1000 * US, SECOND = 1000 * MS;
constexpr Picos NEVER = INT64_MAX;

inline Picos picos(u64 ns)
{
	return static_cast<Picos>(ns) * NS;
}

inline Picos send_time(double bytes, double bps)
{
	return static_cast<Picos>(bytes * 8 * SECOND / bps);
}

inline double bytes_in(Picos time, double bps)
{
	return static_cast<double>(time) * bps / 8 / SECOND;
}

inline double ratio(Picos time, Picos unit)
{
	return static_cast<double>(time) / static_cast<double>(unit);
}

/* One run, from time 0. Events that are left at its end are dropped. */
class Engine
{
      public:
	explicit Engine(u64 seed);
	Engine(const Engine &) = delete;
	Engine &operator=(const Engine &) = delete;

	static void run_for(Picos time)
	{
		events_run(&queue, queue.now + time);
	}

	/* Ends that early. */
	static void stop()
	{
		queue.stopped = true;
	}

	static inline events queue;
};

inline Picos now()
{
	return static_cast<Picos>(Engine::queue.now);
}

inline void schedule(Picos time, void (*handler)(void *), void *object)
{
	events_add(&Engine::queue, time, handler, object);
}

template <auto method, class Object> void schedule(Picos time, Object *object)
{
	schedule(
		time, [](void *self) { (static_cast<Object *>(self)->*method)(); }, object);
}

/* Each use has its own stream, so that one seed gives every control the same flows and paths. */
enum class Stream {
	TRAFFIC,
	PATHS,
	MARKS,
	NOISE,
	JITTER,
	LOSSES
};

class Random
{
      public:
	explicit Random(Stream stream);

	/* Above 0 and below 1. */
	double fraction();
	u64 below(u64 limit);

      private:
	std::mt19937_64 bits;
};
