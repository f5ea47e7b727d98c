// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <arpa/inet.h>
#include <stdio.h>

#include "address.h"

#define IPV4_OFFSET (POWERCC_IPV4_MAPPED_BITS / 8)

struct address_text format_address(const u8 *address)
{
	struct address_text result;

	if (powercc_is_ipv4(address))
		inet_ntop(AF_INET, address + IPV4_OFFSET, result.text, sizeof(result.text));
	else
		inet_ntop(AF_INET6, address, result.text, sizeof(result.text));
	return result;
}

struct address_text format_prefix(const struct powercc_match *match)
{
	struct address_text result = format_address(match->address);
	int skipped = powercc_is_ipv4(match->address) ? POWERCC_IPV4_MAPPED_BITS : 0;

	sprintf(result.text + strlen(result.text), "/%d", match->prefix_len - skipped);
	return result;
}

int parse_prefix(const char *text, struct powercc_match *match, struct message *problem)
{
	const char *slash = strchrnul(text, '/');
	bool is_ipv6 = strchr(text, ':');
	u64 bits = POWERCC_ADDRESS_BITS - (is_ipv6 ? 0 : POWERCC_IPV4_MAPPED_BITS), length = bits;
	struct message address;

	complain(&address, "%s%.*s", is_ipv6 ? "" : "::ffff:", (int)(slash - text), text);
	if (inet_pton(AF_INET6, address.text, match->address) != 1 ||
	    (*slash &&
	     (powercc_parse_number(slash + 1, POWERCC_UNIT_NONE, &length) || length > bits)))
		return complain(problem,
				"'%.60s' is not an address or a prefix such as 10.1.0.0/16", text);

	match->has_prefix = true;
	match->prefix_len = POWERCC_ADDRESS_BITS - bits + length;
	if (!powercc_in_prefix(match, match->address))
		return complain(problem, "'%.60s' has bits set past its length", text);
	return 0;
}
