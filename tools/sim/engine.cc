// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <vector>

#include "engine.hh"

namespace
{
struct Event {
	/* The time, and below it a serial number: events of one time run in their order. */
	unsigned __int128 key;
	void (*handler)(void *);
	void *object;
};

/*
 * A binary heap. Most handlers schedule an event, so the one that runs leaves its place at the top
 * vacant for that. The standard library's heap would take two passes in place of one.
 */
class Events
{
      public:
	void add(const Event &event)
	{
		if (top_is_vacant) {
			fill_top(event);
			return;
		}

		size_t at = heap.size();

		heap.push_back(event);
		for (; at && event.key < heap[(at - 1) / 2].key; at = (at - 1) / 2)
			heap[at] = heap[(at - 1) / 2];
		heap[at] = event;
	}

	/* There must be one. */
	Event take_first()
	{
		if (top_is_vacant) {
			const Event last = heap.back();

			heap.pop_back();
			fill_top(last);
		}
		top_is_vacant = true;
		return heap.front();
	}

      private:
	void fill_top(const Event &event)
	{
		size_t at = 0, size = heap.size();

		for (size_t child; (child = 2 * at + 1) < size; at = child) {
			if (child + 1 < size)
				child += heap[child + 1].key < heap[child].key;
			if (event.key < heap[child].key)
				break;
			heap[at] = heap[child];
		}
		heap[at] = event;
		top_is_vacant = false;
	}

	std::vector<Event> heap;
	bool top_is_vacant = false;
};

Events events;
u64 scheduled, run_seed;
bool stopped;
} // namespace

Engine::Engine(u64 seed)
{
	events = {};
	clock = 0;
	run_seed = seed;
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
	for (stopped = false; !stopped;) {
		const Event event = events.take_first();

		clock = static_cast<Picos>(event.key >> 64);
		event.handler(event.object);
	}
}

void Engine::stop()
{
	stopped = true;
}

void schedule(Picos time, void (*handler)(void *), void *object)
{
	events.add({ static_cast<unsigned __int128>(time) << 64 | scheduled++, handler, object });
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
