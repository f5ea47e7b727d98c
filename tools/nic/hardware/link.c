// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>
#include <util/fixed.h>

#include "../kernel/objects.h"
#include "../libc.h"
#include "../settings.h"

/* Ethernet with its preamble and gap, IPv4, UDP, the BTH and the ICRC. */
#define OVERHEAD_BYTES 82
/* A packet takes about a nanosecond at 800G, so the wire's time is finer than the clock. */
#define PS_PER_NS 1000

struct port {
	TAILQ_HEAD(, qp) senders;
	struct timer timer;
	u64 free_at_ps;
};

/* A queue of the switch, and the cable behind it. */
struct lane {
	struct packet_queue packets;
	struct timer timer;
	u64 free_at_ps;
	u64 last_arrival;
};

static struct port ports[IDEAL_DEVICE + 1];
/* The second of a device is for the way back in loopback, so that ACKs do not queue behind data. */
static struct lane lanes[IDEAL_DEVICE + 1][2];
static u64 outage_end;
static u64 queue_sum, queue_samples;

struct packet *packet_new(enum packet_type type, u64 psn, u32 length)
{
	/* An atomic's result is needed in any case. */
	bool has_data = settings.copy_data || length <= sizeof(u64);
	struct packet *packet = malloc(sizeof(*packet) + (has_data ? length : 0));

	if (!packet)
		die("out of memory");
	*packet =
		(struct packet){ .type = type, .psn = psn, .length = length, .has_data = has_data };
	return packet;
}

static u64 wire_time_ps(const struct packet *packet, u64 rate_bps)
{
	return (packet->length + OVERHEAD_BYTES) * POWERCC_BIT_NS * PS_PER_NS / rate_bps;
}

static bool lost_at_random(void)
{
	static unsigned short state[3];
	static bool seeded;

	if (settings.loss <= 0)
		return false;
	if (!seeded) {
		state[1] = options.seed;
		state[2] = options.seed >> 16;
		seeded = true;
	}
	return erand48(state) < settings.loss;
}

static void deliver(struct timer *timer)
{
	struct lane *lane = container_of(timer, struct lane, timer);
	struct packet *packet = STAILQ_FIRST(&lane->packets);

	STAILQ_REMOVE_HEAD(&lane->packets, link);
	if (!STAILQ_EMPTY(&lane->packets))
		timer_set(timer, STAILQ_FIRST(&lane->packets)->arrival);
	connection_receive((int)((lane - lanes[0]) / ARRAY_SIZE(*lanes)), packet);
	free(packet);
}

static struct lane *lane_for(const struct qp *qp, const struct packet *packet)
{
	bool back = packet->source_qp == packet->dest_qp ? packet->type != PACKET_REQUEST :
							   packet->source_qp > packet->dest_qp;
	int device = qp->connection.peer_device;

	return device < 0 ? NULL : &lanes[device][device == qp->connection.device && back];
}

/* The packet's first bit leaves the port at @start_ps. */
static void transmit(struct qp *qp, struct packet *packet, u64 start_ps)
{
	u64 rate_bps = settings.rate_bps ?: settings.port_bps, queued = 0;
	struct lane *lane;

	stats.packets++;
	packet->source_qp = qp->base.object.handle;
	packet->dest_qp = qp->attr.dest_qp_num;
	lane = lane_for(qp, packet);
	if (lane)
		queued = powercc_bytes_in(powercc_excess(lane->free_at_ps, start_ps) / PS_PER_NS,
					  rate_bps);
	if (!lane || now < outage_end || lost_at_random() ||
	    (settings.buffer_bytes && queued && queued + packet->length > settings.buffer_bytes)) {
		stats.drops++;
		free(packet);
		return;
	}
	note_maximum(&stats.longest_queue_bytes, queued);
	if (packet->length) {
		queue_sum += queued;
		queue_samples++;
	}

	lane->free_at_ps = powercc_max(lane->free_at_ps, start_ps) + wire_time_ps(packet, rate_bps);
	/* A shorter delay must not let it overtake. */
	lane->last_arrival =
		powercc_max(lane->last_arrival, lane->free_at_ps / PS_PER_NS + settings.delay_ns);
	packet->arrival = lane->last_arrival;
	if (STAILQ_EMPTY(&lane->packets)) {
		STAILQ_INIT(&lane->packets);
		lane->timer.expire = deliver;
		timer_set(&lane->timer, packet->arrival);
	}
	STAILQ_INSERT_TAIL(&lane->packets, packet, link);
}

void link_send(struct qp *qp, struct packet *packet)
{
	transmit(qp, packet, now * PS_PER_NS);
}

static void send_next(struct timer *timer)
{
	struct port *port = container_of(timer, struct port, timer);
	struct qp *qp = TAILQ_FIRST(&port->senders);
	struct packet *packet;

	if (!qp)
		return;
	port_remove(qp);
	packet = connection_next_packet(qp);
	if (packet) {
		u64 start_ps = powercc_max(port->free_at_ps, now * PS_PER_NS);

		port->free_at_ps = start_ps + wire_time_ps(packet, settings.port_bps);
		transmit(qp, packet, start_ps);
		port_wake(qp);
	}
	if (!TAILQ_EMPTY(&port->senders))
		timer_set(timer, port->free_at_ps / PS_PER_NS);
}

void port_wake(struct qp *qp)
{
	struct port *port = &ports[qp->connection.device];

	if (qp->connection.at_port)
		return;
	if (TAILQ_EMPTY(&port->senders)) {
		TAILQ_INIT(&port->senders);
		port->timer.expire = send_next;
		timer_set(&port->timer, port->free_at_ps / PS_PER_NS);
	}
	TAILQ_INSERT_TAIL(&port->senders, qp, connection.port_link);
	qp->connection.at_port = true;
}

void port_remove(struct qp *qp)
{
	if (qp->connection.at_port)
		TAILQ_REMOVE(&ports[qp->connection.device].senders, qp, connection.port_link);
	qp->connection.at_port = false;
}

void link_outage(u64 ns)
{
	outage_end = now + powercc_min(ns, NEVER - now);
}

u64 link_mean_queue(void)
{
	return queue_samples ? queue_sum / queue_samples : 0;
}

void link_clear_mean_queue(void)
{
	queue_sum = 0;
	queue_samples = 0;
}

static void forget_packets(void)
{
	memset(ports, 0, sizeof(ports));
	memset(lanes, 0, sizeof(lanes));
}

AFTER_FORK(forget_packets)
