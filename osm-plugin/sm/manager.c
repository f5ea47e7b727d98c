// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <pthread.h>
#include <stdatomic.h>

#include <util/clock.h>
#include <util/fixed.h>

#include "../mad/doorbell.h"
#include "../opensm.h"
#include "../reconcile/backoff.h"
#include "../status/report.h"
#include "../status/status.h"
#include "arguments.h"
#include "live_config.h"
#include "manager.h"
#include "options.h"

/* Writing the status of a large fabric may take at most a fifth of the thread's time. */
#define STATUS_TIME_SHARE 5

/* OpenSM changes these without a lock. */
#define READ_ONCE(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

enum state {
	STATE_WAITING,
	STATE_ACTIVE,
	STATE_STANDBY,
	STATE_OWN_MANAGER,
	STATE_BAD_CONFIG,
	STATE_NO_BIND,
	STATE_STOPPED,
};

static const struct {
	const char *name;
	const char *message;
	bool is_error;
} states[] = {
	[STATE_WAITING] = { "waiting", "waiting for the subnet to come up", false },
	[STATE_ACTIVE] = { "active", "", false },
	[STATE_STANDBY] = { "standby", "OpenSM is not master, so nothing is sent", false },
	[STATE_OWN_MANAGER] = { "disabled",
				"OpenSM's own manager is on, so nothing is sent; set " OWN_MANAGER_OFF
				" in opensm.conf",
				true },
	[STATE_BAD_CONFIG] = { "disabled",
			       "there is no good config, so the fabric is left untouched", true },
	[STATE_NO_BIND] = { "disabled",
			    "cannot bind to the congestion control class, and will try again; does another manager run on this port?",
			    true },
	[STATE_STOPPED] = { "stopped", "OpenSM has ended, and the ports keep their settings",
			    false },
};

struct manager {
	osm_opensm_t *osm;
	pthread_t thread;

	/* These three are shared with OpenSM's threads. The rest is the plugin's thread's. */
	sem_t doorbell;
	struct fabric *_Atomic mailbox;
	atomic_bool stopping;

	struct arguments arguments;
	struct live_config live;
	u64 reread_at;
	struct fabric *next; /* waits for the visits to end, or for a bind */
	struct pool pool;
	struct archive archive;
	struct reconciler reconciler;
	u64 sweeps;
	unsigned int bind_failures;
	u64 bind_at;

	enum state state;
	struct reported reported;
	struct message state_message;
	struct notes notes;
	struct message status_error;
	bool status_stale;
	u64 status_allowed_at;
	u64 status_due_at;
};

static struct config *read_config(struct manager *manager)
{
	manager->status_stale = true;
	return live_config_read(&manager->live, &manager->reconciler, &manager->osm->log);
}

/* A standby never sweeps, but still has to report a bad file and learn the keys of a good one. */
static void watch_config(struct manager *manager)
{
	struct live_config *live = &manager->live;
	u64 period = POWERCC_STATUS_PERIOD_NS;

	if (clock_ns() < manager->reread_at)
		return;
	live_config_replace(live, read_config(manager));
	if (live->config && GIVEN(&live->config->top, period))
		period = powercc_min(period, live->config->top.period);
	manager->reread_at = clock_ns() + period;
}

static void renew_notes(struct manager *manager)
{
	const struct live_config *live = &manager->live;
	struct notes notes;

	notes_take(&notes, &manager->reconciler, live->path, !live->may_be_missing);
	for (int note = 0; note < NOTE_COUNT; note++)
		report_once(&manager->osm->log, OSM_LOG_INFO, &manager->notes.texts[note],
			    notes.texts[note].text);
}

static bool bind_channel(struct manager *manager)
{
	struct reconciler *reconciler = &manager->reconciler;

	if (!reconciler->channel && clock_ns() >= manager->bind_at) {
		reconciler->channel = mad_open(manager->osm, &manager->doorbell);
		if (!reconciler->channel)
			manager->bind_at = clock_ns() + backoff_ns(++manager->bind_failures,
								   default_settings.period);
	}
	return reconciler->channel;
}

static void drop_next(struct manager *manager)
{
	fabric_free(manager->next);
	manager->next = NULL;
}

/* Like OpenSM's own files, the config is read again with each heavy sweep. */
static void adopt_next(struct manager *manager)
{
	struct config *fresh = read_config(manager);

	if (!fresh && !manager->live.config) {
		drop_next(manager);
		return;
	}
	if (reconcile_adopt(&manager->reconciler, manager->next, fresh ?: manager->live.config)) {
		report(&manager->osm->log, OSM_LOG_ERROR, "out of memory: this sweep is skipped");
		config_free(fresh);
		drop_next(manager);
		return;
	}
	manager->next = NULL;
	live_config_replace(&manager->live, fresh);
	renew_notes(manager);
}

/* What keeps the plugin from sending, or STATE_ACTIVE. Going to standby raises no event. */
static enum state obstacle(osm_subn_t *subnet)
{
	u8 sm_state = READ_ONCE(subnet->sm_state);

	if (READ_ONCE(subnet->opt.OWN_MANAGER_OPTION))
		return STATE_OWN_MANAGER;
	if (sm_state == IB_SMINFO_STATE_STANDBY || sm_state == IB_SMINFO_STATE_NOTACTIVE)
		return STATE_STANDBY;
	/* Until a new master has swept, its LIDs may be those of other ports. */
	if (sm_state != IB_SMINFO_STATE_MASTER || READ_ONCE(subnet->coming_out_of_standby))
		return STATE_WAITING;
	return STATE_ACTIVE;
}

static enum state work(struct manager *manager)
{
	struct reconciler *reconciler = &manager->reconciler;
	/* Before OpenSM's state is read, so that a new master's first copy is never dropped. */
	struct fabric *posted = atomic_exchange(&manager->mailbox, NULL);
	enum state state = obstacle(&manager->osm->subn);

	if (posted) {
		drop_next(manager);
		manager->next = posted;
		manager->sweeps++;
		manager->status_stale = true;
	}
	if (state != STATE_ACTIVE) {
		drop_next(manager);
		reconcile_stop(reconciler);
		manager->reported = (struct reported){};
		manager->notes = (struct notes){};
		if (state == STATE_STANDBY)
			watch_config(manager);
		return state;
	}

	if (manager->next && !bind_channel(manager))
		return STATE_NO_BIND;
	if (reconcile_run(reconciler, !manager->next)) {
		report_round(&manager->osm->log, &manager->reported, reconciler);
		manager->status_stale = true;
	}
	if (manager->next && !reconciler->visiting) {
		adopt_next(manager);
		sem_post(&manager->doorbell);
	}
	return reconciler->fabric ? STATE_ACTIVE : STATE_WAITING;
}

static void enter(struct manager *manager, enum state state)
{
	if (state == STATE_WAITING && !manager->live.config)
		state = STATE_BAD_CONFIG;
	manager->status_stale |= state != manager->state;
	manager->state = state;
	report_once(&manager->osm->log, states[state].is_error ? OSM_LOG_ERROR : OSM_LOG_INFO,
		    &manager->state_message, states[state].message);
}

static void write_status(struct manager *manager)
{
	const struct status_head head = {
		.state = states[manager->state].name,
		.message = states[manager->state].message,
		.config_error = manager->live.error.text,
		.config_path = manager->live.path ? manager->arguments.resolved_config_path : NULL,
		.config = manager->live.config,
		.config_read = manager->live.read.text,
		.notes = &manager->notes,
		.sweeps = manager->sweeps,
		.sweep_pending = manager->next || manager->reconciler.round.everyone,
		.sm_port_guid = cl_ntoh64(manager->osm->subn.sm_port_guid),
	};
	struct message error = {};
	u64 start = clock_ns();

	status_write(manager->arguments.status_path, &head, &manager->reconciler, &error);
	report_once(&manager->osm->log, OSM_LOG_ERROR, &manager->status_error, error.text);
	manager->status_stale = false;
	manager->status_allowed_at = start + STATUS_TIME_SHARE * (clock_ns() - start);
	manager->status_due_at = start + POWERCC_STATUS_PERIOD_NS;
}

static void *run(void *argument)
{
	struct manager *manager = argument;

	pthread_setname_np(pthread_self(), THREAD_NAME);
	live_config_replace(&manager->live, read_config(manager));
	while (!manager->stopping && !osm_exit_flag) {
		enter(manager, work(manager));
		if (clock_ns() >=
		    (manager->status_stale ? manager->status_allowed_at : manager->status_due_at))
			write_status(manager);
		wait_for_ring(&manager->doorbell);
	}

	enter(manager, STATE_STOPPED);
	write_status(manager);
	reconcile_stop(&manager->reconciler);
	mad_close(manager->reconciler.channel);
	return NULL;
}

static void free_manager(struct manager *manager)
{
	fabric_free(manager->mailbox);
	fabric_free(manager->next);
	config_free(manager->live.config);
	archive_free(&manager->archive);
	arguments_free(&manager->arguments);
	sem_destroy(&manager->doorbell);
	free(manager);
}

static int start_thread(struct manager *manager)
{
	struct arguments *arguments = &manager->arguments;
	struct live_config *live = &manager->live;

	if (arguments_parse(arguments, &manager->osm->subn, &live->error))
		report(&manager->osm->log, OSM_LOG_ERROR, "%s", live->error.text);
	else
		live->path = arguments->config_path;
	archive_init(&manager->archive, arguments->archive_path, &manager->pool);
	if (!arguments->resolved_config_path || !arguments->status_path || !arguments->archive_path)
		return -ENOMEM;

	live->may_be_missing = arguments->config_is_default;
	manager->reconciler.keyring = &live->keyring;
	manager->reconciler.archive = &manager->archive;
	return -pthread_create(&manager->thread, NULL, run, manager);
}

struct manager *manager_start(struct osm_opensm *osm)
{
	struct manager *manager = calloc(1, sizeof(*manager));
	int err = -ENOMEM;

	if (manager) {
		manager->osm = osm;
		sem_init(&manager->doorbell, 0, 0);
		err = start_thread(manager);
		if (!err)
			return manager;
		free_manager(manager);
	}
	report(&osm->log, OSM_LOG_ERROR, "cannot start: %s", strerror(-err));
	return NULL;
}

void manager_subnet_up(struct manager *manager)
{
	struct fabric *fabric = fabric_copy(manager->osm);

	if (!fabric) {
		report(&manager->osm->log, OSM_LOG_ERROR, "out of memory: this sweep is skipped");
		return;
	}
	fabric_free(atomic_exchange(&manager->mailbox, fabric));
	sem_post(&manager->doorbell);
}

void manager_stop(struct manager *manager)
{
	manager->stopping = true;
	sem_post(&manager->doorbell);
	pthread_join(manager->thread, NULL);
	free_manager(manager);
}
