// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The preloaded library's pacer, above a NIC that sends each segment as fast as it may. */
#pragma once

#include "../engine/timer.hh"
#include "../network/control.hh"
#include "pacer.hh"

extern "C" {
#include <transport/segmenter.h>
}

/* What a program's QPs share whose data takes one way between two hosts. */
class Scheduler
{
      public:
	explicit Scheduler(const powercc_params &params);

	void serve();

	powercc_segmenter state = {};

      private:
	Timer<Scheduler, &Scheduler::serve> timer{ this };
};

/* @control is the NIC's own. */
std::unique_ptr<Pacer> create_segment_pacer(Qp &qp, Scheduler &scheduler,
					    std::unique_ptr<Control> control);
