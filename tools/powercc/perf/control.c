// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <endian.h>

#include "control.h"

#define HEADER_BYTES offsetof(struct wire_note, text)

struct notes {
	struct wire_note ping;
	struct wire_note final_note;
	struct wire_note inbox[CONTROL_DEPTH];
};

static struct notes *notes_of(const struct control *control)
{
	return (struct notes *)control->connection.memory;
}

static int offer(struct control *control, struct wire_note *note, struct message *problem)
{
	return connection_receive(&control->connection, note, sizeof(*note), problem);
}

int control_equip(struct control *control, struct ibv_pd *pd, struct ibv_cq *cq,
		  struct message *problem)
{
	const struct connection_shape shape = {
		.pd = pd,
		.cq = cq,
		.depth = CONTROL_DEPTH,
		.bytes = sizeof(struct notes),
	};

	if (connection_equip(&control->connection, &shape, problem))
		return -1;
	notes_of(control)->ping.type = NOTE_PING;
	for (int slot = 0; slot < CONTROL_DEPTH; slot++) {
		if (offer(control, &notes_of(control)->inbox[slot], problem))
			return -1;
	}
	return 0;
}

int control_ping(struct control *control, struct message *problem)
{
	/* One place in the send queue is reserved for the final note. */
	if (control->sent_final_note || control->connection.sends >= CONTROL_DEPTH - 1)
		return 0;
	return connection_send(&control->connection, &notes_of(control)->ping, HEADER_BYTES,
			       problem);
}

int control_send_final(struct control *control, const struct final_note *final,
		       struct message *problem)
{
	struct wire_note *note = &notes_of(control)->final_note;
	size_t length = strnlen(final->reason.text, sizeof(note->text));

	note->type = final->type;
	note->messages = htobe64(final->messages);
	memcpy(note->text, final->reason.text, length);
	control->sent_final_note = true;
	return connection_send(&control->connection, note, HEADER_BYTES + length, problem);
}

int control_completed(struct control *control, const struct ibv_wc *wc, struct message *problem)
{
	struct final_note *final = &control->peers_final_note;
	struct wire_note *note;

	if (connection_completed(&control->connection, wc, problem))
		return -1;
	if (!(wc->opcode & IBV_WC_RECV))
		return 0;

	note = &notes_of(control)->inbox[control->received++ % (u64)CONTROL_DEPTH];
	if (wc->byte_len < HEADER_BYTES || note->type < NOTE_PING || note->type > NOTE_FAILED)
		return connection_complain(&control->connection, problem, "a malformed message");
	if (note->type != NOTE_PING) {
		final->type = note->type;
		final->messages = be64toh(note->messages);
		complain(&final->reason, "%.*s", (int)(wc->byte_len - HEADER_BYTES), note->text);
	}
	return offer(control, note, problem);
}
