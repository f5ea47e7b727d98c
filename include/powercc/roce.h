/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Reads RoCEv2 headers (IBA volume 1, chapter 9 and annex A17). It works on plain bytes, so that
 * the fuzzer runs the code that faces the network.
 */
#ifndef POWERCC_ROCE_H
#define POWERCC_ROCE_H

#include <powercc/psn.h>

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

	POWERCC_ROCE_DATA, /* a SEND or a WRITE */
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
	u32 read_bytes; /* what a READ asks for */
	u16 length; /* from the IP header to the end of the ICRC */
	u16 pkey;
	u8 ip_bytes;
	u8 traffic_class; /* DSCP and ECN */
	bool asks_ack;
};

static inline bool powercc_roce_is_request(enum powercc_roce_kind kind)
{
	return kind >= POWERCC_ROCE_DATA && kind <= POWERCC_ROCE_COMMAND;
}

static inline u16 powercc_be16(const u8 *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

static inline u32 powercc_be32(const u8 *bytes)
{
	return (u32)powercc_be16(bytes) << 16 | powercc_be16(bytes + 2);
}

/* RoCE has no IP options, extension headers or fragments. Needs POWERCC_IPV4_BYTES. */
static inline bool powercc_roce_parse_ip(const u8 *ip, struct powercc_roce *roce)
{
	const u16 more_fragments_and_offset = 0x3fff;

	if (ip[0] >> 4 == 6) {
		roce->ip_bytes = POWERCC_IPV6_BYTES;
		roce->traffic_class = powercc_be16(ip) >> 4;
		return ip[6] == POWERCC_PROTOCOL_UDP;
	}
	roce->ip_bytes = POWERCC_IPV4_BYTES;
	roce->traffic_class = ip[1];
	return ip[0] == (4 << 4 | POWERCC_IPV4_BYTES / 4) && ip[9] == POWERCC_PROTOCOL_UDP &&
	       !(powercc_be16(ip + 6) & more_fragments_and_offset);
}

static inline enum powercc_roce_kind powercc_roce_syndrome_kind(u8 syndrome)
{
	switch (syndrome) {
	case 0x00 ... 0x1f:
		return POWERCC_ROCE_ACK;
	case 0x20 ... 0x3f:
		return POWERCC_ROCE_RNR_NAK;
	case 0x60: /* PSN sequence error */
		return POWERCC_ROCE_NAK;
	default:
		return POWERCC_ROCE_OTHER;
	}
}

/* @rest is what lies between the BTH and the ICRC. */
static inline enum powercc_roce_kind powercc_roce_kind(u8 opcode, const u8 *rest, size_t length)
{
	switch (opcode) {
	case 0x00 ... 0x0b:
	case 0x16 ... 0x17: /* with invalidate */
		return POWERCC_ROCE_DATA;
	case POWERCC_OPCODE_READ:
		return length >= POWERCC_RETH_BYTES ? POWERCC_ROCE_READ : POWERCC_ROCE_OTHER;
	case 0x0d ... 0x10:
		return length >= POWERCC_AETH_BYTES ? POWERCC_ROCE_READ_DATA : POWERCC_ROCE_OTHER;
	case POWERCC_OPCODE_ACK ... 0x12: /* the second is an atomic's */
		return length >= POWERCC_AETH_BYTES ? powercc_roce_syndrome_kind(rest[0]) :
						      POWERCC_ROCE_OTHER;
	case 0x13 ... 0x15:
	case 0x18 ... 0x1f:
		return POWERCC_ROCE_COMMAND;
	case 0x20 ... 0x3f:
	case 0x60 ... 0x7f:
		return POWERCC_ROCE_UNRELIABLE;
	case POWERCC_OPCODE_CNP:
		return length >= POWERCC_CNP_BYTES ? POWERCC_ROCE_CNP : POWERCC_ROCE_OTHER;
	default:
		return POWERCC_ROCE_OTHER;
	}
}

/* @ip holds a packet of @length bytes, or the first POWERCC_ROCE_HEADERS_MAX of a longer one. */
static inline struct powercc_roce powercc_roce_parse(const u8 *ip, size_t length)
{
	const size_t overhead = POWERCC_UDP_BYTES + POWERCC_BTH_BYTES + POWERCC_ICRC_BYTES;
	struct powercc_roce roce = {};
	const u8 *udp, *bth;

	if (length < POWERCC_IPV4_BYTES || length > 0xffff || !powercc_roce_parse_ip(ip, &roce) ||
	    length < roce.ip_bytes + overhead)
		return roce;

	udp = ip + roce.ip_bytes;
	if (powercc_be16(udp + 2) != POWERCC_ROCE_PORT ||
	    powercc_be16(udp + 4) != length - roce.ip_bytes)
		return roce;

	bth = udp + POWERCC_UDP_BYTES;
	roce.kind = powercc_roce_kind(bth[0], bth + POWERCC_BTH_BYTES,
				      length - roce.ip_bytes - overhead);
	roce.length = length;
	roce.pkey = powercc_be16(bth + 2);
	roce.qpn = powercc_be32(bth + 4) & POWERCC_QPN_MAX;
	roce.asks_ack = bth[8] >> 7;
	roce.psn = powercc_be32(bth + 8) & POWERCC_PSN_MASK;
	if (roce.kind == POWERCC_ROCE_READ)
		roce.read_bytes = powercc_be32(bth + POWERCC_BTH_BYTES + POWERCC_RETH_BYTES - 4);
	return roce;
}

#endif
