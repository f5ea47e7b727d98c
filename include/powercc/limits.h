/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Every limit, pool size and timeout, with its unit and its reason. */
#ifndef POWERCC_LIMITS_H
#define POWERCC_LIMITS_H

#include <powercc/types.h>

/* The arithmetic is laid out for these ranges. A measured RTT is clamped to its range. */
#define POWERCC_RATE_MIN_BPS 100000ULL
#define POWERCC_RATE_MAX_BPS 800000000000ULL
#define POWERCC_RTT_MIN_NS (1ULL * NSEC_PER_USEC)
#define POWERCC_RTT_MAX_NS (1ULL * NSEC_PER_SEC)

/* A power of 100 already cuts a rate as far as gamma lets it; more is a typing error. */
#define POWERCC_POWER_MAX_PERMILLE 100000

/* The line rate of a link that does not know its speed: what the RDMA core assumes too. */
#define POWERCC_UNKNOWN_LINK_BPS 1000000000ULL

/* Soft-RoCE's rtt_floor_ns. Its tasks take turns of dozens of packets, which a law must not see. */
#define POWERCC_SOFT_RTT_FLOOR_NS (1ULL * NSEC_PER_MSEC)

/* The part of that floor that the pacer works in: one timer, and at most one timed packet. */
#define POWERCC_QUANTUM_PART 4

/* RTT samples asked for in one base RTT: enough to see a queue grow within a round. */
#define POWERCC_SAMPLES_PER_RTT 4

/* The fewest packets in a quantum that are worth a burst. Slower flows are paced one by one. */
#define POWERCC_BURST_PACKETS_MIN 3

/* A flow that fast is short of CPU, and an ACK costs the two hosts as much as a packet. */
#define POWERCC_SAMPLES_PER_RTT_IN_BURSTS 2

/* Packets timed at once. Covers a queue of one base RTT, and thins out beyond; a power of two. */
#define POWERCC_TIMED_PACKETS 8

/* Flows on one device, unless the module is told otherwise. QPs beyond it pass unpaced. */
#define POWERCC_FLOWS_MAX 131072

/* Rules on one device. Each is tried on every new QP, and all fit into one netlink message. */
#define POWERCC_RULES_MAX 256

/* Buckets in a flow's histogram of RTTs. They reach 360 times its lowest; more would pass 1 KB a QP. */
#define POWERCC_HISTOGRAM_BUCKETS 68

/* Samples in it: enough for a 99th percentile, and few enough to follow a change. */
#define POWERCC_HISTOGRAM_SAMPLES 1024

/* Bytes in a netlink message. A device with all its rules takes three quarters. */
#define POWERCC_MESSAGE_BYTES_MAX 32768

/* Bytes of events that may wait for the command: about 8,000 samples. */
#define POWERCC_EVENT_BACKLOG_BYTES (4 << 20)

/* Packets held for one flow. Soft-RoCE stops at 65; a sender that does not is let through. */
#define POWERCC_HELD_PACKETS_MAX 256

/*
 * How far back, in packets, a retransmission may start. Soft-RoCE keeps about 128 in flight.
 * A longer jump is taken for a new connection.
 */
#define POWERCC_REWIND_PACKETS_MAX 4096

/* How much of its timer's lateness a flow may make up. Bounds the burst that follows. */
#define POWERCC_CATCH_UP_NS (500ULL * NSEC_PER_USEC)

/*
 * The longest pause between two packets of a backlogged flow, whatever its rate and window.
 * Held packets pin their QP, and Soft-RoCE frees a destroyed QP after 50 s even so: 128
 * packets must leave well within that.
 */
#define POWERCC_GAP_MAX_NS (100ULL * NSEC_PER_MSEC)

/* The same until the QP's retransmit timeout is known: as for the usual 67 ms. */
#define POWERCC_GAP_UNPAIRED_NS (50ULL * NSEC_PER_MSEC)

/* The same as a part of that timeout. The rest is for a rise of the RTT, and the timer's ticks. */
#define POWERCC_GAP_TIMEOUT_PERMILLE 750

/* A shut window lets a probe through after this many RTTs, to find out about a lost tail. */
#define POWERCC_PROBE_RTTS 4

/* After this long, or as many RTTs as a probe waits, a packet is no longer in any queue. */
#define POWERCC_PACKET_LIFETIME_NS (250ULL * NSEC_PER_MSEC)

/* The longest that packets are held with no word from the peer. */
#define POWERCC_SILENCE_MAX_NS (1ULL * NSEC_PER_SEC)

/* Rewinds in a row to the same packet after which the flow stops holding packets. */
#define POWERCC_REWINDS_MAX 3

/* ACKs that wait for their QP to be looked up. One that does not fit is ignored. */
#define POWERCC_PAIRING_BACKLOG 256

/* Buckets, as a power of two, for flows that have not had their first ACK. */
#define POWERCC_UNPAIRED_HASH_BITS 10

/* Counters, as a power of two, that tell which hosts those flows send to. */
#define POWERCC_UNPAIRED_HOST_BITS 8

/* The least time between two CNPs for one QP: DCQCN's, which hardware senders expect. */
#define POWERCC_CNP_INTERVAL_NS (50ULL * NSEC_PER_USEC)

/* Clocks for that on one device. QPs whose numbers differ by a multiple of this share one. */
#define POWERCC_CNP_CLOCKS 1024

/* Marked packets that wait for their CNP. One that does not fit gets none. A power of two. */
#define POWERCC_CNP_BACKLOG 64

/* The pause after a driver has failed to set a rate, so that a dead firmware costs no CPU. */
#define POWERCC_RATE_RETRY_NS (10ULL * NSEC_PER_MSEC)

/* How soon a QP with held packets is looked at again. Destroying it takes about as long. */
#define POWERCC_WATCH_PERIOD_MS 12

/* How often destroyed QPs are looked for. Until then each costs only its memory. */
#define POWERCC_SWEEP_PERIOD_MS 1000

/* Bytes in one line of a trace. A real one has under 1,000. */
#define POWERCC_TRACE_LINE_MAX 65536

/* Bytes in a config file. The GUIDs of the largest subnet take half of it. */
#define POWERCC_CONFIG_BYTES_MAX (2 << 20)

/* Device sections in the host's config file. Each is compared with all before it. */
#define POWERCC_DEVICE_SECTIONS_MAX 1024

/* The times that the command waits or runs for. A bare number would be nanoseconds, and too short. */
#define POWERCC_WAIT_MIN_NS (10ULL * NSEC_PER_MSEC)
#define POWERCC_WAIT_MAX_NS (1000000ULL * NSEC_PER_SEC)

/* Overrides in the plugin's config file. Each is tried on every port, and one can list any number of GUIDs. */
#define POWERCC_OVERRIDES_MAX 1024

/* Keys tried beside the wanted one. Each costs a silent port a timeout. */
#define POWERCC_OTHER_KEYS_MAX 8

/* Keys of earlier configs that are still tried, for ports that were away during a rotation. */
#define POWERCC_RETIRED_KEYS_MAX 4

/* Entries in a congestion control table: a port reports at most 255 blocks of 64. */
#define POWERCC_TABLE_ENTRIES_MAX 16320

/* MADs in flight. They share OpenSM's table of 1,000 transactions with its sweeps. */
#define POWERCC_MADS_MAX 256

/* How often a request is sent before its port counts as failing. The kernel resends each too. */
#define POWERCC_MAD_TRIES 3

/* The wait for a reply beyond OpenSM's own timeouts, which its receiver may report late. */
#define POWERCC_MAD_MARGIN_NS (500ULL * NSEC_PER_MSEC)

/* The first pause before a failing port is tried again. */
#define POWERCC_BACKOFF_FIRST_NS (1ULL * NSEC_PER_SEC)

/* Each pause over the last. Steep, because OpenSM logs every timeout. */
#define POWERCC_BACKOFF_FACTOR 4

/* The longest pause, in periods. An unsupported port is asked again as often. */
#define POWERCC_BACKOFF_PERIODS 10

/* How often the plugin looks at its deadlines and at OpenSM's state. Also the shortest period. */
#define POWERCC_TICK_NS (100ULL * NSEC_PER_MSEC)

/* The longest period and the longest key lease: the lease is 16 bits of seconds. */
#define POWERCC_PERIOD_MAX_NS (65535ULL * NSEC_PER_SEC)

/* The status file is written at least this often, so that its reader can tell a dead OpenSM. */
#define POWERCC_STATUS_PERIOD_NS (10ULL * NSEC_PER_SEC)

/* Bytes in a status file. The largest subnet, congested everywhere, needs half of it. */
#define POWERCC_STATUS_BYTES_MAX (256 << 20)

/* Key-violation notices that wait for the plugin's thread. A port sends a dropped one again. */
#define POWERCC_NOTICE_BACKLOG 64

/* Flows remembered for one port: one more than a switch's log holds. */
#define POWERCC_LOGGED_FLOWS_MAX 16

/* The time in which a congestion event loses half its weight in the ranking. */
#define POWERCC_HALF_LIFE_NS (300ULL * NSEC_PER_SEC)

/* Polls in a row that may have a port checked in vain, before its clock or log is left unread. */
#define POWERCC_FALSE_ALARMS_MAX 3

/* How far a port's clock may stray between two polls. Beyond it, the port has restarted. */
#define POWERCC_CLOCK_SLACK_NS (2ULL * NSEC_PER_SEC)

/* Bulk QPs in a run of powercc perf. They connect one by one, at a round trip or two each. */
#define POWERCC_PERF_QPS_MAX 1024

/* Messages under way on one bulk QP. Each has a buffer at both ends. */
#define POWERCC_PERF_DEPTH_MAX 1024

/* Bytes in a bulk message. A QP's worth is filled in one go, during which no ping leaves. */
#define POWERCC_PERF_BULK_BYTES_MAX (16 << 20)

/* Bytes in a small message: about the largest MTU. */
#define POWERCC_PERF_SMALL_BYTES_MAX 4096

/* Slots in the ring: at a message a millisecond, a queue of half a second. A power of two. */
#define POWERCC_PERF_RING_SLOTS 512

/* The bytes that a server pins for a client unless told otherwise, and the most it can be told. */
#define POWERCC_PERF_SERVER_MEMORY (1ULL << 30)
#define POWERCC_PERF_MEMORY_MAX (1ULL << 40)

/* The same for the length of a run, during which the server refuses everyone else. */
#define POWERCC_PERF_SERVER_DURATION_NS (3600ULL * NSEC_PER_SEC)
#define POWERCC_PERF_DURATION_MAX_NS (86400ULL * NSEC_PER_SEC)

/* What a client gets beyond that: to connect its QPs, and for the messages that are under way. */
#define POWERCC_PERF_SETUP_NS (60ULL * NSEC_PER_SEC)
#define POWERCC_PERF_DRAIN_NS (60ULL * NSEC_PER_SEC)

/* The longest that completions are served without a look at the clock's other duties. */
#define POWERCC_PERF_BATCH_NS (1ULL * NSEC_PER_MSEC)

/* The shortest interval and the shortest run: ten such batches. */
#define POWERCC_PERF_INTERVAL_MIN_NS (10ULL * NSEC_PER_MSEC)

/* Rates that --json keeps until the end of a run, at up to some hundred bytes each. */
#define POWERCC_PERF_FIGURES_MAX 1000000

/* The silence of a dead peer: more than a scheduler's delay, and no long wait for the next client. */
#define POWERCC_PERF_PEER_TIMEOUT_MIN_NS (100ULL * NSEC_PER_MSEC)
#define POWERCC_PERF_PEER_TIMEOUT_MAX_NS (60ULL * NSEC_PER_SEC)

/* Pings in that time, so that a few late ones are no death. */
#define POWERCC_PERF_PINGS_A_TIMEOUT 8

/* The longest QP timeout. A retry still has to fit in the time to drain. */
#define POWERCC_PERF_QP_TIMEOUT_MAX_NS (30ULL * NSEC_PER_SEC)

/* How long a side waits for its last word to be delivered: through a full queue, but not for ever. */
#define POWERCC_PERF_LINGER_NS (1ULL * NSEC_PER_SEC)

/* CPUs from which the ring is polled without a pause: two ends, each with two threads. */
#define POWERCC_PERF_SPIN_CPUS_MIN 4

/* The pause with fewer, which leaves most of a CPU to the rest; and the longest one. */
#define POWERCC_PERF_NAP_NS (50ULL * NSEC_PER_USEC)
#define POWERCC_PERF_NAP_MAX_NS (100ULL * NSEC_PER_MSEC)

/* The simulator's slowest host link. Its switches' buffers and the baselines are for fast ones. */
#define POWERCC_SIM_RATE_MIN_BPS 1000000000ULL

/* Simulated time. A second of one busy link takes up to a minute. */
#define POWERCC_SIM_TIME_MAX_NS (10ULL * NSEC_PER_SEC)

/* Senders in an incast: 16 QPs on every host. */
#define POWERCC_SIM_SENDERS_MAX 4096

/* Flows in one run of a workload, at about 600 bytes each; and runs. */
#define POWERCC_SIM_FLOWS_MAX 1000000
#define POWERCC_SIM_RUNS_MAX 100

/* Bytes in a flow or in a switch's buffer. RDMA's largest message has 2 GB. */
#define POWERCC_SIM_BYTES_MAX (4ULL << 30)

/* Packets for one ACK. NICs merge a few dozen at most. */
#define POWERCC_SIM_ACK_EVERY_MAX 1024

/* Bytes in a file of flow sizes. Published ones have at most a few thousand lines. */
#define POWERCC_SIM_CDF_BYTES_MAX (1 << 20)

#endif
