// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "status.h"

#define REASON_ENTRY(name, description) { #name, description },

const struct process_reason_text process_reasons[] = { PROCESS_REASONS(REASON_ENTRY) };

socklen_t process_address(struct sockaddr_un *address, const char *name)
{
	size_t length = strnlen(name, sizeof(address->sun_path) - 1);

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(address->sun_path + 1, name, length);
	return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}
