// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The invariant CRC of a RoCEv2 packet (IBA annex A17.3.3). */
#include <linux/crc32.h>
#include <net/ip.h>
#include <rdma/ib_hdrs.h>

#include "icrc.h"

/* Of a packet's first @length bytes, with ones for a link header and for what routers change. */
static __le32 icrc(const u8 *packet, size_t length)
{
	u8 masked[sizeof(struct ipv6hdr) + sizeof(struct softroce_headers)] __aligned(4);
	struct softroce_headers *transport = (void *)(masked + softroce_ip_bytes(packet));
	const size_t masked_length = softroce_ip_bytes(packet) + sizeof(*transport);
	const u64 link_header = U64_MAX;
	u32 crc;

	memcpy(masked, packet, masked_length);
	if (softroce_is_ipv6(packet)) {
		struct ipv6hdr *ip = (struct ipv6hdr *)masked;

		ip6_flow_hdr(ip, U8_MAX, IPV6_FLOWLABEL_MASK);
		ip->hop_limit = U8_MAX;
	} else {
		struct iphdr *ip = (struct iphdr *)masked;

		ip->tos = U8_MAX;
		ip->ttl = U8_MAX;
		ip->check = CSUM_MANGLED_0;
	}
	transport->udp.check = CSUM_MANGLED_0;
	transport->bth[1] |= cpu_to_be32(~IB_QPN_MASK);

	crc = crc32_le(U32_MAX, (const u8 *)&link_header, sizeof(link_header));
	crc = crc32_le(crc, masked, masked_length);
	crc = crc32_le(crc, packet + masked_length, length - masked_length);
	return cpu_to_le32(~crc);
}

/* This makes the packet linear, as rxe would. Without memory for that, it returns false. */
bool softroce_icrc_is_right(struct sk_buff *skb)
{
	size_t length = skb->len - POWERCC_ICRC_BYTES;
	__le32 crc;

	if (skb_linearize(skb))
		return false;

	crc = icrc(skb->data, length);
	return !memcmp(skb->data + length, &crc, sizeof(crc));
}

/* For a linear packet. */
void softroce_set_icrc(struct sk_buff *skb)
{
	size_t length = skb->len - POWERCC_ICRC_BYTES;
	__le32 crc = icrc(skb->data, length);

	memcpy(skb->data + length, &crc, sizeof(crc));
}
