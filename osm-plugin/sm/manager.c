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
#include "hangup.h"
#include "live_config.h"
#include "manager.h"
#include "options.h"

/* Writing the status of a large fabric may take at most a fifth of the thread's time. */
#define STATUS_TIME_SHARE 5

/* How often the plugin looks whether its config file has been edited. */
#define WATCH_PERIOD_NS NSEC_PER_SEC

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
	[STATE_STANDBY] = { "standby", "OpenSM is not master, so nothing is set", false },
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

	/* These four are shared with OpenSM's threads. The rest is the plugin's thread's. */
	sem_t doorbell;
	struct fabric *_Atomic mailbox;
	atomic_bool found_master;
	atomic_bool stopping;

	struct arguments arguments;
	struct store store;
	struct live_config live;
	u64 watch_at;
	bool requested_of_master; /* live.requested came while OpenSM was master */
	bool wants_copy; /* a standby has a reason to read the ports now */
	struct file_stamp refresh; /* of STATE_REFRESH, as of the standby's last copy */
	struct fabric *next; /* waits for the visits to end, or for a bind */
	size_t most_host_ports; /* so that a host that goes changes no other port's plan */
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

static void report_notes(struct manager *manager, const struct notes *notes)
{
	for (int note = 0; note < NOTE_COUNT; note++)
		report_once(&manager->osm->log, OSM_LOG_INFO, &manager->notes.texts[note],
			    notes->texts[note].text);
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

/* A SIGHUP may be meant for OpenSM's own files. Only a new file replaces another master's work. */
static bool is_applied(const struct manager *manager)
{
	const struct live_config *live = &manager->live;

	return live->requested && manager->requested_of_master &&
	       !(live->config && same_stamp(live->config->stamp, live->requested->stamp));
}

static void adopt_next(struct manager *manager)
{
	struct reconciler *reconciler = &manager->reconciler;
	struct live_config *live = &manager->live;
	const struct config *config = live->requested ?: live->config;
	bool new_master =
		!manager->next->of_standby && (!reconciler->fabric || reconciler->standby);
	struct notes notes = manager->notes;

	if (!config) {
		drop_next(manager);
		return;
	}
	manager->most_host_ports =
		powercc_max(manager->most_host_ports, fabric_host_ports(manager->next));
	plan_fabric_size(&manager->next->inherited, manager->most_host_ports);
	if (reconcile_adopt(reconciler, manager->next, config)) {
		report(&manager->osm->log, OSM_LOG_ERROR, "out of memory: this sweep is skipped");
		drop_next(manager);
		return;
	}
	manager->next = NULL;
	if (new_master && manager->store.takeover)
		reconcile_inherit(reconciler);
	if (is_applied(manager))
		reconcile_release(reconciler);
	live_config_commit(live);

	notes_of_config(&notes, reconciler, live->path, live_config_has_file(live));
	report_notes(manager, &notes);
	manager->status_stale = true;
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

static void follow_config(struct manager *manager, enum state state)
{
	struct live_config *live = &manager->live;

	if (hangup_came(&manager->doorbell)) {
		live_config_request(live);
		manager->requested_of_master = state == STATE_ACTIVE;
		manager->wants_copy = true;
		manager->status_stale = true;
	}
	/* With no fabric, there is no pass to wait for. */
	if (live->requested && state != STATE_ACTIVE && !manager->reconciler.fabric)
		live_config_commit(live);
	if (clock_ns() >= manager->watch_at) {
		manager->status_stale |= live_config_watch(live);
		manager->watch_at = clock_ns() + WATCH_PERIOD_NS;
	}
}

/* A standby does not sweep. It has the subnet as it was when it found the master, or handed over. */
static void copy_for_standby(struct manager *manager)
{
	struct file_stamp refresh =
		file_stamp(state_path(manager->store.directory.text, STATE_REFRESH).text);

	if (!manager->wants_copy && same_stamp(refresh, manager->refresh))
		return;
	drop_next(manager);
	manager->next = fabric_copy(manager->osm);
	if (!manager->next)
		return;
	manager->next->of_standby = true;
	manager->refresh = refresh;
	manager->wants_copy = false;
}

/* What a standby has seen of the ports stays through a takeover. A master's knowledge goes. */
static void stop_setting(struct manager *manager, enum state state)
{
	struct reconciler *reconciler = &manager->reconciler;

	if (manager->next && !(state == STATE_STANDBY && manager->next->of_standby))
		drop_next(manager);
	manager->wants_copy |= state != STATE_STANDBY;
	if (!reconciler->fabric || (reconciler->standby && state != STATE_OWN_MANAGER))
		return;
	reconcile_stop(reconciler);
	manager->wants_copy = true;
	manager->reported = (struct reported){};
	manager->notes = (struct notes){};
}

static void take_news(struct manager *manager)
{
	struct reconciler *reconciler = &manager->reconciler;

	manager->status_stale = true;
	if (reconciler->standby)
		return;
	report_round(&manager->osm->log, &manager->reported, reconciler);
	if (manager->store.takeover && !reconcile_rollout(reconciler).inherited)
		store_takeover(&manager->store, false);
}

static enum state work(struct manager *manager)
{
	struct reconciler *reconciler = &manager->reconciler;
	/* Before OpenSM's state is read, so that a new master's first copy is never dropped. */
	struct fabric *posted = atomic_exchange(&manager->mailbox, NULL);
	/* A handover may follow so soon that the state is never seen to be standby. */
	bool found_master = atomic_exchange(&manager->found_master, false);
	enum state state = obstacle(&manager->osm->subn);
	bool standby = state == STATE_STANDBY, fits_role;

	if (found_master)
		stop_setting(manager, STATE_WAITING);
	if (posted) {
		drop_next(manager);
		manager->next = posted;
		manager->sweeps++;
		manager->status_stale = true;
	}
	if (found_master || standby)
		store_takeover(&manager->store, true);
	if (state != STATE_ACTIVE || (manager->next && manager->next->of_standby))
		stop_setting(manager, state);
	follow_config(manager, state);
	if (standby)
		copy_for_standby(manager);

	if (manager->next && !bind_channel(manager))
		return STATE_NO_BIND;
	fits_role = reconciler->standby ? standby : state == STATE_ACTIVE;
	if (reconcile_run(reconciler, fits_role && !manager->next))
		take_news(manager);
	if (manager->next && !reconciler->visiting) {
		adopt_next(manager);
		sem_post(&manager->doorbell);
	}
	if (state == STATE_ACTIVE && (!reconciler->fabric || reconciler->standby))
		return STATE_WAITING;
	return state;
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

static u64 master_port_guid(struct manager *manager)
{
	if (manager->state == STATE_STANDBY)
		return cl_ntoh64(READ_ONCE(manager->osm->sm.master_sm_guid));
	return manager->state == STATE_ACTIVE ? cl_ntoh64(manager->osm->subn.sm_port_guid) : 0;
}

static void write_status(struct manager *manager)
{
	const struct live_config *live = &manager->live;
	char *config_path = live->path ? resolve_path(live->path) : NULL;
	const struct status_head head = {
		.state = states[manager->state].name,
		.message = states[manager->state].message,
		.config_error = live->error.text,
		.config_path = config_path,
		.own_config_path = live->own_path.text,
		.config = live->config,
		.config_read = live->read.text,
		.config_number = manager->store.number,
		.config_edited = live->edited,
		.state_directory = manager->store.directory.text,
		.kept_keys = &manager->store.keys,
		.refresh = manager->refresh.text,
		.notes = &manager->notes,
		.rollout = reconcile_rollout(&manager->reconciler),
		.other_manager =
			manager->state == STATE_OWN_MANAGER || manager->state == STATE_NO_BIND,
		.sweeps = manager->sweeps,
		.sweep_pending = manager->next || manager->reconciler.round.everyone,
		.sm_port_guid = cl_ntoh64(manager->osm->subn.sm_port_guid),
		.master_port_guid = master_port_guid(manager),
	};
	struct notes notes = manager->notes;
	struct message error = {};
	u64 start = clock_ns();

	notes_of_events(&notes, &manager->reconciler, &head.rollout,
			live->edited ? live->path : NULL, manager->store.problem.text);
	report_notes(manager, &notes);
	status_write(manager->arguments.status_path, &head, &manager->reconciler, &error);
	free(config_path);
	report_once(&manager->osm->log, OSM_LOG_ERROR, &manager->status_error, error.text);
	manager->status_stale = false;
	manager->status_allowed_at = start + STATUS_TIME_SHARE * (clock_ns() - start);
	manager->status_due_at = start + POWERCC_STATUS_PERIOD_NS;
}

static void *run(void *argument)
{
	struct manager *manager = argument;

	pthread_setname_np(pthread_self(), THREAD_NAME);
	store_open(&manager->store, &manager->arguments);
	live_config_start(&manager->live, &manager->arguments,
			  cl_ntoh64(manager->osm->subn.sm_port_guid));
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
	live_config_free(&manager->live);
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
		live->shared_path = arguments->config_path;
	archive_init(&manager->archive, manager->store.archive_path.text, &manager->pool);
	if (!arguments->resolved_config_path || !arguments->status_path ||
	    !arguments->state_directory || !arguments->old_archive_path)
		return -ENOMEM;

	live->log = &manager->osm->log;
	live->store = &manager->store;
	live->reconciler = &manager->reconciler;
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

void manager_state_changed(struct manager *manager)
{
	/* The event also comes when OpenSM's port is down. */
	if (!manager->osm->sm.master_sm_found)
		return;
	manager->found_master = true;
	sem_post(&manager->doorbell);
}

void manager_stop(struct manager *manager)
{
	manager->stopping = true;
	sem_post(&manager->doorbell);
	pthread_join(manager->thread, NULL);
	hangup_forget();
	free_manager(manager);
}
