// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>
#include <stdlib.h>

#include <util/text.h>

#include "job.h"

#define UUID_LENGTH 36

const char *const job_label_names[] = { "slurm_job", "slurm_rank", "pod" };

/* Kubernetes sets no variable by itself. This is the usual name for one from its downward API. */
static const char *const variables[] = { "SLURM_JOB_ID=", "SLURM_PROCID=", "POD_NAME=" };

static void take_variable(struct job *job, const char *assignment)
{
	for (int label = 0; label < JOB_LABEL_COUNT; label++) {
		size_t length = strlen(variables[label]);

		if (!strncmp(assignment, variables[label], length))
			snprintf(job->labels[label], JOB_LABEL_BYTES, "%s", assignment + length);
	}
}

/* The kubelet names a cgroup "pod" and the pod's UID, with underscores if systemd makes it. */
static void take_cgroup(struct job *job, const char *line)
{
	char *uid = job->labels[JOB_POD];

	for (const char *at = line; (at = strstr(at, "pod"));) {
		at += strlen("pod");
		if (strspn(at, "0123456789abcdef-_") != UUID_LENGTH)
			continue;
		for (int i = 0; i < UUID_LENGTH; i++)
			uid[i] = (char)(at[i] == '_' ? '-' : at[i]);
	}
}

static void read_records(struct job *job, const char *directory, const char *name, int separator,
			 void (*take)(struct job *job, const char *record))
{
	struct message path;
	char *record = NULL;
	size_t size = 0;
	FILE *file;

	complain(&path, "%s/%s", directory, name);
	file = fopen(path.text, "re");
	if (!file)
		return;
	while (getdelim(&record, &size, separator, file) > 0)
		take(job, record);
	free(record);
	fclose(file);
}

struct job job_read(const char *directory)
{
	struct job job = {};

	read_records(&job, directory, "cgroup", '\n', take_cgroup);
	read_records(&job, directory, "environ", '\0', take_variable);
	return job;
}

struct job job_of(u32 pid)
{
	struct message directory;

	complain(&directory, "/proc/%u", pid);
	return job_read(directory.text);
}
