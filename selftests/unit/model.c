// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "model.h"
#include "random.h"

#define RESPONSES_MAX 65536
/* As a token bucket does. It hides the first packets of a queue from the senders. */
#define BURST_PACKETS 3
#define TIMEOUT_NS (67 * NSEC_PER_MSEC)

struct flow {
	struct powercc_sender sender;
	u64 awake_ns; /* it sends nothing earlier */
	u64 heard_ns;
	u64 expected; /* by the receiver */
	bool nak_sent;
	u64 measured_packets;
};

/* CUBIC where it acts like Reno: a window that grows by the round, and is cut on a loss. */
#define RIVAL_STEP_PACKETS 0.75
#define RIVAL_CUT 0.7

struct rival {
	double window;
	u64 sent, answered;
	u64 cut_seq; /* a loss before this is no news */
	u64 measured_packets;
};

struct response {
	u64 time_ns;
	struct flow *flow; /* NULL for the rival, whose NAK is for one packet */
	u64 seq;
	bool nak;
};

static struct run {
	const struct model *model;
	struct powercc_params params;
	struct flow flows[MODEL_FLOWS_MAX];
	struct rival rival;
	struct response responses[RESPONSES_MAX];
	u64 head, tail;
	u64 link_free_ns;
	u64 stall_start_ns, stall_end_ns;
	u64 sent, dropped, arrivals;
	double queue_sum;
} run;

/* When the receiver's host gets to a packet that arrives at @time_ns. */
static u64 after_stall(u64 time_ns)
{
	const struct model *model = run.model;

	if (!model->stalled_share)
		return time_ns;
	while (run.stall_end_ns < time_ns) {
		double free_ns = drand48() * model->stall_max_ns * (1 / model->stalled_share - 1);

		run.stall_start_ns = run.stall_end_ns + (u64)free_ns;
		run.stall_end_ns = run.stall_start_ns + random_between(0, model->stall_max_ns);
	}
	return time_ns >= run.stall_start_ns ? run.stall_end_ns : time_ns;
}

static void receive(struct flow *flow, u64 seq, bool asks_ack, u64 time_ns)
{
	const struct model *model = run.model;
	bool changed = model->changed_delay_ns && time_ns >= model->change_ns;
	bool nak = seq > flow->expected;
	bool responds = nak ? !flow->nak_sent : asks_ack || seq < flow->expected;

	flow->nak_sent = nak;
	if (seq == flow->expected) {
		flow->expected++;
		flow->measured_packets += time_ns >= model->measure_from_ns;
	}
	if (responds) {
		time_ns = after_stall(time_ns) + random_between(0, model->noise_ns) +
			  (changed ? model->changed_delay_ns : model->delay_ns);
		run.responses[run.tail++ % RESPONSES_MAX] =
			(struct response){ time_ns, flow, flow->expected, nak };
	}
}

/* Returns when the packet has crossed the link, or 0 if it is dropped. */
static u64 enqueue(u64 now_ns)
{
	u64 packet_ns = powercc_send_time_ns(MODEL_PACKET_BYTES, run.model->link_bps);
	u64 queue = (powercc_excess(run.link_free_ns, now_ns) + packet_ns - 1) / packet_ns;

	run.sent++;
	if (now_ns >= run.model->measure_from_ns) {
		run.arrivals++;
		run.queue_sum += queue;
	}
	if (queue >= run.model->buffer_packets) {
		run.dropped++;
		return 0;
	}
	run.link_free_ns =
		powercc_max(run.link_free_ns, powercc_excess(now_ns, BURST_PACKETS * packet_ns)) +
		packet_ns;
	return powercc_max(run.link_free_ns, now_ns + 1);
}

static void transmit(struct flow *flow, u64 now_ns)
{
	struct powercc_sender *sender = &flow->sender;
	bool asks_ack = powercc_sender_wants_ack(sender, &run.params, MODEL_PACKET_BYTES, now_ns);
	u64 arrival_ns = enqueue(now_ns);
	u64 seq = sender->snd_nxt;

	if (sender->snd_una == seq)
		flow->heard_ns = now_ns;
	if (asks_ack)
		powercc_sender_asked(sender, &run.params, seq, now_ns);
	powercc_sender_sent(sender, seq, MODEL_PACKET_BYTES, now_ns);
	if (arrival_ns)
		receive(flow, seq, asks_ack, arrival_ns);
}

static void rival_transmit(u64 now_ns)
{
	struct rival *rival = &run.rival;

	while (rival->sent - rival->answered < rival->window && now_ns < run.model->rival_to_ns) {
		bool lost = !enqueue(now_ns);
		u64 time_ns = powercc_max(run.link_free_ns, now_ns) + run.model->delay_ns;

		rival->measured_packets += !lost && now_ns >= run.model->measure_from_ns;
		run.responses[run.tail++ % RESPONSES_MAX] =
			(struct response){ time_ns, NULL, rival->sent++, lost };
	}
}

static void rival_respond(const struct response *response, u64 now_ns)
{
	struct rival *rival = &run.rival;

	rival->answered++;
	if (!response->nak) {
		rival->window += rival->cut_seq ? RIVAL_STEP_PACKETS / rival->window : 1;
	} else if (response->seq >= rival->cut_seq) {
		rival->window = 1 + (rival->window - 1) * RIVAL_CUT;
		rival->cut_seq = rival->sent;
	}
	rival_transmit(now_ns);
}

static void respond(const struct response *response, u64 now_ns)
{
	struct powercc_sender *sender = &response->flow->sender;

	response->flow->heard_ns = now_ns;
	if (!powercc_sender_expects(sender, response->seq))
		return;
	if (response->nak)
		powercc_sender_nak(sender, &run.params, response->seq, now_ns);
	else
		powercc_sender_ack(
			sender, &run.params,
			&(struct powercc_ack){ .now_ns = now_ns, .ack_seq = response->seq });
}

static u64 next_action_ns(const struct flow *flow)
{
	if (!powercc_sender_window_open(&flow->sender, &run.params))
		return flow->heard_ns + TIMEOUT_NS;
	return powercc_max(powercc_sender_next_send_ns(&flow->sender, &run.params), flow->awake_ns);
}

static u64 step(u64 now_ns)
{
	const struct response *response = &run.responses[run.head % RESPONSES_MAX];
	u64 first_ns = run.head < run.tail ? response->time_ns : U64_MAX;
	struct flow *first = NULL;

	for (struct flow *flow = run.flows; flow < run.flows + run.model->flows; flow++) {
		u64 time_ns = next_action_ns(flow);

		if (time_ns < first_ns) {
			first_ns = time_ns;
			first = flow;
		}
	}

	now_ns = powercc_max(now_ns, first_ns);
	if (!first) {
		run.head++;
		(response->flow ? respond : rival_respond)(response, now_ns);
	} else if (powercc_sender_window_open(&first->sender, &run.params)) {
		transmit(first, now_ns);
	} else {
		powercc_sender_rewind(&first->sender, first->sender.snd_una, false);
		powercc_law_loss(&first->sender.law, &run.params);
	}
	return now_ns;
}

struct model_result model_run(const struct model *model)
{
	const struct powercc_choices defaults = {};
	double capacity =
		(double)powercc_bytes_in(model->end_ns - model->measure_from_ns, model->link_bps) /
		MODEL_PACKET_BYTES;
	double sum = 0, squares = 0;

	memset(&run, 0, sizeof(run));
	run.model = model;
	run.rival.window = 10;
	powercc_resolve(&run.params, &defaults,
			model->line_rate_bps ? model->line_rate_bps : model->link_bps);
	run.params.rtt_floor_ns = model->hardware ? 0 : POWERCC_SOFT_RTT_FLOOR_NS;
	for (int i = 0; i < model->flows; i++) {
		powercc_sender_init(&run.flows[i].sender, &run.params, 0);
		run.flows[i].awake_ns = powercc_quantum_ns(&run.params) + i * model->join_gap_ns +
					random_between(0, model->delay_ns / 4);
	}

	for (u64 now_ns = 0; now_ns < model->end_ns; now_ns = step(now_ns)) {
		if (!run.rival.sent && now_ns >= model->rival_from_ns)
			rival_transmit(now_ns);
	}

	for (int i = 0; i < model->flows; i++) {
		sum += run.flows[i].measured_packets;
		squares += (double)run.flows[i].measured_packets * run.flows[i].measured_packets;
	}
	return (struct model_result){
		.use = sum / capacity,
		.rival_use = run.rival.measured_packets / capacity,
		.dropped = (double)run.dropped / run.sent,
		.mean_queue = run.queue_sum / run.arrivals,
		.jain = sum * sum / (model->flows * squares),
	};
}
