// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <endian.h>
#include <sys/param.h>

#include "ring.h"

#define CACHE_LINE_BYTES 64

/* Just short of the wrap, so that every run goes through it. */
#define FIRST_SEQ 0xffc0

/* Big-endian. The flag is last, so the rest has landed when it matches. */
struct head {
	u16 length;
	u16 credits;
	u32 flag;
};

_Static_assert(powerof2(POWERCC_PERF_RING_SLOTS), "a slot must follow from a wrapped number");

/* It ends in bytes that are not 0, so neither a wiped slot nor half a flag matches. */
static u32 flag_of(u16 seq)
{
	return htobe32((u32)seq << 16 | 0xa5a5);
}

static u32 tail_offset(u32 length)
{
	return sizeof(struct head) + roundup(length, sizeof(u32));
}

static u32 frame_bytes(u32 length)
{
	return tail_offset(length) + sizeof(u32);
}

static size_t slot_bytes(u32 payload_max)
{
	return roundup((size_t)frame_bytes(payload_max), CACHE_LINE_BYTES);
}

static size_t slot_offset(const struct ring *ring, u16 seq)
{
	return seq % POWERCC_PERF_RING_SLOTS * slot_bytes(ring->payload_max);
}

size_t ring_bytes(u32 payload_max)
{
	return POWERCC_PERF_RING_SLOTS * slot_bytes(payload_max);
}

void ring_init(struct ring *ring, u8 *inbox, u8 *outbox, u32 payload_max)
{
	*ring = (struct ring){
		.inbox = inbox,
		.outbox = outbox,
		.payload_max = payload_max,
		.send_seq = FIRST_SEQ,
		.receive_seq = FIRST_SEQ,
		.credits = POWERCC_PERF_RING_SLOTS,
	};
}

struct ring_frame ring_put(struct ring *ring, const u8 *payload, u32 length)
{
	struct ring_frame frame = { slot_offset(ring, ring->send_seq), frame_bytes(length) };
	struct head head = { htobe16(length), htobe16(ring->owed), flag_of(ring->send_seq) };
	u8 *slot = ring->outbox + frame.offset;

	memcpy(slot, &head, sizeof(head));
	memcpy(slot + sizeof(head), payload, length);
	memcpy(slot + tail_offset(length), &head.flag, sizeof(head.flag));
	ring->send_seq++;
	ring->credits--;
	ring->owed = 0;
	return frame;
}

static bool flag_matches(const u8 *flag, u16 seq)
{
	return __atomic_load_n((const u32 *)flag, __ATOMIC_ACQUIRE) == flag_of(seq);
}

int ring_take(struct ring *ring, u8 *payload, u32 *length, struct message *problem)
{
	u8 *slot = ring->inbox + slot_offset(ring, ring->receive_seq);
	const volatile struct head *head = (const volatile struct head *)slot;
	u32 bytes, credits;

	if (!flag_matches(slot + offsetof(struct head, flag), ring->receive_seq))
		return 0;

	/* Each is read once: the peer can write here at any time. */
	bytes = be16toh(head->length);
	credits = be16toh(head->credits);
	if (bytes > ring->payload_max)
		return complain(problem, "%u bytes in a slot for %u", bytes, ring->payload_max);
	if (!flag_matches(slot + tail_offset(bytes), ring->receive_seq))
		return 0;
	if (ring->credits + credits > POWERCC_PERF_RING_SLOTS)
		return complain(problem, "credits for slots that were not in use");
	if (ring->owed == POWERCC_PERF_RING_SLOTS)
		return complain(problem, "a message that had no credit");

	memcpy(payload, slot + sizeof(*head), bytes);
	memset(slot, 0, frame_bytes(bytes));
	*length = bytes;
	ring->receive_seq++;
	ring->credits += credits;
	ring->owed++;
	return 1;
}
