/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The table of settings as command-line options: line_rate_bps is --line-rate. */
#ifndef POWERCC_OPTIONS_H
#define POWERCC_OPTIONS_H

#include <getopt.h>
#include <stdio.h>

#include <powercc/settings.h>

/* getopt_long() returns this plus the setting's id. */
#define SETTING_OPTION_BASE 256

struct option setting_option(enum powercc_setting_id id);
void setting_option_help(FILE *out, enum powercc_setting_id id);

/* Exits with a message if @text is no value for the setting. */
void setting_option_parse(struct powercc_choices *choices, enum powercc_setting_id id,
			  const char *text);

#endif
