// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "polling.h"

/* It lives as long as the program's channel, which outlives its CQs. */
struct channel {
	struct ibv_comp_channel *verbs; /* the program's, which owns the epoll set */
	struct ibv_comp_channel provider; /* its descriptor does not block */
	struct context *context;
	int event_fd;

	pthread_mutex_t lock; /* guards the rest */
	struct cq *first; /* of the CQs with events */
	struct cq **end;
	u32 muted_cqs;
	bool readable; /* the eventfd */
};

/* Set while this thread is in ibv_get_cq_event() for it, and will look at the list again. */
static __thread struct channel *awaited_channel;

struct channel *channel_of(const struct context *context, const struct ibv_comp_channel *verbs)
{
	struct channel *channel =
		context && verbs ? table_get(&context->channels, verbs->fd) : NULL;

	return channel && channel->verbs == verbs ? channel : NULL;
}

struct ibv_comp_channel *channel_for_provider(struct channel *channel)
{
	return &channel->provider;
}

/* libibverbs counts a channel's CQs under that mutex. */
void events_adopt(struct ibv_cq *verbs, struct channel *channel)
{
	pthread_mutex_lock(&verbs->context->mutex);
	verbs->channel = channel->verbs;
	channel->verbs->refcnt++;
	pthread_mutex_unlock(&verbs->context->mutex);
}

static int watch(int epoll_fd, int operation, int fd, u32 events, int name)
{
	return epoll_ctl(epoll_fd, operation, fd,
			 &(struct epoll_event){ .events = events, .data.fd = name });
}

void channel_free(struct channel *channel)
{
	close(channel->provider.fd);
	close(channel->event_fd);
	free(channel);
}

/* Without the means for it, the program keeps the provider's, and QPs that use it are not paced. */
static void wrap(struct context *context, struct ibv_comp_channel *verbs)
{
	struct channel *channel = calloc(1, sizeof(*channel));
	int fd = epoll_create1(EPOLL_CLOEXEC);
	int event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (channel)
		*channel = (struct channel){ .verbs = verbs,
					     .provider = *verbs,
					     .context = context,
					     .event_fd = event_fd,
					     .lock = PTHREAD_MUTEX_INITIALIZER,
					     .end = &channel->first };
	if (channel && !watch(fd, EPOLL_CTL_ADD, event_fd, EPOLLIN, fd) &&
	    !watch(fd, EPOLL_CTL_ADD, verbs->fd, EPOLLIN, fd) &&
	    !context_set(context, &context->channels, fd, channel)) {
		fcntl(verbs->fd, F_SETFL, O_NONBLOCK);
		verbs->fd = fd;
		return;
	}
	close(fd);
	close(event_fd);
	free(channel);
}

EXPORT struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *verbs)
{
	struct context *context = context_adopt(verbs);
	struct ibv_comp_channel *channel = real_of(verbs).ibv_create_comp_channel(verbs);

	if (channel && context && context->device->verdict == PACED)
		wrap(context, channel);
	return channel;
}

/* Under the lock, as another thread's new channel may get the same descriptor at once. */
EXPORT int ibv_destroy_comp_channel(struct ibv_comp_channel *verbs)
{
	struct context *context = context_of(verbs->context);
	struct channel *channel = channel_of(context, verbs);
	int err, fd = verbs->fd;

	if (!channel)
		return real_of(verbs->context).ibv_destroy_comp_channel(verbs);

	context_lock(context);
	err = context->real.ibv_destroy_comp_channel(verbs);
	if (!err) {
		table_set(&context->channels, fd, NULL);
		channel_free(channel);
	}
	context_unlock(context);
	return err;
}

/* The eventfd's read() and write() would be points of cancellation. */
static void channel_lock(struct channel *channel, int *cancel_state)
{
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, cancel_state);
	pthread_mutex_lock(&channel->lock);
}

static void channel_unlock(struct channel *channel, int cancel_state)
{
	bool readable = channel->first;
	eventfd_t count;

	if (readable != channel->readable && channel != awaited_channel) {
		if (readable)
			eventfd_write(channel->event_fd, 1);
		else
			eventfd_read(channel->event_fd, &count);
		channel->readable = readable;
	}
	pthread_mutex_unlock(&channel->lock);
	pthread_setcancelstate(cancel_state, NULL);
}

static void append(struct channel *channel, struct cq *cq)
{
	cq->events.next = NULL;
	*channel->end = cq;
	channel->end = &cq->events.next;
}

static void unlink_at(struct channel *channel, struct cq **link)
{
	*link = (*link)->events.next;
	if (!*link)
		channel->end = link;
}

void events_restore(struct cq *cq, u32 count)
{
	struct channel *channel = cq->events.channel;
	int cancel_state;

	if (!count)
		return;
	channel_lock(channel, &cancel_state);
	if (!cq->events.listed)
		append(channel, cq);
	cq->events.listed += count;
	channel_unlock(channel, cancel_state);
}

u32 events_withdraw(struct cq *cq)
{
	struct channel *channel = cq->events.channel;
	int cancel_state;
	u32 count;

	if (!channel)
		return 0;
	channel_lock(channel, &cancel_state);
	count = cq->events.listed;
	cq->events.listed = 0;
	for (struct cq **link = &channel->first; *link; link = &(*link)->events.next) {
		if (*link == cq) {
			unlink_at(channel, link);
			break;
		}
	}
	channel_unlock(channel, cancel_state);
	return count;
}

/* Moves the provider's channel between the program's epoll set and the thread's. */
static void set_muted(struct cq *cq, bool muted)
{
	struct channel *channel = cq->events.channel;
	int fd, cancel_state;

	if (cq->events.muted == muted)
		return;
	cq->events.muted = muted;
	fd = channel->verbs->fd;

	channel_lock(channel, &cancel_state);
	channel->muted_cqs += muted ? 1 : -1;
	if (channel->muted_cqs == muted) {
		watch(fd, EPOLL_CTL_MOD, channel->provider.fd, muted ? 0 : EPOLLIN, fd);
		watch(channel->context->thread.epoll_fd, muted ? EPOLL_CTL_ADD : EPOLL_CTL_DEL,
		      channel->provider.fd, EPOLLIN, fd);
	}
	channel_unlock(channel, cancel_state);
}

/* No send completion is solicited. A child of fork() has no thread yet. */
void events_mute(struct cq *cq)
{
	if (cq->events.nic == ARMED && !cq->events.muted && !pacer_thread_start(cq->pacer->context))
		set_muted(cq, true);
}

void events_forget(struct cq *cq)
{
	set_muted(cq, false);
}

/* If the NIC is still armed, its next event is no longer wanted. */
void events_raise(struct cq *cq)
{
	if (!cq->events.wanted)
		return;
	cq->events.wanted = UNARMED;
	cq->events.earned = false;
	cq->unannounced = 0;
	events_mute(cq);
	events_restore(cq, 1);
}

/* While the channel is not muted, the NIC's own event reaches the program. */
void events_note(struct cq *cq, bool has_error)
{
	if (cq->events.wanted != ARMED && !has_error)
		return;
	if (cq->events.muted)
		events_raise(cq);
	else
		cq->events.earned = true;
}

void events_settle(struct cq *cq)
{
	if (cq->events.earned)
		events_raise(cq);
}

/* ionic arms at the next poll. And most NICs raise no event for what came before the arming. */
static int arm_nic(struct cq *cq, enum arming arming)
{
	const struct context *context = cq->pacer->context;
	int err = 0;

	/* Only the library's own polls show whether an earlier arming has been used up. */
	if (arming > cq->events.nic || !(cq_is_filtered(cq) || cq->events.muted))
		err = context->provider.context.ops.req_notify_cq(cq->verbs, arming != ARMED);
	if (err)
		return err;
	cq->events.nic = powercc_max(cq->events.nic, arming);
	if (cq->hidden)
		events_mute(cq);
	return 0;
}

/* The completions are put aside first, or the next arming would take them for new ones. */
static void follow_event(struct cq *cq)
{
	struct cq_events *events = &cq->events;
	bool is_programs =
		!events->muted || events->earned || events->wanted != ARMED || !cq_is_filtered(cq);

	/* With direct verbs, the program arms the CQ by itself. */
	if (!events->muted && !events->wanted)
		events->wanted = ARMED;
	events->nic = UNARMED;
	cq->woken = true;
	if (cq_is_filtered(cq))
		poll_aside(cq);
	cq->woken = false;
	if (is_programs)
		events_raise(cq);
	if (!cq->hidden || !events->wanted)
		set_muted(cq, false);
	if (events->wanted) {
		arm_nic(cq, events->wanted);
		poll_aside(cq);
		events_settle(cq);
	}
	pacer_run(cq->pacer);
}

/* The provider does not finish destroying a CQ until its event has been acknowledged. */
void events_take(struct context *context, int fd)
{
	struct ibv_cq *verbs = NULL;
	struct channel *channel;
	struct cq *cq = NULL;
	void *owner;

	context_lock(context);
	channel = table_get(&context->channels, fd);
	if (channel && !context->real.ibv_get_cq_event(&channel->provider, &verbs, &owner))
		cq = cq_of(context, verbs);
	else if (channel && errno != EAGAIN)
		/* The device has been removed, and its channel stays readable. */
		watch(context->thread.epoll_fd, EPOLL_CTL_DEL, channel->provider.fd, 0, fd);
	context_unlock(context);

	if (cq) {
		pacer_lock(cq->pacer);
		if (cq->dying)
			cq->events.nic = UNARMED;
		else
			follow_event(cq);
		pacer_unlock(cq->pacer);
	}
	if (verbs)
		context->real.ibv_ack_cq_events(verbs, 1);
}

/* Whether one of the completions that came after the last event would raise one. */
static bool has_unannounced(const struct cq *cq)
{
	for (u32 i = 1; i <= cq->unannounced; i++) {
		const struct ibv_wc *wc = &cq->aside[(cq->tail - i) & cq->mask].wc;

		if (cq->events.wanted == ARMED || wc->status || wc->opcode & IBV_WC_RECV)
			return true;
	}
	return false;
}

int events_arm(struct ibv_cq *verbs, int solicited_only)
{
	struct context *context = context_of(verbs->context);
	enum arming arming = solicited_only ? ARMED_FOR_SOLICITED : ARMED;
	struct cq *cq = cq_of(context, verbs);
	int err;

	if (!cq || !cq->events.channel)
		return context->provider.context.ops.req_notify_cq(verbs, solicited_only);

	pacer_lock(cq->pacer);
	/* The event of the last arming may not have been taken yet. */
	if (cq_is_filtered(cq) && cq->events.wanted == ARMED) {
		poll_aside(cq);
		events_settle(cq);
	}
	err = arm_nic(cq, arming);
	if (!err) {
		cq->events.wanted = powercc_max(cq->events.wanted, arming);
		/* Only the NIC knows which completions are solicited. */
		if (cq_is_filtered(cq) && arming == ARMED)
			poll_aside(cq);
		/* ConnectX does that, and programs have come to rely on it. */
		if (has_unannounced(cq))
			events_raise(cq);
	}
	/* The program is about to sleep. */
	cq->pacer->polled_ns = 0;
	pacer_run(cq->pacer);
	pacer_unlock(cq->pacer);
	return err;
}

/* The program acknowledges what it gets, so that is taken back from what events_take() has. */
static struct ibv_cq *take_listed(struct channel *channel)
{
	struct ibv_cq *verbs = NULL;
	int cancel_state;
	struct cq *cq;

	channel_lock(channel, &cancel_state);
	cq = channel->first;
	if (cq) {
		unlink_at(channel, &channel->first);
		if (--cq->events.listed)
			append(channel, cq);
		verbs = cq->verbs;
		channel->context->real.ibv_ack_cq_events(verbs, -1U);
	}
	channel_unlock(channel, cancel_state);
	return verbs;
}

/*
 * The read() of a channel goes on after a handler that has SA_RESTART, and poll() never does. Which
 * signal came is not known, so this asks whether any could have ended a read().
 */
static bool signals_interrupt(void)
{
	static const int faults[] = { SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS };
	struct sigaction action;
	sigset_t skipped;

	pthread_sigmask(SIG_BLOCK, NULL, &skipped);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigaddset(&skipped, faults[i]);
	for (int signal = 1; signal < NSIG; signal++) {
		if (sigismember(&skipped, signal) || sigaction(signal, NULL, &action) ||
		    action.sa_flags & SA_RESTART)
			continue;
		if (action.sa_handler == SIG_DFL ? action.sa_flags & SA_RESETHAND :
						   action.sa_handler != SIG_IGN)
			return true;
	}
	return false;
}

/* Returns 0 if there may be an event now, or an errno. */
static int await_event(const struct channel *channel)
{
	struct pollfd fds[] = { { .fd = channel->verbs->fd, .events = POLLIN },
				{ .fd = channel->provider.fd } };
	int count = poll(fds, ARRAY_SIZE(fds), fcntl(fds[0].fd, F_GETFL) & O_NONBLOCK ? 0 : -1);

	if (count < 0 && errno == EINTR)
		return signals_interrupt() ? EINTR : 0;
	if (count <= 0)
		return count ? errno : EAGAIN;
	return (fds[0].revents & ~POLLIN) || fds[1].revents ? EIO : 0;
}

EXPORT int ibv_get_cq_event(struct ibv_comp_channel *verbs, struct ibv_cq **cq, void **owner)
{
	struct context *context = context_of(verbs->context);
	struct channel *channel = channel_of(context, verbs);
	struct ibv_cq *found;

	if (!channel)
		return real_of(verbs->context).ibv_get_cq_event(verbs, cq, owner);

	while (!(found = take_listed(channel))) {
		int err = await_event(channel);

		if (err) {
			errno = err;
			return -1;
		}
		awaited_channel = channel;
		events_take(context, verbs->fd);
		awaited_channel = NULL;
	}
	*cq = found;
	*owner = found->cq_context;
	return 0;
}
