// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>
#include <unistd.h>

#include <process/request.h>

#include "changes.h"
#include "client.h"

static bool is_in_range(const struct edits *edits)
{
	for (int id = 0; id < POWERCC_QP_SETTING_COUNT; id++) {
		const struct powercc_setting *setting = &powercc_qp_settings[id];

		if (edits->given[id] && (edits->values[id] < setting->min ||
					 edits->values[id] > powercc_setting_max(setting)))
			return false;
	}
	return true;
}

static int carry_out(struct client *client, const struct process_request *request)
{
	if (!request->qpn)
		return status_take(&client->status);
	if (!is_in_range(&request->edits))
		return ERANGE;
	return changes_apply(request) ? 0 : ENOENT;
}

static void make_reply(struct client *client, int error)
{
	struct process_reply *reply = &client->reply;

	client->has_reply = true;
	*reply = (struct process_reply){ .version = PROCESS_VERSION, .error = error };
	if (error)
		return;
	reply->device_count = client->status.device_count;
	reply->flow_count = client->status.flow_count;
	snprintf(reply->command, sizeof(reply->command), "%s", program_invocation_short_name);
}

/* Returns whether some is left. */
static bool send_reply(struct client *client)
{
	const struct status *status = &client->status;
	const struct iovec parts[] = {
		{ &client->reply, sizeof(client->reply) },
		{ status->devices, client->reply.device_count * sizeof(*status->devices) },
		{ status->flows, client->reply.flow_count * sizeof(*status->flows) },
	};
	size_t start = 0;

	for (const struct iovec *part = parts; part < parts + ARRAY_SIZE(parts); part++) {
		while (client->sent_bytes < start + part->iov_len) {
			size_t done = client->sent_bytes - start;
			ssize_t size = send(client->fd, (char *)part->iov_base + done,
					    part->iov_len - done, MSG_DONTWAIT | MSG_NOSIGNAL);

			if (size < 0)
				return errno == EAGAIN;
			client->sent_bytes += size;
		}
		start += part->iov_len;
	}
	return false;
}

bool client_init(struct client *client, int fd)
{
	*client = (struct client){ .fd = fd };
	if (request_user_is_allowed(fd))
		return true;
	make_reply(client, EPERM);
	send_reply(client);
	return false;
}

bool client_serve(struct client *client)
{
	if (!client->has_reply) {
		struct process_request request;
		int error = -request_receive(client->fd, &request);

		if (error == EAGAIN)
			return true;
		make_reply(client, error ?: carry_out(client, &request));
	}
	return send_reply(client);
}

void client_free(struct client *client)
{
	close(client->fd);
	status_free(&client->status);
}
