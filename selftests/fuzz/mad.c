// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The plugin's visits to one port that keeps what is set, and whose replies the input damages.
 * Once the input is used up the port answers correctly, and the plugin must stop sending Sets.
 *
 * The input has a byte each for the config, the kind of port, its last port and its table's
 * capacity. Then for each reply: a length, an offset, and that many bytes to XOR into the MAD.
 */
#include <err.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* For read_reply(). */
#include <osm-plugin/mad/mad.c>
#include <osm-plugin/reconcile/visit.h>

#include "fuzz.h"

/* Lengths that stand for something else. */
#define REPLY_LOST 0xff
#define REPLY_SHORT 0xfe

/* The bits above these are the link's speed. */
#define KIND_SWITCH 1
#define KIND_TRAPS 2
#define KIND_PORT0 4

#define ATTRIBUTE_IDS 32
#define BLOCKS_KEPT 9 /* the longest table below, and a block that takes all later ones */

/* A block is read, written and verified. A lost Set of the key starts the visit again. */
#define VISIT_REQUESTS_MAX                       \
	(POWERCC_MAD_TRIES * POWERCC_MAD_TRIES * \
	 (2 * KEYRING_REMEMBERS + 3 * (PART_COUNT * BLOCKS_KEPT + UINT8_MAX)))

static const char *const config_texts[] = {
	"",
	"key = 0x1234\nother_keys = {0x99}\nkey_lease = 200s\n",
	"key = 0x1234\ndry_run = true\n",
	"rollback = true\n",
	"table_entries = 70\nservice_levels = {1-3}\nport_control = sl\n",
	"table_entries = 512\nthreshold = 3\n",
	"ignore = true\n",
};

static struct config *configs[ARRAY_SIZE(config_texts)];

struct input {
	const u8 *data;
	size_t left;
};

struct agent {
	u8 attributes[ATTRIBUTE_IDS][BLOCKS_KEPT][IB_CC_MGT_DATA_SIZE];
	ib_net16_t table_limit;
	unsigned int sets;
	u8 log_type;
	u8 logs_read;
};

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
		int file = memfd_create("config", 0);
		struct message path, error;

		dprintf(file, "%s", config_texts[i]);
		complain(&path, "/proc/self/fd/%d", file);
		configs[i] = config_load(path.text, &error);
		if (!configs[i])
			errx(EXIT_FAILURE, "%s", error.text);
		close(file);
	}
	return 0;
}

static u8 take(struct input *input)
{
	if (!input->left)
		return 0;
	input->left--;
	return *input->data++;
}

static void *stored(struct agent *agent, ib_net16_t id, u32 block)
{
	assert(cl_ntoh16(id) < ATTRIBUTE_IDS && block < UINT8_MAX);
	return agent->attributes[cl_ntoh16(id)][block < BLOCKS_KEPT ? block : BLOCKS_KEPT - 1];
}

/* Repeating one byte gives a full log of one new flow, whose events all have age 0. */
static void write_log(struct agent *agent, ib_cong_log_t *log)
{
	memset(log, ++agent->logs_read, IB_CC_LOG_DATA_SIZE + IB_CC_MGT_DATA_SIZE);
	log->log_type = agent->log_type;
}

static ib_cc_mad_t answer(struct agent *agent, const ib_cc_mad_t *request)
{
	void *data = stored(agent, request->header.attr_id, cl_ntoh32(request->header.attr_mod));
	bool of_table = request->header.attr_id == IB_MAD_ATTR_CC_TBL;
	ib_cc_mad_t reply = { .header = request->header };
	ib_cc_tbl_t *table = data;

	if (request->header.method == IB_MAD_METHOD_SET) {
		ib_net16_t capabilities = ((ib_class_port_info_t *)data)->cap_mask;

		agent->sets++;
		memcpy(data, request->mgt_data, IB_CC_MGT_DATA_SIZE);
		if (request->header.attr_id == IB_MAD_ATTR_CLASS_PORT_INFO)
			((ib_class_port_info_t *)data)->cap_mask = capabilities;
		if (of_table)
			agent->table_limit = table->ccti_limit;
	}
	if (of_table)
		table->ccti_limit = agent->table_limit;

	reply.header.method = IB_MAD_METHOD_GET_RESP;
	memcpy(reply.mgt_data, data, IB_CC_MGT_DATA_SIZE);
	if (request->header.attr_id == IB_MAD_ATTR_CONG_LOG)
		write_log(agent, ib_cc_mad_get_log_data_ptr(&reply));
	return reply;
}

static enum mad_outcome deliver(struct input *input, ib_cc_mad_t sent, ib_cc_mad_t *reply)
{
	osm_madw_t wrapper = { .p_mad = &sent.header, .mad_size = sizeof(sent) };
	u8 length = take(input), offset = take(input);
	enum mad_outcome outcome;

	if (length == REPLY_LOST)
		return read_reply(NULL, reply);
	if (length == REPLY_SHORT)
		wrapper.mad_size = offset;
	else
		while (length--)
			((u8 *)&sent)[offset++] ^= take(input);

	outcome = read_reply(&wrapper, reply);
	assert((outcome == MAD_ANSWERED) ==
	       (wrapper.mad_size == sizeof(sent) && !sent.header.status &&
		sent.header.method == IB_MAD_METHOD_GET_RESP));
	assert(!is_key_violation(&wrapper) || outcome == MAD_MALFORMED);
	return outcome;
}

/* No reply may make the plugin set anything but its plan, or what it has not had saved. */
static void check_set(const struct visit *visit)
{
	const struct snapshot *wanted = &visit->target.wanted;
	u32 block = cl_ntoh32(visit->request.header.attr_mod);
	struct snapshot after = {};

	assert(!visit->config->top.dry_run && !visit->config->top.ignore && !visit->key_foreign);
	assert(visit->request.header.attr_id == part_kinds[visit->part].attribute);
	assert(block < wanted->counts[visit->part]);
	assert(visit->to_save >> visit->part & 1 || visit->key_hidden);

	snapshot_merge(&after, wanted, ~0U);
	snapshot_put(&after, visit->part, block, visit->request.mgt_data);
	/* A block's limit is its own last entry. */
	if (visit->part == PART_TABLE)
		after.blocks[PART_TABLE]->table.ccti_limit =
			wanted->blocks[PART_TABLE]->table.ccti_limit;
	assert(!find_changes(&after, &visit->target, NULL, NULL));
	snapshot_free(&after);
}

static bool is_weight(float weight, const struct port_log *log)
{
	return weight >= 0 && weight <= 1.001 * (double)log->events;
}

static void check_log(const struct port_log *log, u64 now)
{
	const struct congestion *congestion = log->congestion;
	float flows = 0, links = 0;

	assert(!congestion == !log->events);
	if (!congestion)
		return;

	assert(congestion->flow_count <= POWERCC_LOGGED_FLOWS_MAX);
	for (unsigned int i = 0; i < congestion->flow_count; i++) {
		const struct logged_flow *flow = &congestion->flows[i];

		assert(flow->slid && flow->sl < SL_COUNT && flow->last_seen <= now);
		flows += flow->weight;
	}
	for (unsigned int i = 0; i < congestion->link_count; i++)
		links += congestion->link_weights[i];
	assert(is_weight(congestion->weight, log) && is_weight(flows, log) &&
	       is_weight(links, log));
}

static void run_visit(struct visit visit, struct agent *agent, struct input *input, u64 *now)
{
	unsigned int requests = 0;

	*now += NSEC_PER_SEC;
	visit_start(&visit, *now);
	while (visit.stage != VISIT_OVER) {
		ib_cc_mad_t reply;

		if (visit.stage == VISIT_SAVE) {
			visit_saved(&visit, NULL, *now);
			continue;
		}
		assert(++requests <= VISIT_REQUESTS_MAX);
		if (visit.request.header.method == IB_MAD_METHOD_SET)
			check_set(&visit);
		visit_continue(&visit, deliver(input, answer(agent, &visit.request), &reply),
			       &reply, *now);
	}

	assert(visit.port->state < PORT_STATE_COUNT && is_printable(visit.port->reason));
	assert(visit.port->state == PORT_IN_SYNC || visit.port->reason[0]);
	check_log(&visit.port->log, *now);
	visit_free(&visit);
}

static void describe_port(struct endport *facts, struct agent *agent, struct input *input)
{
	ib_class_port_info_t *class = stored(agent, IB_MAD_ATTR_CLASS_PORT_INFO, 0);
	ib_cong_info_t *info = stored(agent, IB_MAD_ATTR_CONG_INFO, 0);
	u8 kind = take(input), last_port = take(input);

	*facts = (struct endport){ .lid = 2, .node_type = IB_NODE_TYPE_CA };
	facts->rate_bps = (1 + (kind >> 3)) * 8000000000ULL;
	class->cap_mask = (kind & KIND_TRAPS ? CLASS_SENDS_TRAPS : 0) |
			  (kind & KIND_PORT0 ? CLASS_ENHANCED_PORT0 : 0);
	info->resv = last_port % 2 ? INFO_CREDIT_STARVATION : 0;
	info->ctrl_table_cap = take(input);
	agent->log_type = kind & KIND_SWITCH ? LOG_TYPE_SWITCH : LOG_TYPE_CA;
	if (!(kind & KIND_SWITCH))
		return;

	facts->node_type = IB_NODE_TYPE_SWITCH;
	facts->last_port = last_port;
	facts->links = calloc(last_port + 1, sizeof(*facts->links));
	for (int port = 1; port <= last_port; port++)
		facts->links[port] = (struct link){ facts->rate_bps, 2 + port, 1, port % 2 };
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct input input = { data, size };
	const struct config *config = configs[take(&input) % ARRAY_SIZE(configs)];
	const struct keyring keys = keyring_of(config);
	struct endport facts;
	const struct fabric fabric = { .ports = &facts, .port_count = 1, .sm_lid = 1 };
	struct port port = { .facts = &facts };
	const struct visit visit = { &port,	    &fabric,	       config,
				     &keys,	    .saved_error = "", .may_mark = true,
				     .check = true, .poll = true };
	struct visit with_loop = visit;
	struct agent agent = {};
	u64 now = 0;

	describe_port(&facts, &agent, &input);
	with_loop.watch = true;
	while (input.left && now < size * NSEC_PER_SEC)
		run_visit(with_loop, &agent, &input, &now);

	/* One visit repairs what corrupt replies caused. The next has nothing to write. */
	run_visit(visit, &agent, &input, &now);
	agent.sets = 0;
	run_visit(visit, &agent, &input, &now);
	assert(!agent.sets);

	watch_free(port.watch);
	free(port.log.congestion);
	free(facts.links);
	return 0;
}
