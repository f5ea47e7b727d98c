/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The queues of Intel's E810, as libirdma uses them. All are made of quanta of four little-endian
 * words. The top bit of a quantum's last word says in which lap of the ring it was written.
 */
#ifndef POWERCC_NIC_IRDMA_H
#define POWERCC_NIC_IRDMA_H

#include <linux/types.h>

struct irdma_quantum {
	__le64 word[4];
};

#define IRDMA_HEADER 3 /* the word with the flags, in WQEs and CQEs */
#define IRDMA_ODD_LAP (1ULL << 63) /* set in the first lap */

/* The limits that Linux reports. */
#define IRDMA_GENERATION 2
#define IRDMA_MAX_SGE 13
#define IRDMA_MAX_INLINE 101
#define IRDMA_MAX_WQE_QUANTA 8
#define IRDMA_MAX_QUEUE_QUANTA 32768
#define IRDMA_RESERVED_QUANTA 258 /* of a send queue */
#define IRDMA_MAX_CQ_QUANTA 1048575
#define IRDMA_PAGE_SIZE 4096

#define IRDMA_FEATURE_CQ_RESIZE 0x2
#define IRDMA_QP_WRITE_WITH_IMM 0x1
#define IRDMA_QP_SEND_WITH_IMM 0x2

/* Each register takes the number of a QP or a CQ. */
struct irdma_doorbells {
	__le32 send;
	__le32 unused[15];
	__le32 arm;
};

/* What the provider tells the NIC about a CQ, in host memory. */
struct irdma_cq_shadow {
	__le64 consumed;
	__le64 unused[3];
	__le64 control;
};

#define IRDMA_SHADOW_RESIZES_MASK 0x3fff /* how many old rings the provider has emptied */
#define IRDMA_SHADOW_ARM_ANY (1 << 14)

enum irdma_opcode {
	IRDMA_WRITE = 0x0,
	IRDMA_READ = 0x1,
	IRDMA_SEND = 0x3,
	IRDMA_SEND_INV = 0x4,
	IRDMA_SEND_SOLICITED = 0x5,
	IRDMA_SEND_SOLICITED_INV = 0x6,
	IRDMA_BIND = 0x8,
	IRDMA_LOCAL_INV = 0xa,
	IRDMA_NOP = 0xc,
	IRDMA_WRITE_SOLICITED = 0xd,
};

/* A WQE's header. Its low half is the remote key, or the key that a SEND invalidates. */
#define IRDMA_WQE_OPCODE(header) ((u32)((header) >> 32) & 0x3f)
#define IRDMA_WQE_MORE_SGES(header) ((u32)((header) >> 38) & 0xf) /* after the first quantum */
#define IRDMA_WQE_INLINE_LENGTH(header) ((u32)((header) >> 48) & 0xff)
#define IRDMA_WQE_IMMEDIATE (1ULL << 47)
#define IRDMA_WQE_BIND_READ (1ULL << 50)
#define IRDMA_WQE_BIND_WRITE (1ULL << 51)
#define IRDMA_WQE_BIND_BY_ADDRESS (1ULL << 53)
#define IRDMA_WQE_INLINE (1ULL << 57)
#define IRDMA_WQE_FENCE (1ULL << 60)
#define IRDMA_WQE_SIGNALLED (1ULL << 62)

/* An SGE is two words: the address, and then the length over the key. */
#define IRDMA_SGE_LENGTH(word) ((u32)((word) >> 32) & 0x7fffffff)

/* Inline data is in the second word, and then in all but the last byte of each further quantum. */
#define IRDMA_INLINE_FIRST 8U
#define IRDMA_INLINE_NEXT 31U

/* A CQE's header. Its low half is the error, and immediate data takes a second quantum. */
#define IRDMA_CQE_FLUSH (1ULL << 16)
#define IRDMA_CQE_INDEX_SHIFT 32
#define IRDMA_CQE_TWO_QUANTA (1ULL << 50)
#define IRDMA_CQE_INVALIDATED (1ULL << 53)
#define IRDMA_CQE_SOLICITED (1ULL << 54)
#define IRDMA_CQE_ERROR (1ULL << 55)
#define IRDMA_CQE_OPCODE_SHIFT 56
#define IRDMA_CQE_SEND (1ULL << 62)
#define IRDMA_CQE_IMMEDIATE (1ULL << 62) /* in the second quantum */

/* A receive's CQE has the opcode of the packet, in place of a WQE's. */
enum irdma_packet_opcode {
	IRDMA_GOT_SEND = 0x04,
	IRDMA_GOT_SEND_IMM = 0x05,
	IRDMA_GOT_WRITE_IMM = 0x0b,
	IRDMA_GOT_SEND_INV = 0x17,
};

enum irdma_flush_reason {
	IRDMA_FLUSHED = 1,
	IRDMA_PROTECTION_ERROR,
	IRDMA_REMOTE_ACCESS_ERROR,
	IRDMA_LOCAL_OPERATION_ERROR,
	IRDMA_REMOTE_OPERATION_ERROR,
	IRDMA_LENGTH_ERROR,
	IRDMA_FATAL_ERROR,
	IRDMA_RETRIES_EXCEEDED,
	IRDMA_BIND_ERROR,
	IRDMA_INVALID_REQUEST,
};

#endif
