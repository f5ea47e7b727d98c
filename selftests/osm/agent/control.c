// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The agents, by port GUID, and their commands. These are comments on ibsim's console:
 *
 *	#cc GUID|all capacity|port0|hide_key|fixed_control|no_starvation|forgets N
 *	#cc GUID redirect LID QKEY
 *	#cc GUID dump						writes its settings to the journal
 *	#cc GUID|all fault NAME [PERCENT [ATTRIBUTE [METHOD]]]
 *	#cc GUID|all reset
 *	#cc GUID event COUNT SLID DLID SL PORT			on a switch
 *	#cc GUID event COUNT QP REMOTE_LID SL REMOTE_QP		on a CA
 *	#cc GUID load PORT SEND_GBIT WAIT_GBIT MARKS		lasting traffic; MARKS is 0 or 1
 *	#cc GUID|all counters N					see enum counters_kind
 *	#cc mark WORD						writes a line to the journal
 */
#include <err.h>
#include <search.h>
#include <stdlib.h>

#include "agent.h"

#define NUMBERS_MAX 5

struct command {
	const char *verb;
	enum fault fault;
	u64 numbers[NUMBERS_MAX];
};

const char *const fault_names[FAULT_COUNT] = {
	"none",	 "lost",  "reply-lost",	  "swallowed",	     "unsupported", "busy",
	"stuck", "short", "wrong-method", "wrong-attribute", "noise",
};

static void *agents;

/* An agent is made when it is first addressed, with the traits that "all" has been given. */
static struct agent model = { .traits.capacity = 2 };

FILE *journal(void)
{
	static FILE *file;

	if (!file) {
		file = fopen(getenv("IBSIM_CC_JOURNAL") ?: "/dev/null", "a");
		if (!file)
			err(EXIT_FAILURE, "IBSIM_CC_JOURNAL");
		setlinebuf(file);
	}
	return file;
}

static int compare_guids(const void *left, const void *right)
{
	const struct agent *a = left, *b = right;

	return (a->guid > b->guid) - (a->guid < b->guid);
}

struct agent *agent_of(u64 guid)
{
	struct agent **found, *agent;

	model.guid = guid;
	found = tsearch(&model, &agents, compare_guids);
	if (found && *found != &model)
		return *found;

	agent = malloc(sizeof(*agent));
	if (!found || !agent)
		abort();
	*agent = model;
	agent_reset(agent);
	*found = agent;
	return agent;
}

static void apply(struct agent *agent, const struct command *command)
{
	struct traits *traits = &agent->traits;
	const u64 *numbers = command->numbers;

	if (!strcmp(command->verb, "capacity")) {
		traits->capacity = (u8)numbers[0];
	} else if (!strcmp(command->verb, "port0")) {
		traits->port0 = numbers[0];
	} else if (!strcmp(command->verb, "fixed_control")) {
		traits->fixed_control = numbers[0];
	} else if (!strcmp(command->verb, "no_starvation")) {
		traits->no_starvation = numbers[0];
	} else if (!strcmp(command->verb, "forgets")) {
		traits->forgets = numbers[0];
	} else if (!strcmp(command->verb, "redirect")) {
		traits->redirect_lid = numbers[0];
		traits->redirect_qkey = numbers[1];
	} else if (!strcmp(command->verb, "dump")) {
		if (agent != &model)
			agent_dump(agent, journal());
	} else if (!strcmp(command->verb, "hide_key")) {
		traits->hides_key = numbers[0];
	} else if (!strcmp(command->verb, "fault")) {
		traits->fault = command->fault;
		traits->fault_percent = numbers[0] ?: 100;
		traits->fault_attribute = numbers[1];
		traits->fault_method = numbers[2];
	} else if (!strcmp(command->verb, "counters")) {
		traits->counters = numbers[0];
	} else if (!strcmp(command->verb, "load")) {
		agent_set_load(agent, numbers);
	} else if (!strcmp(command->verb, "reset")) {
		agent_reset(agent);
	} else if (!strcmp(command->verb, "event")) {
		for (u64 i = 0; i < numbers[0]; i++)
			agent_log_event(agent, numbers + 1);
	} else {
		errx(EXIT_FAILURE, "#cc: no command '%s'", command->verb);
	}
}

static void apply_to_node(const void *node, VISIT order, void *command)
{
	if (order == postorder || order == leaf)
		apply(*(struct agent *const *)node, command);
}

static const char *next_word(char **line)
{
	return strsep(line, " ") ?: "";
}

static enum fault fault_named(const char *name)
{
	for (int fault = 0; fault < FAULT_COUNT; fault++) {
		if (!strcmp(name, fault_names[fault]))
			return fault;
	}
	errx(EXIT_FAILURE, "#cc: no fault '%s'", name);
}

void run_command(char *line)
{
	struct command command = {};
	const char *target;

	if (strcmp(next_word(&line), "#cc") != 0)
		return;
	target = next_word(&line);
	command.verb = next_word(&line);
	if (!strcmp(target, "mark")) {
		fprintf(journal(), "mark %s\n", command.verb);
		return;
	}

	if (!strcmp(command.verb, "fault"))
		command.fault = fault_named(next_word(&line));
	for (int i = 0; i < NUMBERS_MAX; i++)
		command.numbers[i] = strtoull(next_word(&line), NULL, 0);

	if (strcmp(target, "all") != 0) {
		apply(agent_of(strtoull(target, NULL, 0)), &command);
		return;
	}
	apply(&model, &command);
	twalk_r(agents, apply_to_node, &command);
}
