// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The module's interface for drivers: a law for each QP, whose rate reaches the NIC in its turn. */
#pragma once

#include "../engine/timer.hh"
#include "../network/control.hh"
#include "../network/port.hh"

class DrivenLaw;

/* One host's NIC, which takes one new rate at a time. */
class Driver
{
      public:
	Driver(Port &uplink, Picos change_time);

	void enqueue(DrivenLaw *law);

      private:
	void change_next();

	Port &uplink;
	const Picos change_time;
	std::deque<DrivenLaw *> waiting;
	Picos next_change = 0;
	Timer<Driver, &Driver::change_next> timer{ this };
};

std::unique_ptr<Control> create_rates(const Surroundings &surroundings, Driver &driver);
