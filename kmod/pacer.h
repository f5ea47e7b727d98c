/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_PACER_H
#define POWERCC_PACER_H

#include <linux/skbuff.h>

#include <powercc/sender.h>

#include "device.h"

/**
 * struct powercc_request - what a provider tells of a packet
 * @psn: Its sequence number on the wire.
 * @bytes: Its size on the wire. For a READ, that of each response less its payload.
 * @read_bytes: What it asks for, if it is a READ.
 * @asks_ack: It will be answered as it is.
 * @needs_answer: A READ or an atomic, for which the ACK of a later request will not do.
 */
struct powercc_request {
	u32 psn;
	u16 bytes;
	u32 read_bytes;
	bool asks_ack;
	bool needs_answer;
};

/**
 * struct powercc_pacer - one flow's held packets, and when they leave
 * @dev: Counts and transmits them.
 * @queue: The packets, oldest first. The pacer owns them.
 * @sender: Rate and window.
 * @gap_max_ns: The longest pause between two packets.
 * @waiting_kbps: Its part in the device's turns.
 * @mtu: The payload of a full packet, or 0 until it is known.
 * @read_bytes: What the last request to leave asked for, if it was a READ.
 * @active_ns: When the last request left, or if that is later, an RTT before a READ's last data.
 * @ready_ns: When the rate lets the first packet go, or U64_MAX if it waits for something else.
 * @sent_bytes: On the wire: of all requests that have left, and for a READ of its responses.
 * @backlogged_until: ACKs up to this number are for packets that had to wait.
 *
 * Part of a flow, and guarded by its lock.
 */
struct powercc_pacer {
	struct powercc_device *dev;
	struct sk_buff_head queue;
	struct powercc_sender sender;
	u32 gap_max_ns;
	u32 read_bytes;
	u32 waiting_kbps;
	u16 mtu;
	u64 active_ns;
	u64 ready_ns;
	u64 sent_bytes;
	u64 backlogged_until;
};

void powercc_pacer_init(struct powercc_pacer *pacer, struct powercc_device *dev,
			const struct powercc_params *params, u64 seq);
void powercc_pacer_pass(struct powercc_pacer *pacer, const struct powercc_params *params, u64 seq,
			const struct powercc_request *request, u64 now_ns);
bool powercc_pacer_try_send(struct powercc_pacer *pacer, const struct powercc_params *params,
			    struct sk_buff *skb, u64 seq, const struct powercc_request *request,
			    u64 now_ns);
void powercc_pacer_hold(struct powercc_pacer *pacer, struct sk_buff *skb, u64 seq,
			const struct powercc_request *request);
u64 powercc_pacer_run(struct powercc_pacer *pacer, const struct powercc_params *params, u64 now_ns);
void powercc_pacer_probe(struct powercc_pacer *pacer, const struct powercc_params *params,
			 u64 now_ns);
void powercc_pacer_flush(struct powercc_pacer *pacer, const struct powercc_params *params);
void powercc_pacer_drop(struct powercc_pacer *pacer, enum powercc_counter_id cause);
bool powercc_pacer_holds_before(const struct powercc_pacer *pacer, u64 seq);

void powercc_pacer_set_mtu(struct powercc_pacer *pacer, u32 mtu);
u64 powercc_pacer_read_step_ns(const struct powercc_pacer *pacer);
void powercc_pacer_back_off(struct powercc_pacer *pacer, u64 now_ns, u64 timeout_ns);

/* How many a request takes. Until the MTU is known, a READ counts as one response. */
static inline u32 powercc_pacer_psns(const struct powercc_pacer *pacer, u32 read_bytes)
{
	return read_bytes && pacer->mtu ? (read_bytes - 1) / pacer->mtu + 1 : 1;
}

#endif
