// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "../network/control.hh"
#include "pacer.hh"

/* Keeps a QP to its control's rate and window. The NIC fetches a packet when its link is free. */
class NicPacer : public Pacer
{
      public:
	NicPacer(Qp &qp, std::unique_ptr<Control> control);

	void update() override;
	void acknowledged(const Packet &ack, u64 packets) override;
	void lost(bool timed_out) override;

	/* NEVER if it has nothing to send, or its window is full. */
	Picos next_send() const;
	PacketPtr send();

      protected:
	/* Whether the packet @seq is the last of a work request that the QP does not know of. */
	virtual bool ends_request(u64 /* seq */) const
	{
		return false;
	}

	Qp &qp;
	u64 posted = U64_MAX; /* the NIC has the packets before this one */

      private:
	bool window_is_full() const;

	const std::unique_ptr<Control> control;
	bool takes_turns = false;
	Picos last_sent = 0;
	u32 last_bytes = 0;
};
