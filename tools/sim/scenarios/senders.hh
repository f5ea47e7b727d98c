// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the options say about the hosts that send to RECEIVER, and how these share its link. */
#pragma once

#include "../network/reading.hh"

/* The QPs of all its processes. */
u64 qps_per_sender(const options &options);

/* The flow of the QP @number, where the senders' QPs are numbered one host after another. */
Flow sender_flow(const options &options, u64 number, unsigned int host, Picos start);

/* The JSON fields for these options, and for the shares between two readings. */
json_t *describe_senders(const Network &network, const Reading &first, const Reading &last);

/* The ends of a table's header and row. They are empty unless the senders differ. */
std::string shares_header(const options &options);
void print_shares(const options &options, json_t *result);
