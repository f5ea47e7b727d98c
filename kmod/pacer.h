/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_PACER_H
#define POWERCC_PACER_H

#include <linux/skbuff.h>

#include <powercc/sender.h>

#include "device.h"

/**
 * struct powercc_request - what a provider tells of a packet
 * @psn: Its sequence number on the wire.
 * @bytes: Its size on the wire, or 0 for a request that is only kept in order, such as a READ.
 *	Such a request may use up any number of PSNs.
 * @asks_ack: Whether it asks for an ACK already.
 */
struct powercc_request {
	u32 psn;
	u32 bytes;
	bool asks_ack;
};

/**
 * struct powercc_pacer - one flow's held packets, and when they leave
 * @dev: Counts and transmits them.
 * @queue: The packets, oldest first. The pacer owns them.
 * @sender: Rate and window.
 * @gap_max_ns: The longest pause between two packets.
 * @ready_ns: When the rate lets the first packet go, or U64_MAX if it waits for something else.
 * @sent_bytes: Of all requests that have left, on the wire.
 * @backlogged_until: ACKs up to this number are for packets that had to wait.
 *
 * Part of a flow, and guarded by its lock.
 */
struct powercc_pacer {
	struct powercc_device *dev;
	struct sk_buff_head queue;
	struct powercc_sender sender;
	u64 gap_max_ns;
	u64 ready_ns;
	u64 sent_bytes;
	u64 backlogged_until;
};

void powercc_pacer_init(struct powercc_pacer *pacer, struct powercc_device *dev,
			const struct powercc_params *params, u64 seq);
void powercc_pacer_pass(struct powercc_pacer *pacer, u64 seq, const struct powercc_request *request,
			u64 now_ns);
void powercc_pacer_hold(struct powercc_pacer *pacer, struct sk_buff *skb, u64 seq,
			const struct powercc_request *request);
u64 powercc_pacer_run(struct powercc_pacer *pacer, const struct powercc_params *params, u64 now_ns);
void powercc_pacer_probe(struct powercc_pacer *pacer, u64 now_ns);
void powercc_pacer_flush(struct powercc_pacer *pacer);
void powercc_pacer_drop(struct powercc_pacer *pacer, enum powercc_counter_id cause);

#endif
