// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <memory>

#include "../engine/engine.hh"

/* The sizes in the PowerTCP authors' simulator. They include room for HPCC's telemetry. */
constexpr u32 PAYLOAD_BYTES = 1000, HEADER_BYTES = 90, ACK_BYTES = 76;
constexpr u32 PACKET_BYTES = PAYLOAD_BYTES + HEADER_BYTES;

inline double wire_bytes_of(u64 message_bytes)
{
	u64 packets = (message_bytes + PAYLOAD_BYTES - 1) / PAYLOAD_BYTES;

	return static_cast<double>(message_bytes + packets * HEADER_BYTES);
}

/* What each switch tells HPCC of the port that a packet leaves by. */
struct Telemetry {
	struct Hop {
		Picos time;
		u64 sent_bytes;
		u64 queue_bytes;
		double bps;
	};

	std::array<Hop, 5> hops;
	unsigned int count = 0;
};

class Connection;
class Port;

/* The receiver turns a data packet into its response, which so echoes the time and telemetry. */
struct Packet {
	enum Kind {
		DATA,
		ACK,
		NAK,
		READ /* asks for the data before @seq */
	};

	Kind kind = DATA;
	Connection *connection = nullptr;
	unsigned int to = 0; /* a host */
	u64 path = 0; /* stands for the header fields that ECMP hashes */
	u32 bytes = 0;
	u64 seq = 0; /* counts packets; in a response, the next that is expected */
	u32 marks = 0; /* CE; in a response, how many since the last */
	bool asks_ack = false;
	Picos sent = 0;
	Port *came_by = nullptr;
	Picos arrives = 0; /* at the end of the link that it is on */
	std::unique_ptr<Telemetry> telemetry; /* only HPCC's packets have any */
};

using PacketPtr = std::unique_ptr<Packet>;

/* Both ends of whatever a packet belongs to. */
class Connection
{
      public:
	virtual ~Connection() = default;

	/* Returns whether @packet has become a response. */
	virtual bool take_data(Packet &packet) = 0;
	virtual void take_response(const Packet &response) = 0;
};
