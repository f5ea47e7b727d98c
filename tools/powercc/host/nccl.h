/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The settings with which NCCL or RCCL would start in this environment. */
#ifndef POWERCC_TOOL_NCCL_H
#define POWERCC_TOOL_NCCL_H

#include <util/text.h>

/*
 * Whether a receiver would take a message's size from the byte_len of a WRITE with immediate data.
 * If so, @cause names the setting and where it is set.
 */
bool nccl_reads_byte_len(struct message *cause);

#endif
