// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc record: a live QP's events, as a trace. */
#include <err.h>
#include <stdlib.h>

#include "../commands.h"
#include "../host/flow.h"
#include "trace.h"

static const struct usage usage = {
	.name = "record",
	.help = "DEVICE --qp QPN [--duration TIME] [--count N]\n"
		"\n"
		"Prints a trace of all that one QP's law sees and does, until it is interrupted or\n"
		"the QP ends. 'powercc replay' reproduces it. The QP is not disturbed.\n"
		"\n"
		"  --qp QPN      the QP's local number, from 'powercc flows'\n" DURATION_HELP
		"  --count N     end after this many rows\n"
		"\n"
		"Example:\n"
		"  powercc record rxe0 --qp 17 --duration 5s > qp17.csv\n",
	.options = (const struct option[]){ HELP_OPTION,
					    QP_OPTION,
					    DURATION_OPTION,
					    { "count", required_argument, NULL, 'c' },
					    {} },
	.operands = "one DEVICE",
	.least = 1,
	.most = 1,
};

struct recorder {
	struct flow flow;
	u64 rows_left;
	bool overrun; /* since the last state */
	bool started;
	u32 next_number;
	u64 missed;
};

static void read_field(struct powercc_law_state *state, const struct nlattr *nest)
{
	const struct nlattr *attrs[POWERCC_A_FIELD_MAX + 1] = {};
	char name[32];
	int id;

	index_nest(nest, attrs, POWERCC_A_FIELD_MAX);
	attr_text(attrs[POWERCC_A_FIELD_NAME], name, sizeof(name));
	id = find_setting(&law_table, name);
	if (id < 0)
		errx(EXIT_FAILURE,
		     "the module's law is not this command's; install both of one version");
	state->by_id[id] = attr_number(attrs[POWERCC_A_FIELD_VALUE]);
}

static void write_sample(const struct nlmsghdr *message, const struct nlattr **attrs)
{
	struct trace_row row = {
		.recorded = true,
		.event = attr_number(attrs[POWERCC_A_SAMPLE_EVENT]),
		.ack = {
			.now_ns = attr_number(attrs[POWERCC_A_SAMPLE_TIME_NS]),
			.rtt_ns = attr_number(attrs[POWERCC_A_SAMPLE_RTT_NS]),
			.ack_seq = attr_number(attrs[POWERCC_A_SAMPLE_ACK_SEQ]),
			.snd_nxt = attr_number(attrs[POWERCC_A_SAMPLE_SND_NXT]),
			.step_ns = attr_number(attrs[POWERCC_A_SAMPLE_STEP_NS]),
			.bytes = attr_number(attrs[POWERCC_A_SAMPLE_BYTES]),
			.qps = attr_number(attrs[POWERCC_A_SAMPLE_QPS]),
			.ecn = attrs[POWERCC_A_SAMPLE_ECN],
			.app_limited = attrs[POWERCC_A_SAMPLE_APP_LIMITED],
		},
	};
	/* The module's results, not ours: they are what a replay is checked against. */
	const struct powercc_law law = {
		.base_rtt_ns = attr_number(attrs[POWERCC_A_SAMPLE_BASE_RTT_NS]),
		.power = attr_number(attrs[POWERCC_A_SAMPLE_POWER]),
		.rate_bps = attr_number(attrs[POWERCC_A_SAMPLE_RATE_BPS]),
		.committed_bps = attr_number(attrs[POWERCC_A_SAMPLE_COMMITTED_BPS]),
	};
	const struct nlattr *attr;

	attr_table(attrs[POWERCC_A_SAMPLE_SETTINGS], row.params.by_id, NULL, POWERCC_SETTING_COUNT);
	mnl_attr_for_each(attr, message, NETLINK_ATTRS) {
		if (mnl_attr_get_type(attr) == POWERCC_A_SAMPLE_FIELD)
			read_field(&row.state, attr);
	}
	trace_write_row(stdout, &row, &law);
}

static bool is_recorded(const struct recorder *recorder, u32 device_id, u64 flow_id)
{
	return device_id == recorder->flow.device_id && flow_id == recorder->flow.id;
}

static void take_sample(struct recorder *recorder, const struct nlmsghdr *message)
{
	const struct nlattr *attrs[POWERCC_A_SAMPLE_MAX + 1] = {};
	u32 number;

	index_message(message, attrs, POWERCC_A_SAMPLE_MAX);
	if (!is_recorded(recorder, attr_number(attrs[POWERCC_A_SAMPLE_DEV_ID]),
			 attr_number(attrs[POWERCC_A_SAMPLE_FLOW_ID])))
		return;

	number = attr_number(attrs[POWERCC_A_SAMPLE_NUMBER]);
	if (attr_number(attrs[POWERCC_A_SAMPLE_EVENT]) == POWERCC_EVENT_STATE) {
		recorder->missed += recorder->started ? number - recorder->next_number : 0;
		recorder->started = true;
		recorder->overrun = false;
	} else if (!recorder->started || number != recorder->next_number) {
		return;
	}

	recorder->next_number = number + 1;
	recorder->rows_left--;
	write_sample(message, attrs);
}

static void on_event(const struct nlmsghdr *message, void *data)
{
	struct recorder *recorder = data;
	struct flow flow;

	if (netlink_command(message) == POWERCC_CMD_SAMPLE_NTF) {
		take_sample(recorder, message);
	} else if (netlink_command(message) == POWERCC_CMD_FLOW_DEL_NTF) {
		flow_from_message(&flow, message);
		if (is_recorded(recorder, flow.device_id, flow.id)) {
			warnx("the QP's flow has ended");
			recorder->rows_left = 0;
		}
	}
}

static struct nlmsghdr *record_request(const struct recorder *recorder)
{
	return flow_request(POWERCC_CMD_FLOW_RECORD, recorder->flow.device, recorder->flow.qpn);
}

/* After an overrun the kernel drops events until the socket is empty, so ask for a state then. */
static void follow(struct recorder *recorder)
{
	enum netlink_status status = NETLINK_EVENTS;
	struct message problem;
	bool needs_state = false;

	while (recorder->rows_left && !ferror(stdout) &&
	       (status == NETLINK_EVENTS || status == NETLINK_OVERRUN)) {
		if (netlink_is_quiet()) {
			fflush(stdout);
			if (needs_state &&
			    netlink_talk(record_request(recorder), NULL, NULL, &problem))
				return;
			needs_state = false;
		}
		status = netlink_wait(on_event, recorder);
		if (status == NETLINK_OVERRUN) {
			needs_state = true;
			recorder->overrun = true;
		}
	}
}

int record_main(int argc, char **argv)
{
	struct recorder recorder = { .rows_left = U64_MAX };
	struct flow_list found;
	u64 duration_ns = 0;
	u32 qpn = 0;
	int option;

	while ((option = next_option(&usage, argc, argv, NULL)) != -1) {
		if (option == 'q')
			qpn = parse_qpn(optarg);
		else if (option == 'c')
			recorder.rows_left =
				option_number("--count", optarg, POWERCC_UNIT_NONE, 1, INT_MAX);
		else
			duration_ns = option_time("--duration", optarg);
	}
	if (!qpn)
		errx(EXIT_USAGE, "record needs --qp; 'powercc flows' lists the QPs");

	/* First, so that the flow cannot end unnoticed. */
	netlink_listen(true, duration_ns);
	found = flows_get(argv[optind], qpn);
	recorder.flow = *found.flows;
	free(found.flows);
	device_talk(recorder.flow.device, record_request(&recorder), NULL, NULL);
	trace_write_header(stdout, true);
	follow(&recorder);
	if (recorder.missed)
		warnx("%llu events came too fast to be recorded; a state row follows each gap",
		      recorder.missed);
	if (recorder.overrun && recorder.rows_left)
		warnx("the last events came too fast to be recorded");
	return EXIT_SUCCESS;
}
