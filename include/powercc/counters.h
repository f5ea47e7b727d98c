/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The one table of counters, in the order of their netlink attributes. */
#ifndef POWERCC_COUNTERS_H
#define POWERCC_COUNTERS_H

/* X(name, description) */
#define POWERCC_COUNTERS(X)                                                         \
	X(flows_created, "QPs that began to be followed")                           \
	X(flows_paired, "QPs whose ACKs were found")                                \
	X(flows_removed, "QPs that were forgotten")                                 \
	X(packets_paced, "Requests sent by the pacer")                              \
	X(packets_unpaced, "Requests let through unpaced")                          \
	X(dropped_on_nak, "Held packets dropped after a NAK")                       \
	X(dropped_on_rewind, "Held packets dropped as the sender built them again") \
	X(dropped_on_silence, "Held packets dropped as the QP was getting nowhere") \
	X(dropped_on_qp_end, "Held packets dropped as the QP had failed or gone")   \
	X(transmit_errors, "Packets that the stack refused after the pacer")        \
	X(acks_requested, "Packets on which the module set AckReq")                 \
	X(acks, "ACKs taken")                                                       \
	X(acks_ignored, "ACKs and NAKs that were stale or could not be matched")    \
	X(naks, "NAKs for a missing packet")                                        \
	X(rnr_naks, "NAKs from a receiver that was not ready")                      \
	X(rewinds, "Times that a sender went back to retransmit")                   \
	X(probes, "Packets sent past a shut window")                                \
	X(packets_unreliable, "UD and UC packets, which pass")                      \
	X(ce_received, "Packets that arrived with a congestion mark")               \
	X(cnps_sent, "CNPs that answered such a mark")                              \
	X(cnps_received, "CNPs taken")                                              \
	X(cnps_ignored, "CNPs that were damaged or for no flow")                    \
	X(rate_changes, "Rates that the driver has set")                            \
	X(rate_errors, "Rates that the driver failed to set")

#define POWERCC_COUNTER_ID(name, description) POWERCC_COUNTER_##name,

enum powercc_counter_id {
	POWERCC_COUNTERS(POWERCC_COUNTER_ID) POWERCC_COUNTER_COUNT
};

#endif
