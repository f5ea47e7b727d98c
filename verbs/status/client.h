/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One connection from the command: its request, and the reply. Nothing here waits for the client. */
#ifndef VERBS_CLIENT_H
#define VERBS_CLIENT_H

#include <stdbool.h>

#include "status.h"

/* It owns its descriptor and its status. */
struct client {
	int fd;
	bool has_reply;
	struct process_reply reply;
	struct status status;
	size_t sent_bytes;
};

/* Returns false if its user may not ask. It has then been told so, and is to be freed. */
bool client_init(struct client *client, int fd);

/* Goes on as far as the socket allows. Returns whether there is more to do. */
bool client_serve(struct client *client);

void client_free(struct client *client);

#endif
