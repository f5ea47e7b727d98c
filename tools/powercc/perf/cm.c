// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

#include <settings/quantity.h>

#include "cm.h"

struct rdma_event_channel *cm_open(void)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();

	if (!channel && (errno == ENODEV || errno == ENOENT))
		errx(EXIT_FAILURE, "no RDMA device, or rdma_ucm is not loaded; see 'rdma link'");
	/* Destroying an id removes its events, even after poll() has announced them. */
	if (!channel || fcntl(channel->fd, F_SETFL, O_NONBLOCK))
		err(EXIT_FAILURE, "the RDMA connection manager");
	return channel;
}

struct sockaddr_storage cm_lookup(const char *host, u16 port, int family)
{
	struct addrinfo hints = { .ai_family = family, .ai_socktype = SOCK_STREAM }, *found;
	struct sockaddr_storage address = {};
	int error =
		getaddrinfo(host, format_quantity(port, POWERCC_UNIT_NONE).text, &hints, &found);

	if (error)
		errx(EXIT_FAILURE, "%s: %s", host, gai_strerror(error));
	memcpy(&address, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	return address;
}

int cm_next_event(struct rdma_event_channel *channel, struct cm_event *event,
		  struct message *problem)
{
	struct rdma_cm_event *original;

	if (rdma_get_cm_event(channel, &original))
		return errno == EAGAIN ? 0 : complain(problem, "the RDMA connection manager: %m");

	*event = (struct cm_event){ .type = original->event,
				    .status = original->status,
				    .id = original->id };
	if (original->param.conn.private_data) {
		event->length = original->param.conn.private_data_len;
		memcpy(event->data, original->param.conn.private_data, event->length);
	}
	rdma_ack_cm_event(original);
	return 1;
}

struct message cm_address_text(const struct sockaddr *address)
{
	struct message text;

	if (getnameinfo(address, sizeof(struct sockaddr_in6), text.text, sizeof(text.text), NULL, 0,
			NI_NUMERICHOST))
		complain(&text, "an unknown address");
	return text;
}

int cm_bind_problem(const struct sockaddr *address, int error, struct message *problem)
{
	struct message name = cm_address_text(address);

	if (error == ENODEV || error == EADDRNOTAVAIL)
		return complain(problem, "no RDMA device has the address %s", name.text);
	return complain(problem, "cannot bind to %s: %s", name.text, strerror(error));
}
