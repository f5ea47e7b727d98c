// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* All that the module changes in a packet's transport headers. */
#include <linux/bitfield.h>
#include <net/ip.h>
#include <rdma/ib_hdrs.h>

#include "icrc.h"
#include "rewrite.h"

#define BTH_OPCODE GENMASK(31, IB_BTH_OPCODE_SHIFT)
#define BTH_PAD (IB_BTH_PAD_MASK << IB_BTH_PAD_SHIFT)

static struct softroce_headers *headers_of(const struct sk_buff *skb)
{
	return (void *)(skb->data + softroce_ip_bytes(skb->data));
}

/* For one of rxe's requests, which have no UDP checksum to update. */
bool softroce_request_ack(struct sk_buff *skb)
{
	if (skb_ensure_writable(skb, skb->len))
		return false;

	headers_of(skb)->bth[2] |= cpu_to_be32(IB_BTH_REQ_ACK);
	softroce_set_icrc(skb);
	return true;
}

/* Makes a copy of a READ ask for @bytes, from @rest_bytes before its end, where its PSN is @psn. */
void softroce_narrow_read(struct sk_buff *skb, u32 psn, u32 rest_bytes, u32 bytes)
{
	struct softroce_headers *headers = headers_of(skb);
	struct ib_reth *reth = (void *)(headers + 1);
	u64 end = get_ib_reth_vaddr(reth) + be32_to_cpu(reth->length);

	be32p_replace_bits(&headers->bth[2], psn, POWERCC_PSN_MASK);
	put_ib_reth_vaddr(end - rest_bytes, reth);
	reth->length = cpu_to_be32(bytes);
	softroce_set_icrc(skb);
}

/*
 * For a packet whose ICRC was found right, and that has to reach rxe. UDP would drop it for a damaged
 * checksum, which the ICRC does not cover. rxe takes none, over IPv6 too.
 */
bool softroce_clear_checksum(struct sk_buff *skb)
{
	if (!headers_of(skb)->udp.check)
		return true;
	if (skb_ensure_writable(skb, skb->len))
		return false;

	headers_of(skb)->udp.check = 0;
	skb->ip_summed = CHECKSUM_NONE;
	return true;
}

static unsigned int aeth_bytes(u8 opcode)
{
	return opcode == POWERCC_OPCODE_DATA_MIDDLE ? 0 : POWERCC_AETH_BYTES;
}

/* Makes @bytes follow the BTH, ICRC included. There is room for them. */
static void resize(struct sk_buff *skb, unsigned int bytes)
{
	struct softroce_headers *headers = headers_of(skb);

	bytes += sizeof(*headers);
	__skb_set_length(skb, softroce_ip_bytes(skb->data) + bytes);
	headers->udp.len = htons(bytes);
	skb->ip_summed = CHECKSUM_NONE;
	if (softroce_is_ipv6(skb->data)) {
		ipv6_hdr(skb)->payload_len = htons(bytes);
	} else {
		ip_hdr(skb)->tot_len = htons(skb->len);
		ip_send_check(ip_hdr(skb));
	}
}

/* For a response whose ICRC was found right, and that has no UDP checksum. Returns false if there is no memory. */
bool softroce_rewrite_response(struct sk_buff *skb, const struct powercc_ruling *ruling)
{
	unsigned int new_aeth = aeth_bytes(ruling->opcode), old_aeth, rest;
	struct softroce_headers *headers;
	u8 *aeth;

	if (pskb_expand_head(skb, 0, POWERCC_AETH_BYTES, GFP_ATOMIC | __GFP_NOWARN))
		return false;

	headers = headers_of(skb);
	aeth = (u8 *)(headers + 1);
	old_aeth = aeth_bytes(be32_get_bits(headers->bth[0], BTH_OPCODE));
	rest = skb_tail_pointer(skb) - aeth - old_aeth;

	if (ruling->action == POWERCC_RESPONSE_GO_BACK) {
		headers->bth[0] &= ~cpu_to_be32(BTH_PAD);
		aeth[0] = POWERCC_SYNDROME_SEQUENCE_ERROR;
		rest = POWERCC_ICRC_BYTES;
	} else if (new_aeth != old_aeth) {
		/* rxe does not read the MSN, which is the rest of an AETH. */
		memmove(aeth + new_aeth, aeth + old_aeth, rest);
		if (new_aeth)
			aeth[0] = POWERCC_SYNDROME_ACK;
	}

	be32p_replace_bits(&headers->bth[0], ruling->opcode, BTH_OPCODE);
	be32p_replace_bits(&headers->bth[2], ruling->seq & POWERCC_PSN_MASK, POWERCC_PSN_MASK);
	resize(skb, new_aeth + rest);
	softroce_set_icrc(skb);
	return true;
}
