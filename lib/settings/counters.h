/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The one table of counters, in the order of their netlink attributes. */
#ifndef POWERCC_COUNTERS_H
#define POWERCC_COUNTERS_H

/* X(name, description) */
#define POWERCC_COUNTERS(X)                                                           \
	X(flows_created, "QPs that the module began to track")                        \
	X(flows_paired, "The same as flows_created")                                  \
	X(flows_removed, "Flows that the module removed")                             \
	X(packets_paced, "Requests sent by the pacer")                                \
	X(packets_unpaced, "Requests that passed unpaced")                            \
	X(dropped_on_nak, "Held packets dropped after a NAK")                         \
	X(dropped_on_rewind, "Held packets dropped at a go-back-N retransmission")    \
	X(dropped_on_silence, "Held packets dropped because the QP made no progress") \
	X(dropped_on_qp_end, "Held packets dropped because the QP failed or ended")   \
	X(transmit_errors, "Packets that the network stack refused after the pacer")  \
	X(acks_requested, "Packets on which the module set AckReq")                   \
	X(acks, "ACKs and READ responses processed")                                  \
	X(acks_ignored, "ACKs and NAKs that were stale or could not be matched")      \
	X(naks, "NAKs for a missing packet")                                          \
	X(rnr_naks, "NAKs from a receiver that was not ready")                        \
	X(rewinds, "Go-back-N retransmissions")                                       \
	X(probes, "Packets sent in spite of a full window")                           \
	X(packets_unreliable, "UD and UC packets, which pass unpaced")                \
	X(ce_received, "Packets that arrived with a congestion mark")                 \
	X(cnps_sent, "CNPs sent in answer to a congestion mark")                      \
	X(cnps_received, "CNPs accepted")                                             \
	X(cnps_ignored, "CNPs that were damaged or matched no flow")                  \
	X(rate_changes, "Rates that the driver has set")                              \
	X(rate_errors, "Rates that the driver failed to set")                         \
	X(reads_cut, "READs that were asked for in pieces")                           \
	X(read_gaps, "Times that a response to a READ was found missing")             \
	X(responses_corrected, "Responses that were rewritten or withheld")           \
	X(keepalives, "Times that the module restarted a QP's retransmit timer")

#define POWERCC_COUNTER_ID(name, description) POWERCC_COUNTER_##name,

enum powercc_counter_id {
	POWERCC_COUNTERS(POWERCC_COUNTER_ID) POWERCC_COUNTER_COUNT
};

/* What each flow counts, and its device sums up. Bytes are payload. X(name, description) */
#define POWERCC_TOTALS(X)                                                     \
	X(delivered_bytes, "Bytes that were acknowledged or read, each once") \
	X(retransmitted_bytes, "Bytes that were sent or asked for again")     \
	X(held_ns, "Time during which the module held packets, summed by QP") \
	X(sends, "SEND requests")                                             \
	X(send_bytes, "Bytes of SEND requests")                               \
	X(writes, "RDMA WRITE requests")                                      \
	X(write_bytes, "Bytes of RDMA WRITE requests")                        \
	X(reads, "RDMA READ requests")                                        \
	X(read_bytes, "Bytes that RDMA READ requests asked for")

#define POWERCC_TOTAL_ID(name, description) POWERCC_TOTAL_##name,

enum powercc_total_id {
	POWERCC_TOTALS(POWERCC_TOTAL_ID) POWERCC_TOTAL_COUNT
};

#endif
