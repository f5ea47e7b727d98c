// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks the RoCE parser against a second one that uses libc's structures. */
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>

#include <transport/roce.h>
#include <util/fixed.h>

#include "fuzz.h"

/* What follows the IP header. */
struct transport {
	struct udphdr udp;
	u8 opcode;
	u8 flags;
	u16 pkey;
	u32 qpn;
	u32 psn;
	u32 extension[4];
};

struct headers {
	union {
		u8 bytes[POWERCC_ROCE_HEADERS_MAX];
		struct iphdr v4;
		struct ip6_hdr v6;
	};
};

/* The parser gets no byte more than it is promised, so AddressSanitizer sees any other read. */
static struct powercc_roce parse(const struct headers *headers, size_t length)
{
	size_t size = powercc_min(length, sizeof(*headers));
	u8 *copy = memcpy(malloc(size), headers, size);
	struct powercc_roce roce = powercc_roce_parse(copy, length);

	free(copy);
	return roce;
}

static bool is_v6(const struct headers *headers)
{
	return headers->v4.version == 6;
}

static size_t ip_bytes(const struct headers *headers)
{
	return is_v6(headers) ? sizeof(headers->v6) : sizeof(headers->v4);
}

static struct transport transport_of(const struct headers *headers)
{
	struct transport transport;

	memcpy(&transport, headers->bytes + ip_bytes(headers), sizeof(transport));
	return transport;
}

static bool is_whole_udp(const struct headers *headers)
{
	const struct iphdr *v4 = &headers->v4;

	if (is_v6(headers))
		return headers->v6.ip6_nxt == IPPROTO_UDP;
	return v4->version == 4 && v4->ihl * 4 == sizeof(*v4) && v4->protocol == IPPROTO_UDP &&
	       !(ntohs(v4->frag_off) & (IP_MF | IP_OFFMASK));
}

static size_t least_length(const struct headers *headers, enum powercc_roce_kind kind)
{
	size_t length = ip_bytes(headers) + offsetof(struct transport, extension) + sizeof(u32);

	if (kind == POWERCC_ROCE_READ || kind == POWERCC_ROCE_CNP)
		return length + 4 * sizeof(u32);
	return kind >= POWERCC_ROCE_ACK ? length + sizeof(u32) : length;
}

static void check_fields(const struct headers *headers, const struct powercc_roce *roce)
{
	const struct transport transport = transport_of(headers);
	bool reads = roce->kind == POWERCC_ROCE_READ;

	assert(roce->ip_bytes == ip_bytes(headers));
	assert(roce->traffic_class ==
	       (is_v6(headers) ? (u8)(ntohl(headers->v6.ip6_flow) >> 20) : headers->v4.tos));
	assert(roce->opcode == transport.opcode);
	assert(roce->pkey == ntohs(transport.pkey));
	assert(roce->qpn == ntohl(transport.qpn) % (1 << 24));
	assert(roce->psn == ntohl(transport.psn) % (1 << 24));
	assert(roce->asks_ack == ntohl(transport.psn) >> 31);
	if (reads)
		assert(roce->payload_bytes == ntohl(transport.extension[3]));
	else
		assert(roce->payload_bytes < roce->length);

	/* An opcode's top three bits are its service, and 0 is the reliable connection. */
	assert(!(transport.opcode >> 5) ==
	       (roce->kind != POWERCC_ROCE_UNRELIABLE && roce->kind != POWERCC_ROCE_CNP));
}

/* The other version of IP makes no difference to what a packet is. */
static void check_as_v6(const struct headers *headers, const struct powercc_roce *roce)
{
	const struct transport transport = transport_of(headers);
	size_t length = sizeof(headers->v6) + ntohs(transport.udp.len);
	struct headers v6 = { .v6.ip6_vfc = 6 << 4 };

	v6.v6.ip6_nxt = IPPROTO_UDP;
	memcpy(v6.bytes + sizeof(v6.v6), &transport, sizeof(transport));
	assert(length > IP_MAXPACKET || parse(&v6, length).kind == roce->kind);
}

static void check(const struct headers *headers, size_t length)
{
	const struct powercc_roce roce = parse(headers, length);
	const struct transport transport = transport_of(headers);
	bool is_roce = is_whole_udp(headers) && ntohs(transport.udp.dest) == POWERCC_ROCE_PORT &&
		       length == ip_bytes(headers) + ntohs(transport.udp.len) &&
		       length >= least_length(headers, roce.kind) && length <= IP_MAXPACKET;

	/* SENDs and WRITEs, of which none may get past unseen. */
	if (is_roce && transport.opcode < 0x0c)
		assert(roce.kind ==
		       (transport.opcode < 0x06 ? POWERCC_ROCE_SEND : POWERCC_ROCE_WRITE));
	if (roce.kind == POWERCC_ROCE_OTHER)
		return;

	assert(is_roce && roce.length == length);
	assert(parse(headers, length - 1).kind == POWERCC_ROCE_OTHER);
	check_fields(headers, &roce);
	check_as_v6(headers, &roce);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct headers headers = {};

	memcpy(&headers, data, powercc_min(size, sizeof(headers)));
	check(&headers, size);
	check(&headers, ip_bytes(&headers) + ntohs(transport_of(&headers).udp.len));
	return 0;
}
