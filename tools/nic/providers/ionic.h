/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The queues of AMD's Pensando NICs, as libionic uses them with the second version of firmware. */
#ifndef POWERCC_NIC_IONIC_H
#define POWERCC_NIC_IONIC_H

#include <linux/types.h>

#define IONIC_FIRMWARE_VERSION 2
#define IONIC_PAGE_SHIFT 12
#define IONIC_MAX_STRIDE_SHIFT 10
#define IONIC_MAX_SGE 8
#define IONIC_MAX_DEPTH 0xffff
#define IONIC_CQ_SPARE 100 /* CQEs that the provider adds to each CQ */

/* A context has one register for each kind of queue. */
enum ionic_register {
	IONIC_SEND_DOORBELL,
	IONIC_RECV_DOORBELL,
	IONIC_CQ_DOORBELL
};

#define IONIC_DOORBELL_INDEX(value) ((u16)(value))
#define IONIC_DOORBELL_ARM_ANY (1 << 16)
#define IONIC_DOORBELL_ARM_SOLICITED (1 << 17)
#define IONIC_DOORBELL_QUEUE(value) ((u32)((value) >> 24))

enum ionic_opcode {
	IONIC_READ = 0x02,
	IONIC_COMPARE_SWAP = 0x04,
	IONIC_FETCH_ADD = 0x05,
	IONIC_LOCAL_INV = 0x07,
	IONIC_BIND = 0x08,
	IONIC_SEND = 0x20,
	IONIC_WRITE = 0x21,
	IONIC_SEND_IMM = 0x60,
	IONIC_WRITE_IMM = 0x61,
	IONIC_SEND_INV = 0xa0,
};

#define IONIC_WQE_FENCE 0x1
#define IONIC_WQE_SOLICITED 0x2
#define IONIC_WQE_INLINE 0x4
#define IONIC_WQE_SIGNALLED 0x8
#define IONIC_WQE_LENGTHS_FIRST 0x3000 /* a table of lengths takes the place of two SGEs */

/* The access flags of a bind are those of libibverbs. */
#define IONIC_BIND_ACCESS 0x3f

struct ionic_sge {
	__be64 address;
	__be32 length;
	__be32 lkey;
};

/* How a send or a receive WQE starts. The SGEs or the inline data go on to the queue's stride. */
struct ionic_wqe {
	__le64 index;
	__u8 opcode;
	__u8 sges; /* for a bind, the low byte of the new key */
	__be16 flags;
	__be32 immediate; /* or the key to invalidate or bind */
	union {
		struct {
			__be64 remote_address;
			__be32 rkey;
			__be32 length;
		};
		struct {
			__be64 address;
			__be64 length;
			__be32 lkey;
			__be16 access;
		} bind;
		struct {
			__u8 address_and_key[12];
			__be64 swap_or_add;
			__be64 compare;
			__be32 lkey;
			__be64 address;
		} __attribute__((packed)) atomic;
	};
};

#define IONIC_PAYLOAD_OFFSET 32

struct ionic_cqe {
	union {
		struct {
			__le64 time_and_index;
			__be32 operation_and_qp;
			__u8 ethernet[8];
			__be32 immediate; /* or the invalidated key */
		} recv;
		struct {
			__be32 unused;
			__be32 messages; /* how many the responder has completed */
			__be64 unused_too;
			__le64 time_and_index;
		} send;
	};
	__be32 length; /* or the status of an error */
	__be32 qp_and_flags;
};

#define IONIC_CQE_TIME_SHIFT 16
#define IONIC_CQE_OPERATION_SHIFT 24
#define IONIC_CQE_QP_SHIFT 8
#define IONIC_CQE_ODD_LAP 0x01 /* set in the first lap */
#define IONIC_CQE_ERROR 0x02
#define IONIC_CQE_RECEIVE 0x20
#define IONIC_CQE_MESSAGES 0x40 /* completes all requests to the peer up to one */
#define IONIC_CQE_LOCAL 0x60 /* completes one that sends nothing */

enum ionic_operation {
	IONIC_GOT_SEND,
	IONIC_GOT_SEND_INV,
	IONIC_GOT_SEND_IMM,
	IONIC_GOT_WRITE_IMM
};

enum ionic_status {
	IONIC_LENGTH_ERROR = 1,
	IONIC_LOCAL_OPERATION_ERROR,
	IONIC_PROTECTION_ERROR,
	IONIC_FLUSHED,
	IONIC_BIND_ERROR,
	IONIC_BAD_RESPONSE,
	IONIC_LOCAL_ACCESS_ERROR,
	IONIC_INVALID_REQUEST,
	IONIC_REMOTE_ACCESS_ERROR,
	IONIC_REMOTE_OPERATION_ERROR,
	IONIC_RETRIES_EXCEEDED,
	IONIC_RNR_RETRIES_EXCEEDED,
	IONIC_OTHER_ERROR,
};

#endif
