// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <math.h>
#include <stdlib.h>

#include <ibcc/wire.h>
#include <util/fixed.h>

#include "logs.h"

/* How far a port's clock may drift between two polls. Beyond it, the port has restarted. */
#define POWERCC_CLOCK_SLACK_NS (2ULL * NSEC_PER_SEC)

#define SWITCH_EVENTS ARRAY_SIZE(((ib_cong_log_t *)NULL)->log_details.log_sw.entry_list)
#define CA_EVENTS ARRAY_SIZE(((ib_cong_log_t *)NULL)->log_details.log_ca.log_event)

struct event {
	bool used; /* the log has been this far */
	u32 age; /* in ticks */
	struct logged_flow flow;
};

bool log_take_clock(struct port_log *log, const ib_time_stamp_t *stamp, u64 now)
{
	u32 expected = log->clock + (now - log->clock_at) / CC_TICK_NS;
	bool known = log->clock_at;

	log->clock = cl_ntoh32(stamp->value);
	log->clock_at = now;
	return known &&
	       (u64)llabs((s32)(log->clock - expected)) > POWERCC_CLOCK_SLACK_NS / CC_TICK_NS;
}

void congestion_decay(struct congestion *congestion, u64 now)
{
	float left = exp2f(-(float)(now - congestion->weighed_at) / (float)POWERCC_HALF_LIFE_NS);

	congestion->weighed_at = now;
	congestion->weight *= left;
	for (unsigned int i = 0; i < congestion->flow_count; i++) {
		congestion->flows[i].weight *= left;
		congestion->flows[i].entries *= left;
	}
	for (unsigned int i = 0; i < congestion->link_count; i++)
		congestion->link_weights[i] *= left;
}

static size_t decode_switch(struct event *events, const ib_cong_log_t *data)
{
	for (size_t i = 0; i < SWITCH_EVENTS; i++) {
		ib_cong_log_event_sw_t entry = data->log_details.log_sw.entry_list[i];

		events[i].used = entry.slid && entry.dlid;
		events[i].age = cl_ntoh32(data->log_details.log_sw.time_stamp) -
				cl_ntoh32(entry.time_stamp);
		events[i].flow = (struct logged_flow){
			.slid = cl_ntoh16(entry.slid),
			.dlid = cl_ntoh16(entry.dlid),
			.sl = cl_ntoh32(entry.sl) >> 28,
		};
	}
	return SWITCH_EVENTS;
}

/*
 * Where ib_types.h has the remote LID, libibmad's layout has the CA's own, with the remote one after
 * it and the SL after the local QP. No flow of a port to itself meets congestion.
 */
static struct logged_flow decode_ca_flow(const ib_cong_log_event_ca_t *entry,
					 const struct endport *port)
{
	u32 local = cl_ntoh32(entry->local_qp_resv0),
	    remote = cl_ntoh32(entry->remote_qp_sl_service_type);
	bool as_libibmad = cl_ntoh16(entry->remote_lid) >> port->lmc == port->lid >> port->lmc;

	return (struct logged_flow){
		.local_qp = local >> 8,
		.remote_qp = remote >> 8,
		.slid = port->lid,
		.dlid = cl_ntoh16(as_libibmad ? entry->resv1 : entry->remote_lid),
		.sl = (as_libibmad ? local : remote) >> 4 & 0xf,
	};
}

static size_t decode_ca(struct event *events, const ib_cong_log_t *data, const struct endport *port)
{
	for (size_t i = 0; i < CA_EVENTS; i++) {
		ib_cong_log_event_ca_t entry = data->log_details.log_ca.log_event[i];

		events[i].flow = decode_ca_flow(&entry, port);
		/* Datagrams have no remote LID, and a whole SL that is slowed has no QP. */
		events[i].used = entry.time_stamp || entry.remote_lid || entry.local_qp_resv0;
		events[i].age = cl_ntoh32(data->log_details.log_ca.time_stamp) -
				cl_ntoh32(entry.time_stamp);
	}
	return CA_EVENTS;
}

static int compare_ages(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return (a->age > b->age) - (a->age < b->age);
}

/* A log is cyclic and keeps what was read before. Leaves the new events first, and counts them. */
static size_t keep_new(struct event *events, size_t count, unsigned int counter, u32 age_max)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (events[i].used && events[i].age <= age_max)
			events[kept++] = events[i];
	}
	qsort(events, kept, sizeof(*events), compare_ages);
	return powercc_min(kept, counter);
}

static bool same_flow(const struct logged_flow *a, const struct logged_flow *b)
{
	return a->slid == b->slid && a->dlid == b->dlid && a->sl == b->sl &&
	       a->local_qp == b->local_qp && a->remote_qp == b->remote_qp;
}

/* A new flow takes a free place, or the lightest flow's. */
static struct logged_flow *find_flow(struct congestion *congestion, const struct logged_flow *flow)
{
	struct logged_flow *place = congestion->flows;

	for (unsigned int i = 0; i < congestion->flow_count; i++) {
		if (same_flow(&congestion->flows[i], flow))
			return &congestion->flows[i];
		if (congestion->flows[i].weight < place->weight)
			place = &congestion->flows[i];
	}
	if (congestion->flow_count < POWERCC_LOGGED_FLOWS_MAX)
		place = &congestion->flows[congestion->flow_count++];
	*place = *flow;
	return place;
}

/* The log says which ports marked but not how often, so they share the count. */
static void weigh_links(struct congestion *congestion, const u8 *port_map, unsigned int counter)
{
	unsigned int marked = 0;

	for (unsigned int port = 0; port < congestion->link_count; port++)
		marked += port_mask_has(port_map, port);
	for (unsigned int port = 0; port < congestion->link_count; port++) {
		if (port_mask_has(port_map, port))
			congestion->link_weights[port] += (float)counter / (float)marked;
	}
}

static struct congestion *congestion_of(struct port_log *log, const struct endport *port)
{
	unsigned int links = is_switch(port) ? port->last_port + 1 : 0;

	if (!log->congestion) {
		log->congestion = calloc(1, sizeof(*log->congestion) + links * sizeof(float));
		if (log->congestion)
			log->congestion->link_count = links;
	}
	return log->congestion;
}

void log_take_events(struct port_log *log, const struct endport *port, const ib_cong_log_t *data,
		     u64 now)
{
	/* Both types of log have the counter in the same place. */
	unsigned int counter = cl_ntoh16(data->log_details.log_sw.event_counter);
	u64 unread_ns = log->read_at ? now - log->read_at + POWERCC_CLOCK_SLACK_NS : U64_MAX;
	struct event events[SWITCH_EVENTS];
	struct congestion *congestion;
	size_t count;

	if (data->log_type != (is_switch(port) ? LOG_TYPE_SWITCH : LOG_TYPE_CA))
		return;
	log->read_at = now;
	log->events += counter;
	congestion = counter ? congestion_of(log, port) : NULL;
	if (!congestion)
		return;

	congestion_decay(congestion, now);
	congestion->weight += (float)counter;
	weigh_links(congestion, data->log_details.log_sw.port_map, counter);

	count = is_switch(port) ? decode_switch(events, data) : decode_ca(events, data, port);
	count = keep_new(events, count, counter, powercc_min(unread_ns / CC_TICK_NS, INT32_MAX));
	for (size_t i = 0; i < count; i++) {
		struct logged_flow *flow = find_flow(congestion, &events[i].flow);
		u64 age_ns = powercc_min((u64)events[i].age * CC_TICK_NS, now);

		/* The entries are a sample of what was counted. */
		flow->weight += (float)counter / (float)count;
		flow->entries++;
		flow->last_seen = powercc_max(flow->last_seen, now - age_ns);
	}
}
