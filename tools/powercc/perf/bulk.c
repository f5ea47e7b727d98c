// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <endian.h>

#include "bulk.h"
#include "pattern.h"

/* The memory holds a count for each slot, and then a message for each. */
static u64 *count_slot(const struct bulk *bulk, u64 number)
{
	return (u64 *)bulk->connection.memory + number % bulk->plan->depth;
}

static u8 *message_slot(const struct bulk *bulk, u64 number)
{
	const struct run_plan *plan = bulk->plan;

	return bulk->connection.memory + plan->depth * sizeof(u64) +
	       number % plan->depth * plan->bulk_bytes;
}

static u64 key_of(const struct bulk *bulk, u64 message)
{
	return pattern_key(bulk->plan->token, bulk->connection.number, message);
}

struct remote_memory bulk_inbox(const struct bulk *bulk)
{
	return (struct remote_memory){ (uintptr_t)message_slot(bulk, 0),
				       bulk->connection.mr->rkey };
}

static int offer_slot(struct bulk *bulk, u64 number, struct message *problem)
{
	return connection_receive(&bulk->connection, count_slot(bulk, number), sizeof(u64),
				  problem);
}

int bulk_equip(struct bulk *bulk, struct ibv_pd *pd, struct ibv_cq *cq, struct message *problem)
{
	const struct run_plan *plan = bulk->plan;
	const struct connection_shape shape = {
		.pd = pd,
		.cq = cq,
		.depth = plan->depth,
		.bytes = plan->depth * (sizeof(u64) + plan->bulk_bytes),
		.peer_writes = !bulk->is_client,
	};

	if (connection_equip(&bulk->connection, &shape, problem))
		return -1;
	for (u32 slot = 0; slot < plan->depth; slot++) {
		if (offer_slot(bulk, slot, problem))
			return -1;
	}
	return 0;
}

static int send_messages(struct bulk *bulk, struct message *problem)
{
	while (bulk->sending && bulk->sent - bulk->verified < bulk->plan->depth &&
	       connection_has_room(&bulk->connection)) {
		u8 *message = message_slot(bulk, bulk->sent);
		struct remote_memory target = bulk->peers_inbox;

		target.address += message - message_slot(bulk, 0);
		pattern_fill(message, bulk->plan->bulk_bytes, key_of(bulk, bulk->sent));
		if (connection_deliver(&bulk->connection, message, bulk->plan->bulk_bytes, target,
				       problem))
			return -1;
		bulk->sent++;
	}
	return 0;
}

static int send_count(struct bulk *bulk, struct message *problem)
{
	u64 *count = count_slot(bulk, bulk->sent);

	if (bulk->reported == bulk->verified || !connection_has_room(&bulk->connection))
		return 0;
	*count = htobe64(bulk->verified);
	bulk->reported = bulk->verified;
	bulk->sent++;
	return connection_send(&bulk->connection, count, sizeof(*count), problem);
}

static int take_message(struct bulk *bulk, struct message *problem)
{
	u64 number = bulk->received;

	if (pattern_check(message_slot(bulk, number), bulk->plan->bulk_bytes, key_of(bulk, number),
			  problem))
		return connection_complain(&bulk->connection, problem, "message %llu: %s", number,
					   problem->text);
	bulk->verified++;
	return 0;
}

static int take_count(struct bulk *bulk, u32 length, struct message *problem)
{
	u64 count = be64toh(*count_slot(bulk, bulk->received));

	if (length != sizeof(count) || count <= bulk->verified || count > bulk->sent)
		return connection_complain(
			&bulk->connection, problem,
			"the server counts %llu messages after %llu, of %llu sent", count,
			bulk->verified, bulk->sent);
	bulk->verified = count;
	return 0;
}

int bulk_set_sending(struct bulk *bulk, bool sending, struct message *problem)
{
	bulk->sending = sending;
	return send_messages(bulk, problem);
}

int bulk_completed(struct bulk *bulk, const struct ibv_wc *wc, struct message *problem)
{
	if (connection_completed(&bulk->connection, wc, problem))
		return -1;
	if (wc->opcode & IBV_WC_RECV) {
		if (bulk->is_client ? take_count(bulk, wc->byte_len, problem) :
				      take_message(bulk, problem))
			return -1;
		if (offer_slot(bulk, bulk->received++, problem))
			return -1;
	}
	return bulk->is_client ? send_messages(bulk, problem) : send_count(bulk, problem);
}
