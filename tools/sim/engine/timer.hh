// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <algorithm>

#include "engine.hh"

/* Calls @method no later than it was asked to. The method checks for work, and asks again. */
template <class Object, void (Object::*method)()> class Timer
{
      public:
	explicit Timer(Object *object) : object(object)
	{
	}

	void fire_by(Picos time)
	{
		if (time >= fires_at)
			return;
		fires_at = std::max(time, now());
		schedule<&Timer::fire>(fires_at, this);
	}

      private:
	void fire()
	{
		if (now() < fires_at)
			return;
		fires_at = NEVER;
		(object->*method)();
	}

	Object *const object;
	Picos fires_at = NEVER;
};
