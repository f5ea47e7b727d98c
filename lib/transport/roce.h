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
#define POWERCC_OPCODE_ACK 0x11
#define POWERCC_OPCODE_CNP 0x81

enum powercc_roce_kind {
	POWERCC_ROCE_OTHER, /* not RoCE, malformed, or a NAK that ends the connection */
	POWERCC_ROCE_UNRELIABLE, /* UD or UC */

	POWERCC_ROCE_SEND,
	POWERCC_ROCE_WRITE,
	POWERCC_ROCE_READ,
	POWERCC_ROCE_COMMAND, /* any other request, such as an atomic: it is always answered */

	POWERCC_ROCE_ACK,
	POWERCC_ROCE_READ_DATA,
	POWERCC_ROCE_NAK,
	POWERCC_ROCE_RNR_NAK,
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
	u8 ip_bytes;
	u8 traffic_class; /* DSCP and ECN */
	bool asks_ack;
	bool ends_message;
};

static inline bool powercc_roce_is_request(enum powercc_roce_kind kind)
{
	return kind >= POWERCC_ROCE_SEND && kind <= POWERCC_ROCE_COMMAND;
}

/* @ip holds a packet of @length bytes, or the first POWERCC_ROCE_HEADERS_MAX of a longer one. */
struct powercc_roce powercc_roce_parse(const u8 *ip, size_t length);

#endif
