// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a QP asks of whatever decides when its packets leave. */
#pragma once

#include "../network/packet.hh"

class Qp;

class Pacer
{
      public:
	virtual ~Pacer() = default;

	/* The QP may have a packet now, or none any more. It also follows each call below. */
	virtual void update() = 0;
	virtual void acknowledged(const Packet &ack, u64 packets) = 0;
	/* Qp::done has risen: with an ACK, or with the data of a READ. */
	virtual void completed()
	{
	}
	/* The QP has gone back to its oldest packet, after a NAK or a timeout. */
	virtual void lost(bool timed_out) = 0;
};

std::unique_ptr<Pacer> create_pacer(Qp &qp);
