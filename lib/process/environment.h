/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* How "powercc run" instructs the preloaded library. The program's children inherit these. */
#ifndef POWERCC_ENVIRONMENT_H
#define POWERCC_ENVIRONMENT_H

/*
 * The command reads the config file, so that the program need not load the parser's libraries.
 * Each line has a keyword and its words:
 *
 *	dscp N			for all address vectors; it comes first, and nothing replaces it
 *	device NAME		the lines from here on replace those above, for this device
 *	set NAME=VALUE...	the device's settings
 *	rule NAME=VALUE...	a rule, as for "powercc rule add"
 *	qp NAME=VALUE...	settings for every QP, which win over its rule's
 */
#define POWERCC_ENV_SETTINGS "POWERCC_SETTINGS"

/* If set, a WRITE with immediate data may be cut. */
#define POWERCC_ENV_CUT_IMMEDIATE "POWERCC_CUT_IMMEDIATE"

/* If set, a provider that the library has not been tested with is paced too. */
#define POWERCC_ENV_ANY_PROVIDER "POWERCC_ANY_PROVIDER"

/*
 * If set, each process that has opened a device gives a summary as it exits. The value is
 * "PID FD WORD": the run's first process has a datagram socket on that descriptor, and the whole
 * value is the socket's abstract name.
 */
#define POWERCC_ENV_SUMMARY "POWERCC_SUMMARY"

/* If set, summaries are appended to this file as JSON instead of being printed. */
#define POWERCC_ENV_SUMMARY_FILE "POWERCC_SUMMARY_FILE"

/* For ASAN_OPTIONS: lets a program under AddressSanitizer start with a preloaded library. */
#define POWERCC_ASAN_OPTION "verify_asan_link_order=0"

#endif
