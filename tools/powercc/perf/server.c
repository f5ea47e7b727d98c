// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc perf server: serves one client after the other. */
#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../commands.h"
#include <settings/size.h>
#include <util/clock.h>
#include "../print.h"
#include "options.h"
#include "perf.h"
#include "session.h"

/* The bytes that a server pins for a client unless told otherwise, and the most it can be told. */
#define POWERCC_PERF_SERVER_MEMORY (1ULL << 30)
#define POWERCC_PERF_MEMORY_MAX (1ULL << 40)

static const struct usage usage = {
	.name = "perf server",
	.help = "[OPTION...]\n"
		"\n"
		"Serves one 'powercc perf client' after the other, and prints a line for each.\n"
		"Anyone who can reach it may use it.\n"
		"\n"
		"  --bind ADDRESS       listen only there\n"
		"  --port N             18600 by default\n"
		"  --senders N          serve N senders of a comparison at once, on N ports\n"
		"  --max-memory SIZE    refuse a client whose messages need more; 1G\n"
		"  --max-duration TIME  refuse a client that wants to run longer; 3600s\n" NAP_HELP
		"  --once               exit after one client, with 1 if its run failed\n"
		"  --json               print a line of JSON for each client\n"
		"\n"
		"Example:\n"
		"  powercc perf server --bind 192.0.2.1\n",
	.options = (const struct option[]){ { "bind", required_argument, NULL, 'b' },
					    { "port", required_argument, NULL, 'p' },
					    { "senders", required_argument, NULL, 's' },
					    { "max-memory", required_argument, NULL, 'm' },
					    { "max-duration", required_argument, NULL, 't' },
					    { "nap", required_argument, NULL, 'n' },
					    { "once", no_argument, NULL, '1' },
					    JSON_OPTION,
					    HELP_OPTION,
					    {} },
};

struct server {
	const char *address; /* borrowed from argv */
	u16 port;
	u32 senders;
	u64 memory_max;
	u64 duration_max_ns;
	u64 sleep_ns;
	bool once;
	bool json;

	/* Owned. */
	struct rdma_event_channel *cm;
	struct rdma_cm_id *listener;
	int signal_fd;
};

static void parse_options(struct server *server, int argc, char **argv)
{
	int option;

	while ((option = next_option(&usage, argc, argv, &server->json)) != -1) {
		if (option == 'b')
			server->address = optarg;
		else if (option == 'p')
			server->port = option_port(optarg);
		else if (option == 's')
			server->senders = option_number("--senders", optarg, POWERCC_UNIT_NONE, 1,
							POWERCC_PERF_SENDERS_MAX);
		else if (option == 'm')
			server->memory_max =
				option_size("--max-memory", optarg, 1, POWERCC_PERF_MEMORY_MAX);
		else if (option == 't')
			server->duration_max_ns = option_number(
				"--max-duration", optarg, POWERCC_UNIT_TIME,
				POWERCC_PERF_INTERVAL_MIN_NS, POWERCC_PERF_DURATION_MAX_NS);
		else if (option == 'n')
			server->sleep_ns = option_sleep_ns(optarg);
		else
			server->once = true;
	}
	if (server->sleep_ns == U64_MAX)
		server->sleep_ns = latency_default_sleep_ns(server->senders);
	if (server->once && server->senders > 1)
		errx(EXIT_USAGE, "--once does not go with --senders, as a comparison has two runs");
	if (server->port + server->senders - 1 > UINT16_MAX)
		errx(EXIT_USAGE, "--port: the senders need %u ports from there on",
		     server->senders);
}

/* Each port has a process, since checking a sender's bytes can take a whole CPU. */
static void start_further_servers(struct server *server)
{
	pid_t parent = getpid();

	for (u32 number = 1; number < server->senders; number++) {
		pid_t pid = fork();

		if (pid < 0)
			err(EXIT_FAILURE, "fork");
		if (pid)
			continue;
		if (prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != parent)
			exit(EXIT_FAILURE);
		server->port += number;
		return;
	}
}

/* Returns 0, or an errno with the @problem. */
static int bind_listener(const struct server *server, u16 port, struct message *problem)
{
	struct sockaddr_storage storage = cm_lookup(server->address ?: "::", port, AF_UNSPEC);
	struct sockaddr *address = (struct sockaddr *)&storage;
	int error = rdma_bind_addr(server->listener, address) ? errno : 0;

	if (error)
		cm_bind_problem(address, error, problem);
	return error;
}

static void start_listening(struct server *server)
{
	struct message problem;
	int ipv6_only = 0, error;

	server->cm = cm_open();
	server->signal_fd = open_signal_fd();
	if (rdma_create_id(server->cm, &server->listener, NULL, RDMA_PS_TCP))
		err(EXIT_FAILURE, "the RDMA connection manager");
	if (!server->address &&
	    rdma_set_option(server->listener, RDMA_OPTION_ID, RDMA_OPTION_ID_AFONLY, &ipv6_only,
			    sizeof(ipv6_only)))
		err(EXIT_FAILURE, "cannot listen for both IPv4 and IPv6");
	error = bind_listener(server, server->port, &problem);
	if (error) {
		/* A port in use can give the same error as a foreign address. Port 0 tells which. */
		if ((error == EADDRNOTAVAIL || error == EADDRINUSE) &&
		    !bind_listener(server, 0, &problem))
			errx(EXIT_FAILURE, "port %u is in use", server->port);
		errx(EXIT_FAILURE, "%s", problem.text);
	}
	if (rdma_listen(server->listener, 0))
		err(EXIT_FAILURE, "cannot listen on port %u", server->port);
	warnx("listening on %s port %u", server->address ?: "every address,", server->port);
}

static void reject(struct rdma_cm_id *id, const struct message *reason)
{
	rdma_reject(id, reason->text, strnlen(reason->text, REJECTION_BYTES));
}

/* For an id that no session has adopted. */
static void refuse_request(struct rdma_cm_id *id, const struct message *reason)
{
	warnx("refused %s: %s", cm_address_text(rdma_get_peer_addr(id)).text, reason->text);
	reject(id, reason);
	rdma_destroy_id(id);
}

static int admit(struct session *session, struct rdma_cm_id *id, u32 number)
{
	struct wire_hello answer;
	struct rdma_conn_param param = {
		.private_data = &answer,
		.private_data_len = sizeof(answer),
		.rnr_retry_count = RNR_RETRIES_ENDLESS,
	};

	if (session_adopt(session, number, id) || session_equip(session, number)) {
		reject(id, &session->problem);
		return -1;
	}
	answer = session_hello(session, number);
	return rdma_accept(id, &param) ? complain(&session->problem, "cannot accept: %m") : 0;
}

/* Only the plan in the first hello counts. */
static int check_joiner(struct session *session, const struct hello *hello, struct message *problem)
{
	if (hello->plan.token != session->plan.token)
		return complain(problem, "the server is busy with another client");
	if (!plan_has(&session->plan, hello->connection) ||
	    session_connection(session, hello->connection)->id)
		return complain(problem, "connection %u is not expected", hello->connection);
	return 0;
}

/* A request from another client is refused, and does not end the run. */
static int take_request(const struct server *server, struct session *session,
			const struct cm_event *event)
{
	struct message problem;
	struct hello hello;

	if (hello_decode(event->data, event->length, &hello, &problem) ||
	    check_joiner(session, &hello, &problem)) {
		refuse_request(event->id, &problem);
		return 0;
	}
	if (admit(session, event->id, hello.connection))
		return -1;
	if (hello.connection != CONNECTION_RING)
		return 0;
	session->latency.peers_inbox = hello.inbox;
	return latency_start(&session->latency,
			     (struct latency_pace){ .sleep_ns = server->sleep_ns },
			     &session->problem);
}

static void check_listener(const struct server *server, const struct cm_event *event)
{
	if (event->id == server->listener && event->type == RDMA_CM_EVENT_DEVICE_REMOVAL)
		errx(EXIT_FAILURE, "the RDMA device was removed");
}

static int serve_run(const struct server *server, struct session *session)
{
	const struct final_note *final = &session->control.peers_final_note;
	u64 until_ns = clock_ns() + POWERCC_PERF_SETUP_NS + session->plan.duration_ns +
		       POWERCC_PERF_DRAIN_NS;
	struct cm_event event;

	session_watch_peer(session);
	while (!final->type) {
		int events = session_wait(session, until_ns, &event);

		if (events < 0)
			return -1;
		if (events) {
			check_listener(server, &event);
			if (event.type == RDMA_CM_EVENT_CONNECT_REQUEST ?
				    take_request(server, session, &event) :
				    session_check_event(session, &event))
				return -1;
		}
		if (clock_ns() >= until_ns)
			return complain(&session->problem, "the client has overrun its time");
	}
	if (final->type == NOTE_DONE && final->messages != session_verified(session))
		return complain(&session->problem, "%llu messages arrived of %llu sent",
				session_verified(session), final->messages);
	return 0;
}

static void report_run(const struct server *server, const struct session *session, bool failed)
{
	struct message client = cm_address_text(rdma_get_peer_addr(session->control.connection.id));
	bool interrupted =
		session->interrupted || session->control.peers_final_note.type == NOTE_INTERRUPTED;
	u64 messages = session_verified(session), bytes = messages * session->plan.bulk_bytes;

	if (server->json)
		print_json_line(json_pack("{ss, ss?, sb, si, sI, sI, sI}", "client", client.text,
					  "error", failed ? session->problem.text : NULL,
					  "interrupted", interrupted, "qp_count", session->plan.qps,
					  "messages", messages, "bytes", bytes, "small_messages",
					  session->latency.received));
	else
		printf("%s: verified %llu bytes in %llu bulk messages, and %llu small ones%s\n",
		       client.text, bytes, messages, session->latency.received,
		       interrupted ? "; interrupted" : "");
	fflush(stdout);
	if (failed)
		warnx("%s: %s", client.text, session->problem.text);
}

/* Returns whether the run failed. */
static bool serve_client(const struct server *server, struct session *session,
			 struct rdma_cm_id *id)
{
	bool failed = (admit(session, id, CONNECTION_CONTROL) || serve_run(server, session)) &&
		      !session->interrupted;

	if (session->interrupted)
		session_end(session, NOTE_INTERRUPTED);
	else
		session_end(session, failed ? NOTE_FAILED : NOTE_DONE);
	report_run(server, session, failed);
	return failed;
}

static int check_newcomer(const struct server *server, const struct hello *hello,
			  struct message *problem)
{
	u64 memory = plan_memory_bytes(&hello->plan);

	if (hello->connection != CONNECTION_CONTROL)
		return complain(problem, "the run is over");
	if (memory > server->memory_max)
		return complain(problem, "the run needs %s of memory, and --max-memory is %s",
				format_size(memory).text, format_size(server->memory_max).text);
	if (hello->plan.duration_ns > server->duration_max_ns)
		return complain(problem, "the run is too long: --max-duration is %s",
				format_quantity(server->duration_max_ns, POWERCC_UNIT_TIME).text);
	return 0;
}

/* Returns a session for the request in @event, or NULL after refusing it. */
static struct session *open_session(const struct server *server, const struct cm_event *event)
{
	struct session *session = NULL;
	struct message problem;
	struct hello hello;

	if (!hello_decode(event->data, event->length, &hello, &problem) &&
	    !check_newcomer(server, &hello, &problem)) {
		session = session_new(server->cm, server->signal_fd, &hello.plan, false);
		if (!session)
			complain(&problem, "the server is out of memory");
	}
	if (!session)
		refuse_request(event->id, &problem);
	return session;
}

/* Returns false after a signal. The signalfd is never read, so one that ended a run shows here. */
static bool await_request(const struct server *server, struct cm_event *event)
{
	struct pollfd fds[] = { { server->signal_fd, POLLIN, 0 }, { server->cm->fd, POLLIN, 0 } };
	struct message problem;

	for (;;) {
		int events;

		if (poll(fds, ARRAY_SIZE(fds), -1) < 0 && errno != EINTR)
			err(EXIT_FAILURE, "poll");
		if (fds[0].revents)
			return false;
		events = cm_next_event(server->cm, event, &problem);
		if (events < 0)
			errx(EXIT_FAILURE, "%s", problem.text);
		if (!events)
			continue;
		check_listener(server, event);
		if (event->type == RDMA_CM_EVENT_CONNECT_REQUEST)
			return true;
	}
}

int perf_server_main(int argc, char **argv)
{
	struct server server = {
		.port = DEFAULT_PORT,
		.senders = 1,
		.memory_max = POWERCC_PERF_SERVER_MEMORY,
		.duration_max_ns = POWERCC_PERF_SERVER_DURATION_NS,
		.sleep_ns = U64_MAX,
	};
	struct cm_event event;
	bool failed = false;

	parse_options(&server, argc, argv);
	start_further_servers(&server);
	start_listening(&server);
	while (await_request(&server, &event)) {
		struct session *session = open_session(&server, &event);

		if (!session)
			continue;
		failed = serve_client(&server, session, event.id);
		session_free(session);
		if (server.once)
			break;
	}

	rdma_destroy_id(server.listener);
	rdma_destroy_event_channel(server.cm);
	close(server.signal_fd);
	return server.once && failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
