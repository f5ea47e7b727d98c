// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The hardware and its network, packet by packet: rate limiters that feed one drop-tail queue.
 * They have no window, so only the rates keep the queue short. As with go-back-N, what follows a
 * lost packet is discarded, and gets no answer, until the sender has learnt of the loss.
 */
#include <linux/kfifo.h>
#include <linux/moduleparam.h>
#include <linux/prandom.h>

#include <util/fixed.h>

#include "compat.h"
#include "link.h"

#define PACKET_BYTES 1024
#define PATH_NS (500 * NSEC_PER_USEC)
#define BUFFER_NS (4 * PATH_NS)
#define TICK_NS (100 * NSEC_PER_USEC)

/* After a scheduling delay, the link catches up by at most this much. */
#define CATCH_UP_NS (10 * TICK_NS)

/* More packets than all senders have in flight when they flood a full buffer. */
#define ANSWERS_MAX 2048
#define BATCH_MAX 64

static unsigned int senders;
module_param(senders, uint, 0644);
MODULE_PARM_DESC(senders, "how many QPs always have data to send");

static unsigned int poll_us;
module_param(poll_us, uint, 0644);
MODULE_PARM_DESC(poll_us, "how long reports are gathered; 0 hands over each by itself");

static unsigned int lose_every;
module_param(lose_every, uint, 0644);
MODULE_PARM_DESC(lose_every, "lose one in so many packets, at random");

static unsigned int mark_every;
module_param(mark_every, uint, 0644);
MODULE_PARM_DESC(mark_every, "mark one in so many packets");

struct sender {
	struct powercc_qp *qp;
	u64 rate_bps;
	u64 interval_ns;
	u64 sent_ns;
	u64 discarded_until_ns;
	unsigned int gathered;
	struct powercc_report batch[BATCH_MAX];
};

struct answer {
	struct sender *sender;
	struct powercc_report report;
};

/* Guards all that follows. */
static DEFINE_SPINLOCK(lock);
static struct sender all_senders[LINK_SENDERS_MAX];
static DEFINE_KFIFO(answers, struct answer, ANSWERS_MAX);
static u64 clock_ns, busy_until_ns, polled_ns;
static unsigned int packets;
static struct rnd_state dice;

static struct {
	u64 since_ns;
	u64 delivered[LINK_SENDERS_MAX];
	u64 sent;
	u64 dropped;
	u64 queued_ns;
	u64 reports;
	u64 batches;
} results;

static struct hrtimer timer;

static bool is_nth_packet(unsigned int every)
{
	return every && !(packets % every);
}

/* A fixed period could fall into step with the retransmissions. */
static bool is_lost(unsigned int every)
{
	return every && !(prandom_u32_state(&dice) % every);
}

static void send_packet(struct sender *sender)
{
	u64 queue_ns = powercc_excess(busy_until_ns, clock_ns);
	struct answer answer = { .sender = sender };

	packets++;
	results.sent++;
	sender->sent_ns = clock_ns;
	busy_until_ns = clock_ns + queue_ns;
	if (queue_ns > BUFFER_NS || is_lost(READ_ONCE(lose_every))) {
		answer.report.lost = true;
		results.dropped++;
	} else {
		busy_until_ns += powercc_send_time_ns(PACKET_BYTES, LINK_BPS);
	}
	if (clock_ns < sender->discarded_until_ns)
		return;

	answer.report.time_ns = busy_until_ns + PATH_NS;
	if (answer.report.lost) {
		sender->discarded_until_ns = answer.report.time_ns;
	} else {
		answer.report.rtt_ns = answer.report.time_ns - clock_ns;
		answer.report.marked = is_nth_packet(READ_ONCE(mark_every));
		results.delivered[sender - all_senders]++;
		results.queued_ns += queue_ns;
	}
	kfifo_put(&answers, answer);
}

static void send_until(u64 now_ns)
{
	unsigned int count = min_t(unsigned int, READ_ONCE(senders), LINK_SENDERS_MAX);

	clock_ns = max(clock_ns, now_ns - CATCH_UP_NS);
	for (;;) {
		struct sender *next = NULL;
		u64 due_ns = now_ns;

		for (struct sender *sender = all_senders; sender < all_senders + count; sender++) {
			if (sender->qp && sender->sent_ns + sender->interval_ns < due_ns) {
				due_ns = sender->sent_ns + sender->interval_ns;
				next = sender;
			}
		}
		clock_ns = max(clock_ns, due_ns);
		if (!next)
			return;
		send_packet(next);
	}
}

static void hand_over(struct sender *sender)
{
	if (sender->qp && sender->gathered) {
		powercc_report(sender->qp, sender->batch, sender->gathered);
		results.reports += sender->gathered;
		results.batches++;
	}
	sender->gathered = 0;
}

static void receive_until(u64 now_ns)
{
	u64 poll_ns = (u64)READ_ONCE(poll_us) * NSEC_PER_USEC;
	struct answer answer;

	while (kfifo_peek(&answers, &answer) && answer.report.time_ns <= now_ns) {
		struct sender *sender = answer.sender;

		kfifo_skip(&answers);
		sender->batch[sender->gathered++] = answer.report;
		if (!poll_ns || sender->gathered == BATCH_MAX)
			hand_over(sender);
	}

	if (now_ns - polled_ns < poll_ns)
		return;
	polled_ns = now_ns;
	for (int i = 0; i < LINK_SENDERS_MAX; i++)
		hand_over(&all_senders[i]);
}

static enum hrtimer_restart tick(struct hrtimer *unused)
{
	u64 now_ns = ktime_get_ns();

	spin_lock(&lock);
	send_until(now_ns);
	receive_until(now_ns);
	spin_unlock(&lock);

	hrtimer_forward_now(&timer, TICK_NS);
	return HRTIMER_RESTART;
}

/* With NULL for @qp, no report on the old one is under way or follows. */
void link_connect(unsigned int index, struct powercc_qp *qp)
{
	if (index >= LINK_SENDERS_MAX)
		return;

	spin_lock_bh(&lock);
	all_senders[index].qp = qp;
	spin_unlock_bh(&lock);
}

/* 0 is no limit. */
void link_set_rate(unsigned int index, u64 rate_bps)
{
	if (index >= LINK_SENDERS_MAX)
		return;

	spin_lock_bh(&lock);
	send_until(ktime_get_ns());
	all_senders[index].rate_bps = rate_bps;
	all_senders[index].interval_ns = powercc_send_time_ns(PACKET_BYTES, rate_bps ?: LINK_BPS);
	spin_unlock_bh(&lock);
}

void link_clear_results(void)
{
	spin_lock_bh(&lock);
	memset(&results, 0, sizeof(results));
	results.since_ns = ktime_get_ns();
	spin_unlock_bh(&lock);
}

void link_show_results(struct seq_file *file)
{
	u64 elapsed_ns, delivered = 0;

	spin_lock_bh(&lock);
	elapsed_ns = ktime_get_ns() - results.since_ns;
	seq_puts(file, "limit_bps");
	for (int i = 0; i < LINK_SENDERS_MAX; i++)
		seq_printf(file, " %llu", all_senders[i].rate_bps);
	seq_puts(file, "\nshare_bps");
	for (int i = 0; i < LINK_SENDERS_MAX; i++) {
		seq_printf(file, " %llu",
			   powercc_rate_bps(results.delivered[i] * PACKET_BYTES, elapsed_ns));
		delivered += results.delivered[i];
	}
	seq_printf(file, "\ntotal_bps %llu\n",
		   powercc_rate_bps(delivered * PACKET_BYTES, elapsed_ns));
	seq_printf(file, "sent_bps %llu\n",
		   powercc_rate_bps(results.sent * PACKET_BYTES, elapsed_ns));
	seq_printf(file, "mean_queue_ns %llu\n", div64_u64(results.queued_ns, delivered ?: 1));
	seq_printf(file, "elapsed_ns %llu\ndropped %llu\nreports %llu\nbatches %llu\n", elapsed_ns,
		   results.dropped, results.reports, results.batches);
	spin_unlock_bh(&lock);
}

void link_start(void)
{
	prandom_seed_state(&dice, 1);
	link_clear_results();
	hrtimer_setup(&timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
	hrtimer_start(&timer, TICK_NS, HRTIMER_MODE_REL_SOFT);
}

void link_stop(void)
{
	hrtimer_cancel(&timer);
}
