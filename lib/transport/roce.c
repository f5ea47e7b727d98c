// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "roce.h"

static u16 read_be16(const u8 *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

static u32 read_be32(const u8 *bytes)
{
	return (u32)read_be16(bytes) << 16 | read_be16(bytes + 2);
}

/* RoCE has no IP options, extension headers or fragments. Needs POWERCC_IPV4_BYTES. */
static bool parse_ip(const u8 *ip, struct powercc_roce *roce)
{
	const u16 more_fragments_and_offset = 0x3fff;

	if (ip[0] >> 4 == 6) {
		roce->ip_bytes = POWERCC_IPV6_BYTES;
		roce->traffic_class = read_be16(ip) >> 4;
		return ip[6] == POWERCC_PROTOCOL_UDP;
	}
	roce->ip_bytes = POWERCC_IPV4_BYTES;
	roce->traffic_class = ip[1];
	return ip[0] == (4 << 4 | POWERCC_IPV4_BYTES / 4) && ip[9] == POWERCC_PROTOCOL_UDP &&
	       !(read_be16(ip + 6) & more_fragments_and_offset);
}

static enum powercc_roce_kind syndrome_kind(u8 syndrome)
{
	switch (syndrome) {
	case 0x00 ... 0x1f:
		return POWERCC_ROCE_ACK;
	case 0x20 ... 0x3f:
		return POWERCC_ROCE_RNR_NAK;
	case POWERCC_SYNDROME_SEQUENCE_ERROR:
		return POWERCC_ROCE_NAK;
	default:
		return POWERCC_ROCE_FATAL_NAK;
	}
}

/* @rest is what lies between the BTH and the ICRC. */
static enum powercc_roce_kind opcode_kind(u8 opcode, const u8 *rest, size_t length)
{
	switch (opcode) {
	case 0x00 ... 0x05:
	case 0x16 ... 0x17: /* with invalidate */
		return POWERCC_ROCE_SEND;
	case 0x06 ... 0x0b:
		return POWERCC_ROCE_WRITE;
	case POWERCC_OPCODE_READ:
		return length >= POWERCC_RETH_BYTES ? POWERCC_ROCE_READ : POWERCC_ROCE_OTHER;
	case POWERCC_OPCODE_DATA_FIRST ... POWERCC_OPCODE_DATA_ONLY:
		return length >= POWERCC_AETH_BYTES ? POWERCC_ROCE_READ_DATA : POWERCC_ROCE_OTHER;
	case POWERCC_OPCODE_ACK ... POWERCC_OPCODE_ATOMIC_ACK:
		return length >= POWERCC_AETH_BYTES ? syndrome_kind(rest[0]) : POWERCC_ROCE_OTHER;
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

/* For a SEND or a WRITE, with @length as above. */
static void parse_payload(const u8 *bth, size_t length, struct powercc_roce *roce)
{
	const u32 first_or_middle = 1 << 0x00 | 1 << 0x01 | 1 << 0x06 | 1 << 0x07;
	const u32 with_reth = 1 << 0x06 | 1 << 0x0a | 1 << 0x0b;
	/* Immediate data, or a key to invalidate. */
	const u32 with_word = 1 << 0x03 | 1 << 0x05 | 1 << 0x09 | 1 << 0x0b | 1 << 0x16 | 1 << 0x17;
	u32 opcode = 1U << bth[0];
	size_t other_bytes = (opcode & with_reth ? POWERCC_RETH_BYTES : 0) +
			     (opcode & with_word ? sizeof(u32) : 0) + (bth[1] >> 4 & 3);

	roce->payload_bytes = length > other_bytes ? length - other_bytes : 0;
	roce->ends_message = !(opcode & first_or_middle);
}

struct powercc_roce powercc_roce_parse(const u8 *ip, size_t length)
{
	const size_t overhead = POWERCC_UDP_BYTES + POWERCC_BTH_BYTES + POWERCC_ICRC_BYTES;
	struct powercc_roce roce = {};
	const u8 *udp, *bth;

	if (length < POWERCC_IPV4_BYTES || length > 0xffff || !parse_ip(ip, &roce) ||
	    length < roce.ip_bytes + overhead)
		return roce;

	udp = ip + roce.ip_bytes;
	if (read_be16(udp + 2) != POWERCC_ROCE_PORT || read_be16(udp + 4) != length - roce.ip_bytes)
		return roce;

	bth = udp + POWERCC_UDP_BYTES;
	roce.kind = opcode_kind(bth[0], bth + POWERCC_BTH_BYTES, length - roce.ip_bytes - overhead);
	roce.opcode = bth[0];
	roce.length = length;
	roce.pkey = read_be16(bth + 2);
	roce.qpn = read_be32(bth + 4) & POWERCC_QPN_MAX;
	roce.asks_ack = bth[8] >> 7;
	roce.psn = read_be32(bth + 8) & POWERCC_PSN_MASK;
	if (roce.kind == POWERCC_ROCE_READ) {
		roce.payload_bytes = read_be32(bth + POWERCC_BTH_BYTES + POWERCC_RETH_BYTES - 4);
		roce.ends_message = true;
	} else if (roce.kind == POWERCC_ROCE_SEND || roce.kind == POWERCC_ROCE_WRITE) {
		parse_payload(bth, length - roce.ip_bytes - overhead, &roce);
	}
	return roce;
}
