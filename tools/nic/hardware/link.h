/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The ports, and the switch between them. All of this needs the model's lock. */
#ifndef POWERCC_NIC_LINK_H
#define POWERCC_NIC_LINK_H

#include "../model_nic.h"
#include "../provider.h"

/* Where the ideal peers are. */
#define IDEAL_DEVICE MODEL_NIC_DEVICES

enum packet_type {
	PACKET_REQUEST,
	PACKET_ACK,
	PACKET_DATA, /* the response to a READ or an atomic */
	PACKET_SEQUENCE_NAK,
	PACKET_RNR_NAK,
	PACKET_FATAL_NAK,
};

/* Whoever holds a packet owns it. */
struct packet {
	STAILQ_ENTRY(packet) link;
	u64 arrival;
	u32 source_qp, dest_qp;
	enum packet_type type;
	u64 psn; /* it does not wrap */

	enum ibv_wr_opcode opcode;
	bool first, last, solicited, wants_ack;
	u32 remaining; /* of the message, with this packet */
	u32 rkey, invalidate_rkey;
	u64 remote_addr; /* of this packet */
	u64 compare_add, swap;
	__be32 imm_data;

	enum ibv_wc_status status; /* what a fatal NAK means to the requester */
	u8 rnr_timer;

	u32 length;
	bool has_data; /* false if no data is copied */
	u8 data[];
};

STAILQ_HEAD(packet_queue, packet);

struct qp;

struct packet *packet_new(enum packet_type type, u64 psn, u32 length);

static inline void *packet_data(struct packet *packet)
{
	return packet->has_data ? packet->data : NULL;
}

/* @qp may have packets to send: its port will ask for them, in turn with other QPs'. */
void port_wake(struct qp *qp);
void port_remove(struct qp *qp);
/* Sends at once, as a NIC does with an ACK. */
void link_send(struct qp *qp, struct packet *packet);

void link_outage(u64 ns);
u64 link_mean_queue(void);
void link_clear_mean_queue(void);

#endif
