/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One end of a two-way ring of messages that travel by RDMA write. It does no I/O. A message is
 * framed in a slot of the outbox, and its owner writes that to the same slot of the peer's inbox:
 *
 *	| length | credits | head flag | payload, padded to 4 bytes | tail flag |
 *
 * The bytes land in the order of their addresses, so a message is whole when both flags hold the
 * sequence number that is due. The tail moves with the length, where an old payload could pass
 * for it; so the receiver wipes each message before it gives the slot back, as a credit in its
 * own next message.
 */
#ifndef POWERCC_PERF_RING_H
#define POWERCC_PERF_RING_H

#include <util/text.h>

/* Slots in the ring: at a message a millisecond, a queue of half a second. A power of two. */
#define POWERCC_PERF_RING_SLOTS 512

struct ring {
	u8 *inbox; /* borrowed, as is the outbox */
	u8 *outbox;
	u32 payload_max;
	u16 send_seq;
	u16 receive_seq;
	u16 credits; /* free slots in the peer's inbox */
	u16 owed; /* slots freed here that the peer has not been told of */
};

/* Where a framed message is in the outbox, and has to go in the peer's inbox. */
struct ring_frame {
	size_t offset;
	u32 length;
};

/* The size of an inbox or an outbox. */
size_t ring_bytes(u32 payload_max);

/* Both boxes are zeroed, and aligned to 4 bytes. */
void ring_init(struct ring *ring, u8 *inbox, u8 *outbox, u32 payload_max);

/* Needs a credit, and spends it. */
struct ring_frame ring_put(struct ring *ring, const u8 *payload, u32 length);

/*
 * Copies out the next message, of up to payload_max bytes, and frees its slot. Returns 1, 0 if
 * it is not whole yet, or -1 with the @problem if the peer has broken the rules.
 */
int ring_take(struct ring *ring, u8 *payload, u32 *length, struct message *problem);

#endif
