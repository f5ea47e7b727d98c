// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "pacer.h"

/* The fewest packets that are worth gathering for one timer. Slower ones are paced one by one. */
#define BATCH_PACKETS_MIN 3

/* The law multiplies the bounds of its rate by this, as the settings are for each QP. */
static u64 lines_of(const struct powercc_pacer *pacer)
{
	return powercc_max(pacer->busy_qps, 1) * pacer->limits.lines;
}

/* A host with a floor under its RTTs is short of CPU, and a timer or an ACK costs it a packet's time. */
static u32 quantum_ns(const struct powercc_pacer *pacer)
{
	u32 time_ns = (u32)powercc_min(pacer->params.rtt_floor_ns, POWERCC_SOFT_RTT_FLOOR_NS) /
		      POWERCC_SAMPLES_PER_RTT;

	if (powercc_bytes_in(time_ns, pacer->law.rate_bps) <
	    BATCH_PACKETS_MIN * POWERCC_NOMINAL_PACKET_BYTES)
		return 0;
	return time_ns;
}

/* Until there is an RTT, the first window stands for it. The published profiles have no such window. */
static u64 sample_bytes(const struct powercc_pacer *pacer)
{
	u64 time_ns = powercc_max(pacer->law.base_rtt_ns / POWERCC_SAMPLES_PER_RTT,
				  (u64)pacer->quantum_ns * POWERCC_SAMPLES_PER_RTT);

	if (powercc_pacer_has_rtt(pacer))
		return powercc_bytes_in(powercc_max(time_ns, pacer->limits.batch_ns),
					pacer->law.rate_bps);
	if (powercc_is_adaptive(&pacer->params))
		return pacer->window_bytes / POWERCC_SAMPLES_PER_RTT;
	return BATCH_PACKETS_MIN * POWERCC_NOMINAL_PACKET_BYTES;
}

void powercc_pacer_read_law(struct powercc_pacer *pacer)
{
	const struct powercc_law *law = &pacer->law;
	u64 turn_ns;

	pacer->window_bytes = powercc_law_window_bytes(law, &pacer->params);
	pacer->burst_ns =
		powercc_send_time_ns(powercc_law_burst_bytes(law, &pacer->params), law->rate_bps);
	pacer->quantum_ns = quantum_ns(pacer);
	pacer->sample_bytes = sample_bytes(pacer);
	turn_ns = powercc_max(pacer->quantum_ns, pacer->limits.batch_ns);
	pacer->turn_bytes = powercc_max(
		powercc_min(powercc_bytes_in(turn_ns, law->rate_bps), pacer->sample_bytes),
		POWERCC_NOMINAL_PACKET_BYTES / 2);
}

void powercc_pacer_init(struct powercc_pacer *pacer, enum powercc_direction direction,
			const struct powercc_params *params, struct powercc_backend_limits limits)
{
	*pacer = (struct powercc_pacer){ .direction = direction, .limits = limits };
	powercc_pacer_configure(pacer, params, true);
}

void powercc_pacer_configure(struct powercc_pacer *pacer, const struct powercc_params *params,
			     bool restart)
{
	pacer->params = *params;
	/* A port that is faster than it says moves only the upper bound. */
	pacer->params.min_rate_bps = powercc_div(params->min_rate_bps, pacer->limits.lines);
	if (restart) {
		powercc_law_init(&pacer->law, params);
		pacer->acked_bytes = pacer->sent_bytes;
		pacer->gone_bytes = pacer->sent_bytes;
		pacer->delivered_bytes = 0;
		pacer->paced_ns = 0;
		pacer->paced_bytes = 0;
		pacer->rtt_ns = 0;
		pacer->resumed = true;
	}
	powercc_law_bound(&pacer->law, &pacer->params, lines_of(pacer));
	powercc_pacer_read_law(pacer);
}

u64 powercc_pacer_rate_due_ns(const struct powercc_pacer *pacer)
{
	return pacer->paced_ns +
	       powercc_send_time_ns(pacer->paced_bytes + pacer->passed_bytes, pacer->law.rate_bps);
}

u64 powercc_pacer_loss_ns(const struct powercc_pacer *pacer)
{
	return POWERCC_LOSS_RTTS *
	       powercc_max(pacer->rtt_ns, powercc_law_usual_rtt_ns(&pacer->law));
}

/*
 * What fills the window may have been lost, or its QP may be stuck. It may also sit in a queue that
 * has grown since the last sample, so each of a QP's probes waits twice as long as the one before.
 */
static u64 probe_ns(const struct powercc_pacer *pacer)
{
	u32 doublings = 1 + (pacer->first ? pacer->first->probes : 0);

	if (!powercc_pacer_has_rtt(pacer))
		return pacer->active_ns + POWERCC_GAP_MAX_NS;
	return pacer->active_ns + (powercc_pacer_loss_ns(pacer) << doublings);
}

u64 powercc_pacer_due_ns(const struct powercc_pacer *pacer)
{
	/* Each QP gets its turn within the longest gap, and they never all send at once for that. */
	u64 latest_ns = pacer->active_ns + (u32)pacer->limits.gap_ns / (pacer->waiting_qps ?: 1);
	u64 due_ns = powercc_pacer_rate_due_ns(pacer);

	if (pacer->params.observe_only)
		return 0;
	if (!powercc_pacer_window_open(pacer))
		due_ns = powercc_max(due_ns, probe_ns(pacer));
	return powercc_min(due_ns, latest_ns);
}

u64 powercc_pacer_wake_ns(const struct powercc_pacer *pacer)
{
	if (!pacer->first)
		return U64_MAX;
	return powercc_pacer_due_ns(pacer) +
	       (powercc_pacer_window_open(pacer) ? pacer->quantum_ns : 0);
}

bool powercc_pacer_resume(struct powercc_pacer *pacer, struct powercc_queue *queue, u64 now_ns)
{
	u64 idle_ns = powercc_excess(now_ns, pacer->active_ns);

	if (queue->busy)
		return false;

	queue->busy = true;
	/* A QP that has failed without a word counts as busy until it is destroyed. */
	if (pacer->busy_qps++ && idle_ns < POWERCC_RTT_MAX_NS)
		return false;

	/* Waiting for the rate is no pause. */
	idle_ns = powercc_min(idle_ns, powercc_excess(now_ns, powercc_pacer_rate_due_ns(pacer)));
	if (!powercc_law_resume(&pacer->law, &pacer->params, idle_ns, pacer->limits.lines))
		return false;

	pacer->resumed = true;
	pacer->rtt_ns = 0;
	powercc_pacer_read_law(pacer);
	return true;
}

void powercc_pacer_rest(struct powercc_pacer *pacer, struct powercc_queue *queue, u64 now_ns)
{
	if (queue->busy && !--pacer->busy_qps)
		pacer->active_ns = powercc_max(pacer->active_ns, now_ns);
	queue->busy = false;
}

/* Deficit round robin, from @queue on. A QP that is alone owes nobody. */
static void give_turn(struct powercc_pacer *pacer, struct powercc_queue *queue)
{
	if (queue->next == queue)
		queue->credit_bytes = (s64)pacer->turn_bytes;
	for (; queue->credit_bytes <= 0; queue = queue->next)
		queue->credit_bytes += (s64)pacer->turn_bytes;
	pacer->first = queue;
}

/* A QP that sends seldom goes first, so that its small messages do not wait for bulk QPs. */
void powercc_pacer_join(struct powercc_pacer *pacer, struct powercc_queue *queue)
{
	struct powercc_queue *first = pacer->first;

	if (queue->next)
		return;

	queue->next = first ?: queue;
	queue->prev = first ? first->prev : queue;
	queue->next->prev = queue;
	queue->prev->next = queue;
	pacer->waiting_qps++;
	pacer->backlogged = true;
	if (queue->credit_bytes >= 0)
		queue->credit_bytes = (s64)pacer->turn_bytes;
	if (!first || queue->end_bytes < first->end_bytes)
		give_turn(pacer, queue);
}

void powercc_pacer_leave(struct powercc_pacer *pacer, struct powercc_queue *queue)
{
	struct powercc_queue *next = queue->next;

	if (!next)
		return;

	queue->prev->next = next;
	next->prev = queue->prev;
	queue->next = NULL;
	if (!--pacer->waiting_qps)
		pacer->first = NULL;
	else if (pacer->first == queue)
		give_turn(pacer, next);
}

/* When a request that was due at @due_ns counts as having left. Up to @credit_ns is made up. */
static u64 departure_ns(u64 due_ns, u64 credit_ns, u64 now_ns)
{
	return powercc_clamp(due_ns, powercc_excess(now_ns, credit_ns), now_ns);
}

void powercc_cap_charge(struct powercc_cap *cap, const struct powercc_pacer *pacer, u64 bytes,
			u64 now_ns)
{
	cap->due_ns = departure_ns(cap->due_ns, pacer->limits.lateness_ns, now_ns) +
		      powercc_send_time_ns(bytes, cap->rate_bps);
}

void powercc_pacer_use_turn(struct powercc_pacer *pacer, struct powercc_queue *queue, u64 bytes)
{
	if (!queue->next)
		return;

	queue->credit_bytes -= (s64)bytes;
	give_turn(pacer, pacer->first);
}

void powercc_pacer_charge(struct powercc_pacer *pacer, struct powercc_queue *queue, u64 bytes,
			  u64 now_ns)
{
	u64 due_ns = powercc_pacer_rate_due_ns(pacer);
	bool probes = !powercc_pacer_window_open(pacer);

	pacer->paced_ns = departure_ns(
		due_ns, powercc_max(pacer->burst_ns, pacer->limits.lateness_ns), now_ns);
	pacer->paced_bytes = bytes;
	pacer->passed_bytes = 0;
	pacer->active_ns = now_ns;
	queue->probes += probes && queue->probes < POWERCC_RECENT_EVENTS;
	/* A probe, or a request that only the longest gap has let go, is a whole turn. */
	powercc_pacer_use_turn(pacer, queue,
			       probes || now_ns < due_ns ? powercc_max(bytes, pacer->turn_bytes) :
							   bytes);
}

void powercc_pacer_send(struct powercc_pacer *pacer, struct powercc_queue *queue, u64 bytes,
			u64 packet_bytes, enum powercc_answer answer)
{
	pacer->full_bytes = powercc_max(
		packet_bytes, pacer->full_bytes - pacer->full_bytes / POWERCC_RECENT_EVENTS);
	pacer->sent_bytes += bytes;
	queue->end_bytes = pacer->sent_bytes;
	if (answer != POWERCC_UNANSWERED)
		pacer->asked_bytes = pacer->sent_bytes;
	if (answer == POWERCC_TIMED) {
		pacer->timed_bytes = pacer->sent_bytes;
		pacer->resumed = false;
	}
}

void powercc_pacer_describe(const struct powercc_pacer *pacer, struct powercc_ack *ack)
{
	ack->snd_nxt = pacer->sent_bytes;
	ack->qps = lines_of(pacer);
}

bool powercc_pacer_sample(struct powercc_pacer *pacer, struct powercc_ack *ack)
{
	u64 round_end = pacer->law.round_end;
	bool new_rate;

	powercc_pacer_describe(pacer, ack);
	ack->bytes = pacer->delivered_bytes;
	ack->ecn = pacer->marked;
	/* A QP that is only observed never waits, but its reported rate should rise. */
	ack->app_limited |= !pacer->backlogged && !pacer->params.observe_only;
	new_rate = powercc_law_ack(&pacer->law, &pacer->params, *ack);

	pacer->delivered_bytes = 0;
	pacer->rtt_ns = ack->rtt_ns;
	pacer->marked &= !new_rate;
	if (pacer->law.round_end != round_end)
		pacer->backlogged = pacer->first;
	powercc_pacer_read_law(pacer);
	return new_rate;
}

void powercc_pacer_cut(struct powercc_pacer *pacer)
{
	pacer->cut_bytes = pacer->sent_bytes;
	powercc_law_loss(&pacer->law, &pacer->params, lines_of(pacer));
	powercc_pacer_read_law(pacer);
}
