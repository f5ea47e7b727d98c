/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * How a test or a benchmark controls the model NIC that it runs on. It links nothing:
 *
 *	const struct model_nic *nic = model_nic();	// NULL on any other device
 *
 * The devices of a process hang on one switch. A packet leaves its port at the port's rate, and
 * waits in the switch's queue for its destination, which is the bottleneck. That holds for two QPs
 * of one device too. The clock is virtual from the first ibv_open_device() on.
 */
#ifndef POWERCC_MODEL_NIC_H
#define POWERCC_MODEL_NIC_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

#define MODEL_NIC_DEVICES 4
/* Each port's GID of RoCE v2 with an IPv4 address. Index 0 is link-local, and works too. */
#define MODEL_NIC_GID_INDEX 1

/* tools/nic/run sets the first values. All may change at any time. */
struct model_nic_settings {
	uint64_t port_bps; /* what ibv_query_port() reports, and the rate at which a NIC sends */
	uint64_t rate_bps; /* of the bottleneck; 0 for the port's */
	uint64_t delay_ns; /* one way */
	uint64_t buffer_bytes; /* of the bottleneck; 0 never overflows */
	double loss; /* the share of packets lost at random, ACKs too */
	int64_t drift_ppm; /* of the NIC's clock */
	bool timestamps; /* whether a device that is opened offers them */
	bool copy_data; /* false: keys and bounds are checked, but no byte moves */
	/*
	 * For measuring CPU time. Only advance() moves the clock and the NIC, and threads
	 * run side by side. Posts and polls cost what the provider's own code costs, and
	 * clock_gettime() what the real one does. Doorbells are read only in advance(), which is
	 * enough for mlx5 alone.
	 */
	bool manual;
};

/* Of all devices of the process, since the start or clear_stats(). */
struct model_nic_stats {
	uint64_t commands; /* to the kernel */
	uint64_t doorbells; /* of send queues: one for a post */
	uint64_t wqes; /* send WQEs that the NIC started on */
	uint64_t signalled, fenced, solicited; /* of those */
	uint64_t bytes; /* in those */
	uint64_t longest_message;
	uint64_t shortest_read; /* 0 before the first that has any bytes */
	uint64_t most_reads_in_flight; /* on one QP, with atomics */
	uint64_t cqes;
	uint64_t scattered; /* CQEs that held the data */
	uint64_t events; /* on completion channels */
	uint64_t packets, retransmitted;
	uint64_t drops; /* by overflow, at random and in outages */
	uint64_t naks, rnr_naks, timeouts;
	uint64_t longest_queue_bytes; /* at a bottleneck */
	uint64_t mean_queue_bytes; /* that a packet with data found there */
};

struct model_nic {
	void (*get_settings)(struct model_nic_settings *settings);
	void (*set_settings)(const struct model_nic_settings *settings);
	void (*get_stats)(struct model_nic_stats *stats);
	void (*clear_stats)(void);
	/* Every packet that is sent in the next @ns is lost. 0 ends an outage. */
	void (*outage)(uint64_t ns);
	/* Lets @ns pass, as an exact sleep would: the NIC and the other threads work meanwhile. */
	void (*advance)(uint64_t ns);
	/* CLOCK_MONOTONIC, without the moment that reading it takes. */
	uint64_t (*now_ns)(void);
};

static inline const struct model_nic *model_nic(void)
{
	return dlsym(RTLD_DEFAULT, "model_nic_control");
}

#endif
