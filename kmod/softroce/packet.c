// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RoCEv2 headers over IPv4, and the invariant CRC (IBA volume 1, chapter 9 and annex A17). */
#include <linux/crc32.h>
#include <linux/if_ether.h>
#include <linux/udp.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <rdma/ib_hdrs.h>
#include <rdma/ib_pack.h>
#include <rdma/ib_verbs.h>

#include <powercc/psn.h>

#include "packet.h"

/* An opcode's top three bits name the transport. */
#define OPCODE_TRANSPORT_MASK 0xe0
#define DSCP_SHIFT 2
#define NAK_PSN_SEQUENCE_ERROR 0x60

enum aeth_type {
	AETH_ACK = 0,
	AETH_RNR_NAK = 1,
};

struct roce_headers {
	struct iphdr ip;
	struct udphdr udp;
	__be32 bth[3];
	__be32 aeth; /* in a response; every packet has at least its ICRC here */
};

static u8 opcode_of(const struct roce_headers *headers)
{
	return be32_to_cpu(headers->bth[0]) >> IB_BTH_OPCODE_SHIFT;
}

static bool is_response(u8 opcode)
{
	return opcode >= IB_OPCODE_RC_RDMA_READ_RESPONSE_FIRST &&
	       opcode <= IB_OPCODE_RC_ATOMIC_ACKNOWLEDGE;
}

static bool is_send_or_write(u8 opcode)
{
	return opcode <= IB_OPCODE_RC_RDMA_WRITE_ONLY_WITH_IMMEDIATE ||
	       opcode == IB_OPCODE_RC_SEND_LAST_WITH_INVALIDATE ||
	       opcode == IB_OPCODE_RC_SEND_ONLY_WITH_INVALIDATE;
}

/* The headers of a reliable connection's packet, in place or in @buffer; else NULL. */
static const struct roce_headers *rc_headers(const struct sk_buff *skb, struct roce_headers *buffer)
{
	const struct iphdr *ip = ip_hdr(skb);
	const struct roce_headers *headers;

	if (ip->protocol != IPPROTO_UDP || ip_hdrlen(skb) != sizeof(*ip) || ip_is_fragment(ip))
		return NULL;

	headers = skb_header_pointer(skb, skb_network_offset(skb), sizeof(*buffer), buffer);
	if (!headers || headers->udp.dest != htons(ROCE_V2_UDP_DPORT) ||
	    (opcode_of(headers) & OPCODE_TRANSPORT_MASK) != IB_OPCODE_RC)
		return NULL;
	return headers;
}

bool softroce_parse_request(const struct sk_buff *skb, struct softroce_address *address,
			    struct powercc_request *request)
{
	struct roce_headers buffer;
	const struct roce_headers *headers = rc_headers(skb, &buffer);

	if (!headers || is_response(opcode_of(headers)))
		return false;

	address->local = headers->ip.saddr;
	address->remote = headers->ip.daddr;
	address->qpn = be32_to_cpu(headers->bth[1]) & IB_QPN_MASK;
	request->psn = be32_to_cpu(headers->bth[2]) & POWERCC_PSN_MASK;
	request->asks_ack = be32_to_cpu(headers->bth[2]) & IB_BTH_REQ_ACK;
	request->bytes = is_send_or_write(opcode_of(headers)) ? ETH_HLEN + skb->len : 0;
	return true;
}

/* For a packet that softroce_parse_request() accepted, and the @address that it found. */
void softroce_parse_path(const struct sk_buff *skb, const struct softroce_address *address,
			 struct powercc_path *path)
{
	ipv6_addr_set_v4mapped(address->local, &path->local);
	ipv6_addr_set_v4mapped(address->remote, &path->remote);
	path->remote_qpn = address->qpn;
	path->dscp = ip_hdr(skb)->tos >> DSCP_SHIFT;
}

bool softroce_parse_response(const struct sk_buff *skb, struct softroce_address *address,
			     struct powercc_response *response)
{
	struct roce_headers buffer;
	const struct roce_headers *headers = rc_headers(skb, &buffer);
	u32 aeth;

	if (!headers || !is_response(opcode_of(headers)))
		return false;

	/* The answer to a READ or an atomic acknowledges the requests before it. */
	aeth = opcode_of(headers) == IB_OPCODE_RC_ACKNOWLEDGE ? be32_to_cpu(headers->aeth) : 0;
	if (aeth >> IB_AETH_NAK_SHIFT == AETH_ACK)
		response->kind = POWERCC_RESPONSE_ACK;
	else if (aeth >> IB_AETH_NAK_SHIFT == AETH_RNR_NAK)
		response->kind = POWERCC_RESPONSE_NOT_READY;
	else if (aeth >> IB_AETH_CREDIT_SHIFT == NAK_PSN_SEQUENCE_ERROR)
		response->kind = POWERCC_RESPONSE_NAK;
	else
		return false; /* any other NAK ends the connection */

	address->local = headers->ip.daddr;
	address->remote = headers->ip.saddr;
	address->qpn = be32_to_cpu(headers->bth[1]) & IB_QPN_MASK;
	response->psn = be32_to_cpu(headers->bth[2]) & POWERCC_PSN_MASK;
	response->time_ns = ktime_get_ns();
	return true;
}

/* Of a packet's first @length bytes, with ones for a link header and for what routers change. */
static __le32 icrc(const struct roce_headers *headers, size_t length)
{
	const size_t masked_length = offsetofend(struct roce_headers, bth);
	struct roce_headers masked = *headers;
	const u64 link_header = U64_MAX;
	u32 crc;

	masked.ip.tos = U8_MAX;
	masked.ip.ttl = U8_MAX;
	masked.ip.check = CSUM_MANGLED_0;
	masked.udp.check = CSUM_MANGLED_0;
	masked.bth[1] |= cpu_to_be32(~IB_QPN_MASK);

	crc = crc32_le(U32_MAX, (const u8 *)&link_header, sizeof(link_header));
	crc = crc32_le(crc, (const u8 *)&masked, masked_length);
	crc = crc32_le(crc, (const u8 *)headers + masked_length, length - masked_length);
	return cpu_to_le32(~crc);
}

/* For a packet that softroce_parse_request() accepted. rxe sets no UDP checksum to mend. */
bool softroce_request_ack(struct sk_buff *skb)
{
	size_t length = skb->len - IB_ICRC_BYTES;
	struct roce_headers *headers;
	__le32 crc;

	if (skb_ensure_writable(skb, skb->len))
		return false;

	headers = (struct roce_headers *)skb->data;
	headers->bth[2] |= cpu_to_be32(IB_BTH_REQ_ACK);
	crc = icrc(headers, length);
	memcpy(skb->data + length, &crc, sizeof(crc));
	return true;
}
