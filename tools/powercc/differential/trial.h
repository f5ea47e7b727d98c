/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A trial is one part of "doctor --test", in a process of its own, with the library or without. */
#ifndef POWERCC_DIFFERENTIAL_TRIAL_H
#define POWERCC_DIFFERENTIAL_TRIAL_H

#include <util/types.h>

/* This part prints the head of the report, and tests nothing. */
#define DESCRIBING_PART "device"

/* The status of a trial of something that the provider does not offer. */
#define EXIT_NOT_OFFERED 77

/* The last line of a trial under the library: QPs paced, requests cut, and time held in ns. */
#define PACING_PREFIX "the library: "
#define PACING_FORMAT PACING_PREFIX "%llu QPs paced, %llu requests cut, %llu ns held\n"

struct part {
	const char *name;
	void (*run)(void);
	bool extended;
};

/* The last is empty. */
extern const struct part parts[];

/* Prints the part's transcript, and returns the exit status. */
int run_trial(const char *device, const char *part);

#endif
