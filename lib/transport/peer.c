// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "peer.h"
#include "sampling.h"

/* RTT samples asked for in one base RTT: enough to see past jitter within a round. */
#define SAMPLES_PER_RTT 4

/* The quantum is rtt_floor_ns over this, and at most as follows. One timer serves a quantum. */
#define QUANTUM_DIVISOR 4
#define QUANTUM_MAX_NS (250 * NSEC_PER_USEC)

/* The fewest packets in a quantum that are worth a burst. Slower peers are paced one by one. */
#define BURST_PACKETS_MIN 3

void powercc_peer_init(struct powercc_peer *peer, const struct powercc_params *params,
		       u32 lateness_ns)
{
	*peer = (struct powercc_peer){ .lateness_ns = lateness_ns };
	powercc_peer_configure(peer, params, true);
}

void powercc_peer_configure(struct powercc_peer *peer, const struct powercc_params *params,
			    bool restart)
{
	peer->params = *params;
	if (restart) {
		powercc_law_init(&peer->law, params);
		peer->acked_bytes = peer->sent_bytes;
		peer->sampled_bytes = peer->sent_bytes;
		peer->paced_ns = 0;
		peer->paced_bytes = 0;
		peer->burst_bytes = 0;
	}
	powercc_law_bound(&peer->law, params, peer->busy_qps);
}

static bool awaits_ack(const struct powercc_peer *peer)
{
	return peer->asked_bytes > peer->acked_bytes;
}

static bool fills_window(const struct powercc_peer *peer, u64 bytes)
{
	return peer->sent_bytes - peer->acked_bytes + bytes >=
	       powercc_law_window_bytes(&peer->law, &peer->params);
}

bool powercc_peer_window_open(const struct powercc_peer *peer)
{
	return !awaits_ack(peer) || !fills_window(peer, 0);
}

static u64 schedule_ns(const struct powercc_peer *peer)
{
	return peer->paced_ns + powercc_send_time_ns(peer->paced_bytes, peer->law.rate_bps);
}

u64 powercc_peer_rate_due_ns(const struct powercc_peer *peer)
{
	return peer->burst_bytes ? 0 : schedule_ns(peer);
}

/* Each QP gets its turn within the longest gap, and they never all send at once for that reason. */
static u64 latest_ns(const struct powercc_peer *peer)
{
	return peer->active_ns + (u32)POWERCC_GAP_MAX_NS / (peer->waiting_qps ?: 1);
}

u64 powercc_peer_due_ns(const struct powercc_peer *peer)
{
	u64 due_ns = powercc_peer_rate_due_ns(peer);

	if (!powercc_peer_window_open(peer))
		due_ns = powercc_max(due_ns, peer->active_ns + powercc_probe_wait_ns(&peer->law));
	return powercc_min(due_ns, latest_ns(peer));
}

u64 powercc_peer_quantum_ns(const struct powercc_peer *peer)
{
	u64 time_ns = powercc_min(peer->params.rtt_floor_ns / QUANTUM_DIVISOR, QUANTUM_MAX_NS);

	if (powercc_bytes_in(time_ns, peer->law.rate_bps) <
	    BURST_PACKETS_MIN * POWERCC_NOMINAL_PACKET_BYTES)
		return 0;
	return time_ns;
}

u64 powercc_peer_wake_ns(const struct powercc_peer *peer)
{
	if (!peer->first)
		return U64_MAX;
	return powercc_peer_due_ns(peer) + (peer->rate_limited ? powercc_peer_quantum_ns(peer) : 0);
}

u64 powercc_peer_turn_bytes(const struct powercc_peer *peer)
{
	return powercc_max(powercc_bytes_in(powercc_peer_quantum_ns(peer), peer->law.rate_bps),
			   POWERCC_NOMINAL_PACKET_BYTES / 2);
}

/* A host that sends in bursts is short of CPU, and an ACK costs the hosts as much as a packet. */
static u64 bytes_between_samples(const struct powercc_peer *peer)
{
	const struct powercc_law *law = &peer->law;

	if (!law->last_rtt_ns)
		return (POWERCC_INITIAL_WINDOW_BYTES - POWERCC_NOMINAL_PACKET_BYTES) /
		       SAMPLES_PER_RTT;
	return powercc_bytes_in(powercc_max(law->base_rtt_ns / SAMPLES_PER_RTT,
					    QUANTUM_DIVISOR * powercc_peer_quantum_ns(peer)),
				law->rate_bps);
}

static bool is_full_size(const struct powercc_peer *peer, u64 packet_bytes)
{
	return powercc_is_full_size(packet_bytes, peer->full_bytes) ||
	       !powercc_is_adaptive(&peer->params);
}

static u64 bytes_since_sample(const struct powercc_peer *peer, u64 bytes)
{
	return peer->sent_bytes - peer->timed_bytes + bytes;
}

/* adaptive's measure of jitter is for a few samples in an RTT, however many ACKs the QPs need. */
bool powercc_peer_times(const struct powercc_peer *peer, u64 bytes, u64 packet_bytes)
{
	return is_full_size(peer, packet_bytes) &&
	       (!powercc_is_adaptive(&peer->params) || peer->timed_bytes <= peer->acked_bytes ||
		bytes_since_sample(peer, bytes) >= bytes_between_samples(peer));
}

bool powercc_peer_wants_ack(const struct powercc_peer *peer, u64 bytes)
{
	return (bytes_since_sample(peer, bytes) >= bytes_between_samples(peer) &&
		is_full_size(peer, bytes)) ||
	       (!awaits_ack(peer) && fills_window(peer, bytes));
}

/*
 * A peer that is behind its schedule with nothing waiting may send a burst ahead of it, so that a
 * short message is not spread out. It then waits for the schedule, and so leaves no queue behind.
 * A peer that has been waiting makes up for late ACKs by as much, and for its timer's lateness.
 */
void powercc_peer_pace(struct powercc_peer *peer, u64 bytes, u64 now_ns)
{
	u64 burst_bytes = powercc_excess(powercc_law_burst_bytes(&peer->law, &peer->params), bytes);
	u64 due_ns = schedule_ns(peer);

	if (!peer->first && due_ns <= now_ns) {
		peer->paced_ns = now_ns;
		peer->burst_bytes = burst_bytes;
	} else if (peer->burst_bytes) {
		peer->paced_ns = due_ns;
		peer->burst_bytes = powercc_excess(peer->burst_bytes, bytes);
	} else {
		u64 credit_ns = powercc_max(powercc_send_time_ns(burst_bytes, peer->law.rate_bps),
					    peer->rate_limited ? peer->lateness_ns : 0);

		peer->paced_ns = powercc_clamp(due_ns, powercc_excess(now_ns, credit_ns), now_ns);
	}
	peer->paced_bytes = bytes;
	peer->active_ns = now_ns;
}
