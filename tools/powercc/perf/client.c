// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc perf client: runs the schedule. */
#include <err.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#include <util/clock.h>

#include "../commands.h"
#include "../host/program_text.h"
#include "dial.h"
#include "perf.h"
#include "report.h"
#include "sender.h"

struct client {
	struct client_options options;
	struct session *session; /* owned */
	struct meter meter;
	struct run_report report;
	u64 start_ns; /* other times count from here */
};

static u64 elapsed_ns(const struct client *client)
{
	return clock_ns() - client->start_ns;
}

static int serve_until(struct client *client, u64 until_ns)
{
	struct session *session = client->session;
	struct cm_event event;
	int events = session_wait(session, client->start_ns + until_ns, &event);

	return events > 0 ? session_check_event(session, &event) : events;
}

static void end_interval(struct client *client, u64 to_ns)
{
	struct session *session = client->session;
	u64 bytes[POWERCC_PERF_QPS_MAX];

	to_ns = MIN(to_ns, session->plan.duration_ns);
	if (to_ns <= client->meter.interval.to_ns)
		return;
	for (u32 qp = 0; qp < session->plan.qps; qp++)
		bytes[qp] = session->bulk[qp].verified * session->plan.bulk_bytes;
	meter_advance(&client->meter, to_ns, bytes);
	report_interval(&client->report, &client->meter,
			atomic_exchange(&session->latency.worst_ns, 0));
}

static int apply_schedule(struct client *client, u64 now_ns)
{
	struct session *session = client->session;

	for (u32 qp = 0; qp < session->plan.qps; qp++) {
		bool sending = span_holds(client->options.schedule.spans[qp], now_ns);

		if (bulk_set_sending(&session->bulk[qp], sending, &session->problem))
			return -1;
	}
	return 0;
}

static int measure(struct client *client)
{
	const struct client_options *options = &client->options;
	u64 duration_ns = options->plan.duration_ns, change_ns = 0;

	for (;;) {
		u64 now_ns = elapsed_ns(client);
		u64 boundary_ns = now_ns - now_ns % options->interval_ns;

		if (now_ns >= change_ns) {
			if (apply_schedule(client, now_ns))
				return -1;
			change_ns =
				MIN(schedule_next_change(&options->schedule, now_ns), duration_ns);
		}
		if (now_ns >= duration_ns)
			return 0;
		end_interval(client, boundary_ns);
		if (serve_until(client, MIN(change_ns, boundary_ns + options->interval_ns)))
			return -1;
	}
}

static bool all_answered(const struct session *session)
{
	for (u32 qp = 0; qp < session->plan.qps; qp++) {
		if (session->bulk[qp].verified != session->bulk[qp].sent)
			return false;
	}
	return !session->latency.running;
}

/* Waits for the messages that are under way, and has the server agree on their number. */
static int settle(struct client *client)
{
	struct session *session = client->session;
	struct control *control = &session->control;
	u64 until_ns = session->plan.duration_ns + POWERCC_PERF_DRAIN_NS;

	while (!control->peers_final_note.type) {
		if (!control->sent_final_note && all_answered(session)) {
			struct final_note final = { .type = NOTE_DONE,
						    .messages = session_verified(session) };

			if (control_send_final(control, &final, &session->problem))
				return -1;
		}
		if (elapsed_ns(client) >= until_ns)
			return complain(
				&session->problem, "messages are still under way %s after the end",
				format_quantity(POWERCC_PERF_DRAIN_NS, POWERCC_UNIT_TIME).text);
		if (serve_until(client, until_ns))
			return -1;
	}
	return 0;
}

static int start_ring(struct client *client)
{
	struct session *session = client->session;
	const struct latency_pace pace = {
		.sleep_ns = client->options.sleep_ns,
		.gap_ns = client->options.gap_ns,
		.end_ns = client->start_ns + session->plan.duration_ns,
	};

	if (!session->plan.small_bytes)
		return 0;
	return latency_start(&session->latency, pace, &session->problem);
}

static const char *pacer_of(const struct session *session)
{
	const char *name = ibv_get_device_name(session->pd->context->device);
	struct process_list own = processes_get_own(name);
	const char *pacer = programs_pace(&own, name) ? PACED_BY_LIBRARY : PACED_BY_NOTHING;
	size_t count = 0;
	struct device *devices = netlink_absence() ? NULL : devices_get(NULL, &count);

	for (size_t i = 0; i < count; i++) {
		if (!strcmp(devices[i].name, name) && devices[i].params.enable &&
		    !devices[i].params.observe_only)
			pacer = PACED_BY_MODULE;
	}
	free(devices);
	processes_free(&own);
	return pacer;
}

/* The other end of sender.h. The pings go on meanwhile. */
static int await_start(struct client *client)
{
	struct pollfd input = { STDIN_FILENO, POLLIN, 0 };
	char byte;

	puts(pacer_of(client->session));
	fflush(stdout);
	while (poll(&input, 1, 0) <= 0) {
		if (serve_until(client, elapsed_ns(client) + NSEC_PER_MSEC))
			return -1;
	}
	client->session->stop_fd = STDIN_FILENO;
	if (read(STDIN_FILENO, &byte, 1) == 1)
		return 0;
	client->session->interrupted = true;
	return -1;
}

static void end_session(struct session *session)
{
	session_end(session, session->interrupted ? NOTE_INTERRUPTED : NOTE_FAILED);
}

/* Reports what was measured, however the run ends. */
static int run(struct client *client)
{
	struct session *session = client->session;
	int error;

	client->meter.schedule = &client->options.schedule;
	report_begin(&client->report, &client->options, session);
	client->start_ns = clock_ns();
	error = start_ring(client) ?: measure(client);
	end_interval(client, elapsed_ns(client));
	error = error ?: settle(client);
	if (error)
		end_session(session);
	report_end(&client->report, &client->meter, session);
	return session->interrupted ? 0 : error;
}

static struct route look_up_route(const struct client_options *options)
{
	struct route route = {};

	if (options->source)
		route.source = cm_lookup(options->source, 0, AF_UNSPEC);
	route.destination = cm_lookup(options->host, options->port, route.source.ss_family);
	return route;
}

int perf_client_main(int argc, char **argv)
{
	static struct client client;
	struct run_plan *plan = &client.options.plan;
	struct rdma_event_channel *cm;
	struct route route;
	int signal_fd, error;

	parse_client_options(&client.options, argc, argv);
	if (client.options.comparison.wanted)
		return compare_runs(&client.options);

	route = look_up_route(&client.options);
	if (getrandom(&plan->token, sizeof(plan->token), 0) < 0)
		err(EXIT_FAILURE, "getrandom");
	cm = cm_open();
	signal_fd = open_signal_fd();
	client.session = session_new(cm, signal_fd, plan, true);
	if (!client.session)
		errx(EXIT_FAILURE, "out of memory");

	error = dial(client.session, &client.options, &route);
	if (!error && client.options.held)
		error = await_start(&client);
	if (error)
		end_session(client.session);
	else
		error = run(&client);
	if (error && client.session->problem.text[0])
		warnx("%s", client.session->problem.text);

	session_free(client.session);
	close(signal_fd);
	rdma_destroy_event_channel(cm);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
