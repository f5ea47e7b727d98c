// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The model's own thread, which sees to it that the clock does not stop; and the birth of others. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <util/fixed.h>

#include "../libc.h"
#include "../settings.h"
#include "tsc.h"
#include "turns.h"

/* It looks often while it is needed, and less and less otherwise. */
#define SHORTEST_PAUSE_NS (20 * NSEC_PER_USEC)
#define LONGEST_PAUSE_NS (2 * NSEC_PER_MSEC)
/* A thread that uses this much CPU time without a step may be spinning on memory. */
#define SPIN_NS (10 * NSEC_PER_MSEC)
/* Less is enough for one that was found so within its last few steps, as in a ping-pong. */
#define SPIN_AGAIN_NS (100 * NSEC_PER_USEC)
#define FEW_CALLS 64

static __thread bool starting_watchdog;

/* Returns whether the holder of the turn has lost it. */
static bool check_holder(struct thread *holder)
{
	static const struct thread *suspect;
	static u64 calls, cpu_ns;
	enum thread_state state = holder->state;
	bool spun = holder->calls_when_busy && holder->calls < holder->calls_when_busy + FEW_CALLS;

	if (state != THREAD_GONE) {
		if (holder != suspect || holder->calls != calls) {
			suspect = holder;
			calls = holder->calls;
			cpu_ns = thread_cpu_ns(holder);
			return false;
		}
		state = thread_examine(holder);
	}
	if (state == THREAD_BUSY) {
		if (!holder->tid || __atomic_load_n(holder->in_model, __ATOMIC_RELAXED) ||
		    thread_cpu_ns(holder) < cpu_ns + (spun ? SPIN_AGAIN_NS : SPIN_NS))
			return false;
		holder->calls_when_busy = holder->calls;
	}
	suspect = NULL;
	turns_take_away(state);
	return true;
}

/* A NIC does not compete for the CPU that a real-time thread is pinned to. */
static void leave_creators_cpu(void)
{
	struct sched_param priority = {};
	cpu_set_t cpus;

	memset(&cpus, 0xff, sizeof(cpus));
	sched_setscheduler(0, SCHED_OTHER, &priority);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static void *watch(void *unused)
{
	u64 pause_ns = SHORTEST_PAUSE_NS;

	prctl(PR_SET_NAME, "model-nic");
	prctl(PR_SET_TIMERSLACK, 1);
	leave_creators_cpu();
	for (;;) {
		struct timespec pause = ns_timespec(pause_ns);
		bool needed = false;

		syscall(SYS_nanosleep, &pause, NULL);
		nic_lock();
		if (!settings.manual)
			needed = turns_holder() ? check_holder(turns_holder()) :
						  turns_idle(pause_ns);
		nic_unlock();
		pause_ns = needed ? SHORTEST_PAUSE_NS :
				    powercc_min(pause_ns + pause_ns / 4, LONGEST_PAUSE_NS);
	}
	return unused;
}

void watchdog_start(void)
{
	sigset_t blocked, old;
	pthread_t thread;
	bool runs;

	nic_lock();
	runs = virtual_clock_runs();
	if (!runs) {
		settings_load();
		thread_self();
		virtual_clock_start();
	}
	nic_unlock();
	if (runs)
		return;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &blocked, &old);
	starting_watchdog = true;
	if (pthread_create(&thread, NULL, watch, NULL))
		die("cannot start a thread");
	starting_watchdog = false;
	pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (options.tsc)
		tsc_start();
}

/* A sanitizer may not know this thread yet, so this calls nothing that one intercepts. */
static void *start_thread(void *argument)
{
	struct thread *thread = argument;

	thread_adopt(thread);
	return thread->function(thread->argument);
}

/* A thread is in line from its creation, however long the machine takes to start it. */
EXPORT int pthread_create(pthread_t *id, const pthread_attr_t *attr, void *(*function)(void *),
			  void *argument)
{
	struct thread *thread;
	int error;

	if (!is_virtual() || starting_watchdog)
		return NEXT(pthread_create)(id, attr, function, argument);

	turns_lock();
	thread = thread_add();
	thread->function = function;
	thread->argument = argument;
	nic_unlock();
	error = NEXT(pthread_create)(id, attr, start_thread, thread);
	if (error) {
		nic_lock();
		thread->state = THREAD_GONE;
		nic_unlock();
	}
	return error;
}
