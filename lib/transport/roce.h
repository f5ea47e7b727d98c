/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Reads RoCEv2 headers (IBA volume 1, chapter 9 and annex A17). It works on plain bytes, so that
 * the fuzzer runs the code that faces the network.
 */
#ifndef POWERCC_ROCE_H
#define POWERCC_ROCE_H

#include "psn.h"

#define POWERCC_IPV4_BYTES 20
#define POWERCC_IPV6_BYTES 40
#define POWERCC_UDP_BYTES 8
#define POWERCC_BTH_BYTES 12
#define POWERCC_AETH_BYTES 4
#define POWERCC_RETH_BYTES 16
#define POWERCC_CNP_BYTES 16
#define POWERCC_ICRC_BYTES 4

/* All that is read of a packet. */
#define POWERCC_ROCE_HEADERS_MAX \
	(POWERCC_IPV6_BYTES + POWERCC_UDP_BYTES + POWERCC_BTH_BYTES + POWERCC_RETH_BYTES)

#define POWERCC_PROTOCOL_UDP 17
#define POWERCC_ROCE_PORT 4791
#define POWERCC_OPCODE_READ 0x0c
#define POWERCC_OPCODE_DATA_FIRST 0x0d
#define POWERCC_OPCODE_DATA_MIDDLE 0x0e
#define POWERCC_OPCODE_DATA_LAST 0x0f
#define POWERCC_OPCODE_DATA_ONLY 0x10
#define POWERCC_OPCODE_ACK 0x11
#define POWERCC_OPCODE_ATOMIC_ACK 0x12
#define POWERCC_OPCODE_COMPARE_SWAP 0x13
#define POWERCC_OPCODE_FETCH_ADD 0x14
#define POWERCC_OPCODE_CNP 0x81

/* An ACK that grants no credits, and the NAK for a missing packet. */
#define POWERCC_SYNDROME_ACK 0x1f
#define POWERCC_SYNDROME_SEQUENCE_ERROR 0x60

enum powercc_roce_kind {
	POWERCC_ROCE_OTHER, /* not RoCE, or malformed */
	POWERCC_ROCE_UNRELIABLE, /* UD or UC */

	POWERCC_ROCE_SEND,
	POWERCC_ROCE_WRITE,
	POWERCC_ROCE_READ,
	POWERCC_ROCE_COMMAND, /* any other request, such as an atomic: it is always answered */

	POWERCC_ROCE_ACK,
	POWERCC_ROCE_READ_DATA,
	POWERCC_ROCE_NAK,
	POWERCC_ROCE_RNR_NAK,
	POWERCC_ROCE_FATAL_NAK, /* it ends the connection */
	POWERCC_ROCE_CNP,
};

/* Only @kind is set for POWERCC_ROCE_OTHER. */
struct powercc_roce {
	enum powercc_roce_kind kind;
	u32 qpn; /* the destination's */
	u32 psn;
	u32 payload_bytes; /* what a SEND or a WRITE carries, or a READ asks for */
	u16 length; /* from the IP header to the end of the ICRC */
	u16 pkey;
	u8 opcode;
	u8 ip_bytes;
	u8 traffic_class; /* DSCP and ECN */
	bool asks_ack;
	bool ends_message;
};

static inline bool powercc_roce_is_request(enum powercc_roce_kind kind)
{
	return kind >= POWERCC_ROCE_SEND && kind <= POWERCC_ROCE_COMMAND;
}

static inline bool powercc_roce_is_response(enum powercc_roce_kind kind)
{
	return kind >= POWERCC_ROCE_ACK && kind <= POWERCC_ROCE_FATAL_NAK;
}

/* @ip holds a packet of @length bytes, or the first POWERCC_ROCE_HEADERS_MAX of a longer one. */
struct powercc_roce powercc_roce_parse(const u8 *ip, size_t length);

#endif
