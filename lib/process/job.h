/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The Slurm job or the Kubernetes pod that a process belongs to. */
#ifndef POWERCC_PROCESS_JOB_H
#define POWERCC_PROCESS_JOB_H

#include <util/types.h>

/* Longer text is cut. A pod's name that serves as its host name has at most 63 characters. */
#define JOB_LABEL_BYTES 64

enum job_label {
	JOB_SLURM_JOB,
	JOB_SLURM_RANK,
	JOB_POD,
	JOB_LABEL_COUNT,
};

/* The process chooses the text itself. A label that it lacks is empty. */
struct job {
	char labels[JOB_LABEL_COUNT][JOB_LABEL_BYTES];
};

/* In the text, the JSON and the metrics. */
extern const char *const job_label_names[JOB_LABEL_COUNT];

/* From the files of /proc/PID. Only the process's own user and root can read its environment. */
struct job job_read(const char *directory);
struct job job_of(u32 pid);

#endif
