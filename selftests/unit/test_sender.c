// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Pacing, the window, go-back-N, RTT samples and turns. A packet is 1,000 bytes and takes 1 us. */
#include "unit.h"

#define QPS 4
#define FIRST_SEQ 100

static struct powercc_pacer pacers[POWERCC_DIRECTIONS];
static struct powercc_pacer *const pacer = &pacers[POWERCC_OUTBOUND];
static struct powercc_pacer *const inbound = &pacers[POWERCC_INBOUND];
static struct powercc_sender senders[QPS];
static struct powercc_sender *const sender = senders;

static void start_with(const struct powercc_params *params)
{
	powercc_packet_pacers_init(pacers, params, 0);
	for (int i = 0; i < QPS; i++)
		powercc_sender_init(&senders[i], pacers, FIRST_SEQ, params->line_rate_bps);
}

static void start(u64 base_rtt_ns)
{
	struct powercc_params params = defaults(POWERCC_PROFILE_ORIGINAL, 8 * GBIT);

	params.base_rtt_ns = base_rtt_ns;
	start_with(&params);
}

static void start_adaptive(void)
{
	const struct powercc_params params = defaults(POWERCC_PROFILE_ADAPTIVE, 8 * GBIT);

	start_with(&params);
}

static struct powercc_request next_request(const struct powercc_sender *qp, u64 bytes)
{
	return (struct powercc_request){ .seq = qp->snd_nxt, .bytes = bytes, .packets = 1 };
}

static void send_bytes(struct powercc_sender *qp, u64 bytes, u64 now_ns, bool asks_ack)
{
	struct powercc_request request = next_request(qp, bytes);

	request.asks_ack = asks_ack;
	powercc_sender_resume(qp, POWERCC_OUTBOUND, now_ns);
	powercc_sender_sent(qp, &request, now_ns);
}

static void send_next(u64 now_ns, bool asks_ack)
{
	send_bytes(sender, 1000, now_ns, asks_ack);
}

/* Sends the packet if it may leave. */
static enum powercc_verdict offer(struct powercc_sender *qp, u64 now_ns)
{
	const struct powercc_request request = next_request(qp, 1000);
	enum powercc_verdict verdict;

	powercc_sender_resume(qp, POWERCC_OUTBOUND, now_ns);
	verdict = powercc_sender_offer(qp, &request, now_ns);
	if (verdict != POWERCC_WAIT)
		send_bytes(qp, request.bytes, now_ns, verdict != POWERCC_SEND);
	return verdict;
}

static struct powercc_ack ack_on(struct powercc_sender *qp, u64 ack_seq, u64 now_ns)
{
	struct powercc_ack ack = { .now_ns = now_ns };

	powercc_sender_ack(qp, POWERCC_OUTBOUND, ack_seq, now_ns, &ack);
	return ack;
}

/* Returns the RTT sample, or 0. */
static u64 ack_rtt(struct powercc_sender *qp, u64 ack_seq, u64 now_ns)
{
	return ack_on(qp, ack_seq, now_ns).rtt_ns;
}

static u64 ack(u64 ack_seq, u64 now_ns)
{
	return ack_rtt(sender, ack_seq, now_ns);
}

static bool nak(struct powercc_sender *qp, u64 seq, u64 now_ns)
{
	return powercc_sender_nak(qp, POWERCC_OUTBOUND, seq,
				  &(struct powercc_ack){ .now_ns = now_ns });
}

static bool time_out(u64 now_ns)
{
	return powercc_sender_timeout(sender, POWERCC_OUTBOUND, sender->snd_una,
				      &(struct powercc_ack){ .now_ns = now_ns });
}

/* Gives adaptive an RTT of 100 us, by 1 ms. */
static void measure_path(void)
{
	start_adaptive();
	send_next(900 * US, true);
	assert_int_equal(ack(FIRST_SEQ + 1, MS), 100 * US);
}

TEST(a_new_rate_moves_the_next_packet)
{
	start(10 * US);
	send_next(50 * US, true);
	assert_int_equal(powercc_pacer_due_ns(pacer), 51 * US);
	pacer->law.rate_bps /= 4;
	assert_int_equal(powercc_pacer_due_ns(pacer), 54 * US);
}

TEST(a_full_window_blocks_sending)
{
	start(3 * US);
	for (int i = 0; i < 3; i++) {
		assert_true(powercc_pacer_window_open(pacer));
		send_next(i * US, true);
	}
	assert_int_equal(offer(sender, 3 * US), POWERCC_WAIT);
	ack(101, 3 * US);
	assert_int_equal(sender->lanes[POWERCC_OUTBOUND].inflight_bytes, 2000);
	assert_true(powercc_pacer_window_open(pacer));
}

TEST(a_full_window_is_probed_after_four_rtts_and_then_eight)
{
	start(10 * US);
	send_next(0, true);
	ack(101, 10 * US);
	for (int i = 11; i <= 20; i++)
		send_next(i * US, true);
	assert_int_equal(offer(sender, 60 * US - 1), POWERCC_WAIT);
	assert_int_equal(offer(sender, 60 * US), POWERCC_PROBE);
	assert_int_equal(offer(sender, 140 * US - 1), POWERCC_WAIT);
	assert_int_equal(offer(sender, 140 * US), POWERCC_PROBE);
}

TEST(window_never_blocks_with_no_ack_on_its_way)
{
	start(100 * US);
	send_next(0, true);
	for (int i = 1; i < 20; i++)
		send_next(i * US, false);
	ack(101, 100 * US);
	pacer->law.rate_bps = pacer->params.min_rate_bps;
	powercc_pacer_read_law(pacer);

	assert_int_equal(offer(sender, 200 * US), POWERCC_SEND_WITH_ACKREQ);
	assert_false(powercc_pacer_window_open(pacer));
}

TEST(sparse_acks_time_the_right_packet)
{
	start(100 * US);
	for (int i = 0; i < 12; i++)
		send_next(i * US, i % 4 == 3);
	assert_int_equal(ack(108, 37 * US), 30 * US);
	assert_int_equal(ack(110, 38 * US), 0);
	assert_int_equal(ack(112, 42 * US), 31 * US);
	assert_int_equal(sender->lanes[POWERCC_OUTBOUND].inflight_bytes, 0);
}

TEST(a_short_packet_among_long_ones_is_not_timed)
{
	u64 seq = 102;

	start_adaptive();
	send_next(0, false);
	send_bytes(sender, 100, US, true);
	assert_int_equal(ack(seq, 10 * US), 0);

	do {
		send_bytes(sender, 100, seq * MS, true);
		seq++;
		assert_true(seq < 150);
	} while (!ack(seq, seq * MS));
}

TEST(a_nak_starts_go_back_n_and_is_an_ack_event)
{
	start(10 * US);
	for (int i = 0; i < 5; i++)
		send_next(i * US, true);
	ack(101, 10 * US);
	assert_true(nak(sender, 102, 13 * US));
	assert_int_equal(sender->snd_nxt, 102);
	assert_int_equal(pacer->acked_bytes, pacer->sent_bytes);
	assert_int_equal(pacer->law.last_ack_ns, 13 * US);
}

TEST(a_packet_that_a_nak_asked_for_gives_a_sample_of_at_least_the_base_rtt)
{
	measure_path();
	for (int i = 0; i < 3; i++)
		send_next(MS, true);
	nak(sender, 101, 1100 * US);
	send_next(1100 * US, true);
	assert_int_equal(ack(102, 1110 * US), 100 * US);
	send_next(1110 * US, true);
	assert_int_equal(ack(103, 1240 * US), 130 * US);
}

TEST(a_timeout_under_the_rtt_is_no_loss_and_the_first_copy_is_timed)
{
	u64 rate_bps;

	measure_path();
	rate_bps = pacer->law.rate_bps;
	send_next(MS, true);
	assert_false(time_out(MS + 80 * US));
	assert_int_equal(pacer->law.rate_bps, rate_bps);
	assert_int_equal(pacer->sent_bytes - pacer->acked_bytes, 1000);

	send_next(MS + 80 * US, true);
	assert_int_equal(ack(102, MS + 100 * US), 100 * US);
	assert_int_equal(pacer->acked_bytes, pacer->sent_bytes);
}

TEST(after_a_needless_timeout_an_ack_frees_only_what_it_covers)
{
	measure_path();
	for (int i = 0; i < 3; i++)
		send_next(MS + i * US, true);
	assert_false(time_out(MS + 80 * US));

	assert_int_equal(ack(102, MS + 100 * US), 100 * US);
	assert_int_equal(pacer->sent_bytes - pacer->acked_bytes, 2000);
	ack(104, MS + 102 * US);
	assert_int_equal(pacer->acked_bytes, pacer->sent_bytes);
}

TEST(a_copy_sent_long_after_a_needless_timeout_gives_a_sample)
{
	measure_path();
	for (int i = 0; i < 3; i++)
		send_next(MS + i * US, true);
	assert_false(time_out(MS + 80 * US));

	/* The next packet is to be timed. */
	pacer->timed_bytes = 0;
	send_next(5 * MS, true);
	assert_int_equal(ack(102, 5 * MS + 130 * US), 130 * US);
}

TEST(a_timeout_after_two_silent_rtts_is_a_loss)
{
	u64 silent_ns;

	measure_path();
	silent_ns = 2 * powercc_law_usual_rtt_ns(&pacer->law);
	send_next(MS, true);
	assert_false(time_out(MS + silent_ns - 1));
	assert_true(time_out(MS + silent_ns));
	assert_int_equal(pacer->law.state, POWERCC_STATE_RECOVERY);
}

TEST(an_ack_that_comes_before_the_copy_has_left_gives_a_sample)
{
	measure_path();
	send_next(MS, true);
	assert_true(time_out(1500 * US));
	assert_int_equal(ack(102, 1600 * US), 600 * US);
}

TEST(a_timeout_with_nothing_in_flight_is_no_loss)
{
	measure_path();
	assert_false(time_out(NSEC_PER_SEC));
}

TEST(a_qp_that_never_answers_cuts_once_and_then_keeps_out_of_the_way)
{
	u64 rate_bps;

	measure_path();
	send_next(MS, true);
	assert_true(time_out(70 * MS));
	rate_bps = pacer->law.rate_bps;
	for (u64 now_ns = 70 * MS; now_ns < NSEC_PER_SEC; now_ns += 140 * MS) {
		assert_int_not_equal(offer(sender, now_ns), POWERCC_WAIT);
		assert_int_equal(offer(sender, now_ns + MS), POWERCC_WAIT);
		assert_null(pacer->first);
		assert_int_equal(pacer->busy_qps, 0);
		assert_false(time_out(now_ns + 70 * MS));
	}
	assert_int_equal(pacer->law.rate_bps, rate_bps);
}

TEST(a_failed_qp_does_not_keep_its_peer_from_forgetting)
{
	measure_path();
	send_next(MS, true);
	assert_true(powercc_sender_resume(&senders[1], POWERCC_OUTBOUND, 2 * NSEC_PER_SEC));
}

TEST(a_nak_for_a_packet_of_the_last_round_commits_nothing)
{
	start(10 * US);
	for (int i = 0; i < 5; i++)
		send_next(i * US, true);
	ack(101, 10 * US);
	send_next(11 * US, true);
	pacer->law.committed_bps /= 2;
	nak(sender, 102, 13 * US);
	assert_int_equal(pacer->law.committed_bps, 4 * GBIT);
}

TEST(an_ack_that_waited_for_its_qp_to_be_found_keeps_its_rtt)
{
	struct powercc_ack late = { .now_ns = 5 * MS };

	start_adaptive();
	send_next(900 * US, true);
	powercc_sender_ack(sender, POWERCC_OUTBOUND, FIRST_SEQ + 1, MS, &late);
	assert_int_equal(late.rtt_ns, 100 * US);
}

TEST(qps_share_the_first_window)
{
	u64 packets = 0;

	start_adaptive();
	for (u64 now_ns = 0; now_ns < MS; now_ns += US) {
		for (int i = 0; i < QPS; i++)
			packets += offer(&senders[i], now_ns) != POWERCC_WAIT;
	}
	assert_int_equal(packets, powercc_law_window_bytes(&pacer->law, &pacer->params) / 1000 + 1);
	for (int i = 0; i < QPS; i++)
		assert_in_range(senders[i].snd_nxt - FIRST_SEQ, packets / QPS, packets / QPS + 1);
}

TEST(a_new_qp_finds_the_path_measured)
{
	measure_path();
	for (int i = 0; i < 16; i++)
		assert_int_not_equal(offer(&senders[1], MS + 90 * US + i * US), POWERCC_WAIT);
	assert_int_equal(pacer->law.base_rtt_ns, 100 * US);
}

TEST(an_ack_on_one_qp_opens_the_window_that_a_silent_one_filled)
{
	start_adaptive();
	for (int i = 0; i < 20; i++)
		send_next(i * US, true);
	send_bytes(&senders[1], 1000, 20 * US, true);
	assert_false(powercc_pacer_window_open(pacer));
	ack_on(&senders[1], FIRST_SEQ + 1, 100 * US);
	assert_true(powercc_pacer_window_open(pacer));
}

TEST(one_overflow_on_several_qps_is_one_loss)
{
	measure_path();
	for (int i = 1; i < QPS; i++)
		send_bytes(&senders[i], 1000, MS, true);
	assert_true(nak(&senders[1], FIRST_SEQ, 1100 * US));
	assert_false(nak(&senders[2], FIRST_SEQ, 1100 * US));

	send_bytes(&senders[2], 1000, 1100 * US, true);
	assert_true(nak(&senders[2], FIRST_SEQ, 1200 * US));
}

TEST(a_wait_for_another_qps_turn_counts_as_backlog)
{
	start(100 * US);
	send_next(0, true);
	assert_int_equal(offer(&senders[1], 0), POWERCC_WAIT);
	assert_int_equal(offer(&senders[2], 0), POWERCC_WAIT);
	assert_ptr_equal(powercc_first_sender(pacer), &senders[1]);

	send_bytes(&senders[1], 1000, US, true);
	assert_int_equal(offer(&senders[1], 2 * US), POWERCC_WAIT);
	assert_false(ack_on(&senders[1], FIRST_SEQ + 1, 100 * US).app_limited);
}

TEST(a_capped_qp_does_not_hold_up_the_others)
{
	start(100 * US);
	sender->cap.rate_bps = 80 * MBIT;
	assert_int_not_equal(offer(sender, MS), POWERCC_WAIT);
	assert_int_equal(offer(sender, MS + US), POWERCC_WAIT);
	assert_int_equal(sender->wake_ns, MS + 100 * US);
	assert_int_not_equal(offer(&senders[1], MS + US), POWERCC_WAIT);
}

TEST(a_qp_sends_after_the_longest_gap_whatever_the_rate)
{
	start(100 * US);
	sender->cap.rate_bps = POWERCC_RATE_MIN_BPS;
	send_bytes(sender, 4096, NSEC_PER_SEC, true);
	assert_int_equal(offer(sender, NSEC_PER_SEC + 100 * MS - 1), POWERCC_WAIT);
	assert_int_equal(offer(sender, NSEC_PER_SEC + 100 * MS), POWERCC_SEND_WITH_ACKREQ);
}

TEST(only_a_fast_peer_with_a_floor_gathers_bursts)
{
	start(10 * US);
	powercc_pacer_read_law(pacer);
	assert_int_equal(pacer->quantum_ns, 0);
	pacer->params.rtt_floor_ns = 40 * US;
	powercc_pacer_read_law(pacer);
	assert_int_equal(pacer->quantum_ns, 10 * US);
	pacer->law.rate_bps = 2 * GBIT;
	powercc_pacer_read_law(pacer);
	assert_int_equal(pacer->quantum_ns, 0);
}

/* Asks for a READ of four packets if it may. */
static enum powercc_verdict offer_read(struct powercc_sender *qp, u64 now_ns)
{
	const struct powercc_request request = { qp->snd_nxt, 4000, 4, .asks_ack = true };
	enum powercc_verdict verdict;

	powercc_sender_resume(qp, POWERCC_INBOUND, now_ns);
	verdict = powercc_sender_offer(qp, &request, now_ns);
	if (verdict != POWERCC_WAIT)
		powercc_sender_sent(qp, &request, now_ns);
	return verdict;
}

static u64 respond(struct powercc_sender *qp, u64 ack_seq, u64 now_ns)
{
	struct powercc_ack ack = { .now_ns = now_ns };

	powercc_sender_ack(qp, POWERCC_INBOUND, ack_seq, now_ns, &ack);
	return ack.rtt_ns;
}

TEST(reads_that_fill_their_window_hold_up_no_write)
{
	u64 now_ns = MS;

	start_adaptive();
	while (offer_read(sender, now_ns) != POWERCC_WAIT)
		now_ns += 4 * US;
	assert_false(powercc_pacer_window_open(inbound));
	assert_ptr_equal(powercc_first_sender(inbound), sender);
	assert_int_not_equal(offer(&senders[1], now_ns), POWERCC_WAIT);
}

TEST(each_direction_gets_its_own_samples_and_losses)
{
	u64 rate_bps;

	measure_path();
	rate_bps = pacer->law.rate_bps;
	offer_read(sender, MS);
	assert_int_equal(respond(sender, FIRST_SEQ + 2, 1500 * US), 500 * US);
	assert_int_equal(inbound->rtt_ns, 500 * US);
	assert_int_equal(pacer->rtt_ns, 100 * US);

	assert_true(powercc_sender_nak(sender, POWERCC_INBOUND, FIRST_SEQ + 2,
				       &(struct powercc_ack){ .now_ns = 2 * MS }));
	assert_int_equal(inbound->cut_bytes, 4000);
	assert_int_equal(pacer->cut_bytes, 0);
	assert_int_equal(pacer->law.rate_bps, rate_bps);
}

TEST(a_reads_data_acknowledges_the_writes_before_it)
{
	start_adaptive();
	send_next(MS, true);
	offer_read(sender, MS + US);
	send_next(MS + 5 * US, false);
	respond(sender, FIRST_SEQ + 5, 2 * MS);
	powercc_sender_withdraw(sender, 2 * MS);
	assert_false(powercc_pacer_has_rtt(pacer));
	assert_in_range(pacer->acked_bytes, 1000, 1999);
	assert_int_equal(inbound->acked_bytes, 4000);
	assert_int_equal(inbound->busy_qps, 0);
	assert_int_equal(pacer->busy_qps, 1);
}

/* The QPs wait for their turns as the module's do. All that is in flight is answered now and then. */
TEST(qps_that_mix_reads_and_writes_never_stall)
{
	struct powercc_params params = defaults(POWERCC_PROFILE_ADAPTIVE, 8 * GBIT);
	bool reads[QPS] = {};
	u64 now_ns = MS;

	params.min_rate_bps = GBIT;
	start_with(&params);
	for (; now_ns < 100 * MS; now_ns += 5 * US) {
		for (int i = 0; i < QPS; i++) {
			struct powercc_sender *qp = &senders[i];

			if ((reads[i] ? offer_read : offer)(qp, now_ns) != POWERCC_WAIT)
				reads[i] = drand48() < 0.3;
			assert_false(qp->lanes[0].queue.next && qp->lanes[1].queue.next);
			if (drand48() < 0.05)
				(qp->direction ? respond : ack_rtt)(qp, qp->snd_nxt, now_ns + US);
		}
	}
	for (int i = 0; i < QPS; i++) {
		assert_true(senders[i].snd_una > FIRST_SEQ + 1000);
		ack_on(&senders[i], senders[i].snd_nxt, now_ns);
		powercc_sender_withdraw(&senders[i], now_ns);
	}
	for (int way = 0; way < POWERCC_DIRECTIONS; way++) {
		assert_int_equal(pacers[way].gone_bytes, pacers[way].sent_bytes);
		assert_int_equal(pacers[way].busy_qps + pacers[way].waiting_qps, 0);
	}
}

TEST(a_timeout_while_the_ack_request_is_held_is_no_loss)
{
	measure_path();
	send_next(MS, false);
	assert_false(time_out(70 * MS));

	/* The wait for an answer begins when one is asked for. */
	send_next(70 * MS, false);
	send_next(140 * MS, true);
	assert_false(time_out(140 * MS + 100 * US));
	assert_true(time_out(141 * MS));
}

TEST(a_timeout_while_a_retransmission_is_held_is_no_loss)
{
	measure_path();
	send_next(MS, true);
	nak(sender, FIRST_SEQ + 1, 1100 * US);
	time_out(70 * MS);
	assert_false(sender->silent);

	send_next(70 * MS, true);
	assert_int_equal(ack(FIRST_SEQ + 2, 70 * MS + 100 * US), 100 * US);
}

TEST(the_first_packet_is_timed_before_it_can_meet_a_queue)
{
	start_adaptive();
	assert_int_equal(offer(sender, MS), POWERCC_SEND_WITH_ACKREQ);
	assert_int_equal(offer(sender, MS + US), POWERCC_SEND);
}

TEST(stray_acks_are_not_expected)
{
	start(10 * US);
	send_next(0, true);
	assert_false(powercc_sender_expects(sender, 99));
	assert_true(powercc_sender_expects(sender, 101));
	assert_false(powercc_sender_expects(sender, 102));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(a_new_rate_moves_the_next_packet),
		CASE(a_full_window_blocks_sending),
		CASE(a_full_window_is_probed_after_four_rtts_and_then_eight),
		CASE(window_never_blocks_with_no_ack_on_its_way),
		CASE(sparse_acks_time_the_right_packet),
		CASE(a_short_packet_among_long_ones_is_not_timed),
		CASE(a_nak_starts_go_back_n_and_is_an_ack_event),
		CASE(a_packet_that_a_nak_asked_for_gives_a_sample_of_at_least_the_base_rtt),
		CASE(a_timeout_under_the_rtt_is_no_loss_and_the_first_copy_is_timed),
		CASE(after_a_needless_timeout_an_ack_frees_only_what_it_covers),
		CASE(a_copy_sent_long_after_a_needless_timeout_gives_a_sample),
		CASE(a_timeout_after_two_silent_rtts_is_a_loss),
		CASE(an_ack_that_comes_before_the_copy_has_left_gives_a_sample),
		CASE(a_timeout_with_nothing_in_flight_is_no_loss),
		CASE(a_qp_that_never_answers_cuts_once_and_then_keeps_out_of_the_way),
		CASE(a_failed_qp_does_not_keep_its_peer_from_forgetting),
		CASE(a_nak_for_a_packet_of_the_last_round_commits_nothing),
		CASE(an_ack_that_waited_for_its_qp_to_be_found_keeps_its_rtt),
		CASE(qps_share_the_first_window),
		CASE(a_new_qp_finds_the_path_measured),
		CASE(an_ack_on_one_qp_opens_the_window_that_a_silent_one_filled),
		CASE(one_overflow_on_several_qps_is_one_loss),
		CASE(a_wait_for_another_qps_turn_counts_as_backlog),
		CASE(a_capped_qp_does_not_hold_up_the_others),
		CASE(a_qp_sends_after_the_longest_gap_whatever_the_rate),
		CASE(only_a_fast_peer_with_a_floor_gathers_bursts),
		CASE(reads_that_fill_their_window_hold_up_no_write),
		CASE(each_direction_gets_its_own_samples_and_losses),
		CASE(a_reads_data_acknowledges_the_writes_before_it),
		CASE(qps_that_mix_reads_and_writes_never_stall),
		CASE(a_timeout_while_the_ack_request_is_held_is_no_loss),
		CASE(a_timeout_while_a_retransmission_is_held_is_no_loss),
		CASE(the_first_packet_is_timed_before_it_can_meet_a_queue),
		CASE(stray_acks_are_not_expected),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
