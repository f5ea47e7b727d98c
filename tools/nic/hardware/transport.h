/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The RC transport of one QP. All of this needs the model's lock. */
#ifndef POWERCC_NIC_TRANSPORT_H
#define POWERCC_NIC_TRANSPORT_H

#include "../time/timers.h"
#include "link.h"

#define MAX_MESSAGE (1U << 30)
#define RNR_RETRY_FOREVER 7
/* What a device offers unless its back end says otherwise, and the most that one may. */
#define MAX_RD_ATOMIC 16
#define MAX_RESPONDER_DEPTH 256

struct requester {
	STAILQ_HEAD(, wqe) wqes; /* fetched, and not complete */
	struct wqe *sending; /* or NULL if the next has yet to be fetched */
	/* acked <= next_psn <= sent <= assigned */
	u64 acked; /* the first PSN that is not */
	u64 next_psn;
	u64 sent; /* the first PSN that never was */
	u64 assigned;
	unsigned int reads; /* in flight, with atomics */
	unsigned int retries, rnr_retries; /* since the last progress */
	struct timer timer; /* for an ACK, or for the end of an RNR NAK's wait */
	bool rnr_wait;
	bool receives_posted; /* for an ideal peer: since its last RNR NAK */
	bool went_back; /* for a gap in the responses, since the last progress */
	bool draining;
};

/* What a responder needs to answer a READ or an atomic again. */
struct read_record {
	u64 psn, end_psn;
	u64 atomic_result;
};

struct responder {
	u64 expected_psn;
	bool nak_sent; /* for that PSN */
	bool established;
	struct nic_recv *recv; /* fetched, and not complete */
	u32 received; /* of the message */
	/* In order: what is left of READ requests, and the replies that must not pass them. */
	struct packet_queue replies;
	struct read_record reads[MAX_RESPONDER_DEPTH];
	u64 read_count;
};

struct connection {
	int device;
	int peer_device; /* -1 if none has the GID */
	struct qp *ideal_peer; /* owned; or NULL */

	TAILQ_ENTRY(qp) port_link;
	bool at_port;
	bool replied_last; /* requests and replies take turns */
	struct timer failure; /* after a CQ's overrun */
	struct requester requester;
	struct responder responder;
};

/* connection.c */
void connection_init(struct qp *qp, int device);
void connection_set_state(struct qp *qp, enum ibv_qp_state state);
/* Frees all that it holds, without completions. */
void connection_reset(struct qp *qp);
/* Enters the error state. */
void connection_fail(struct qp *qp);
struct packet *connection_next_packet(struct qp *qp);
void connection_receive(int device, struct packet *packet);
bool is_ideal(const struct qp *qp);
bool fetch_send(struct qp *qp, struct nic_send *send);
bool fetch_recv(struct qp *qp, struct nic_recv *recv);
u32 path_mtu(const struct qp *qp);
u32 packets_for(const struct qp *qp, u32 length);

/* completions.c */
void complete(struct qp *qp, const struct nic_completion *done);

/* requester.c */
void requester_start(struct qp *qp);
void requester_drain(struct qp *qp);
void requester_end_rnr_wait(struct qp *qp);
struct packet *requester_next_packet(struct qp *qp);
void requester_receive(struct qp *qp, struct packet *packet);
/* Drops the WQEs that it holds, with a completion for each if @flush. */
void requester_drop(struct qp *qp, bool flush);

/* responder.c */
struct packet *responder_next_packet(struct qp *qp);
void responder_receive(struct qp *qp, struct packet *packet);
/* Drops the replies from @psn on. */
void responder_drop_replies(struct qp *qp, u64 psn);
/* Completes the receive that it holds, if any, with an error. */
void responder_fail_recv(struct qp *qp, enum ibv_wc_status status);

static inline bool is_atomic(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

static inline bool returns_data(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_RDMA_READ || is_atomic(opcode);
}

#endif
