// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <signal.h>
#include <unistd.h>

#include <ibcc/state_files.h>
#include <ibcc/status_format.h>
#include <util/clock.h>
#include <util/durable.h>

#include "plugin.h"
#include "port_name.h"
#include "status_file.h"

#define POLL_US 50000

/* A pass over 10,000 ports. A fabric whose links keep flapping still has to get its preview. */
#define CURRENT_TIMEOUT_NS (30 * NSEC_PER_SEC)

typedef bool status_test(const json_t *status, struct file_stamp stamp);

/* The status may have outlived its OpenSM, whose process ID then belongs to something else. */
bool plugin_runs(const json_t *status)
{
	json_int_t pid = integer_at(status, "pid"), thread = integer_at(status, "thread");
	struct message path, name = {};
	FILE *file;
	bool runs;

	complain(&path, "/proc/%lld/task/%lld/comm", pid, thread);
	file = pid == thread ? NULL : fopen(path.text, "re");
	if (!file)
		return false;
	runs = fgets(name.text, sizeof(name.text), file) && !strcmp(name.text, THREAD_NAME "\n");
	fclose(file);
	return runs;
}

/* Returns the first status that passes @test, or NULL if the time or the plugin ends first. */
static json_t *await(const json_t *before, const char *path, status_test *test,
		     struct file_stamp stamp, u64 timeout_ns)
{
	u64 deadline = clock_ns() + timeout_ns;
	struct file_stamp seen = {};

	for (; clock_ns() < deadline && plugin_runs(before); usleep(POLL_US)) {
		struct file_stamp current = file_stamp(path);
		json_t *status;

		if (same_stamp(current, seen))
			continue;
		seen = current;
		status = status_file_peek(path);
		if (test(status, stamp))
			return status;
		json_decref(status);
	}
	return NULL;
}

static bool has_stamp(const json_t *status, const char *object, const char *key,
		      struct file_stamp stamp)
{
	return !strcmp(text_at(json_object_get(status, object), key).text, stamp.text);
}

static const char *file_at(const json_t *status, const char *key)
{
	return json_string_value(json_object_get(json_object_get(status, "files"), key));
}

static bool is_pending(const json_t *status)
{
	return json_is_true(json_object_get(status, "sweep_pending"));
}

/* Another command may have asked for a refresh since, so the file's stamp counts and not @asked. */
static bool is_current(const json_t *status, struct file_stamp asked)
{
	const char *directory = file_at(status, "directory");

	if (!directory || (!status_is(status, "active") && !status_is(status, "standby")))
		return true;
	if (asked.text[0] && status_is(status, "standby") &&
	    !has_stamp(status, "files", "refresh",
		       file_stamp(state_path(directory, STATE_REFRESH).text)))
		return false;
	return !is_pending(status) &&
	       (!json_array_size(json_object_get(status, "ports")) ||
		has_stamp(status, "files", "saved", file_stamp(file_at(status, "saved_path"))));
}

void plugin_await_current(const char *status_path)
{
	json_t *before = status_file_peek(status_path), *status;
	const char *directory = file_at(before, "directory");
	struct file_stamp asked = {};

	if (directory && status_is(before, "standby") && plugin_runs(before)) {
		struct path refresh = state_path(directory, STATE_REFRESH);

		if (!durable_write(refresh.text, "", 0))
			asked = file_stamp(refresh.text);
	}
	status = await(before, status_path, is_current, asked, CURRENT_TIMEOUT_NS);
	if (!status && plugin_runs(before))
		warnx("the plugin is still reading the ports, so this may be out of date");
	json_decref(status);
	json_decref(before);
}

bool plugin_has_in_force(const json_t *status, struct file_stamp stamp)
{
	return has_stamp(status, "config", "in_force", stamp);
}

static bool has_result(const json_t *status, struct file_stamp stamp)
{
	if (!plugin_has_in_force(status, stamp))
		return has_stamp(status, "config", "last_read", stamp) &&
		       text_at(status, "config_error").text[0];
	return (status_is(status, "active") || status_is(status, "standby")) && !is_pending(status);
}

json_t *plugin_reload(const json_t *status, const char *status_path, struct file_stamp stamp,
		      u64 timeout_ns)
{
	json_t *after;

	if (plugin_runs(status))
		kill((pid_t)integer_at(status, "pid"), SIGHUP);
	after = await(status, status_path, has_result, stamp, timeout_ns);
	if (after)
		name_ports(after);
	else
		warnx("the file is installed, but %s; see 'powercc fabric status'",
		      plugin_runs(status) ? "the plugin has not finished in time" :
					    "OpenSM has ended");
	return after;
}
