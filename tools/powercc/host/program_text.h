/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the programs under "powercc run" have paced on one device, for people and as JSON. */
#ifndef POWERCC_PROGRAM_TEXT_H
#define POWERCC_PROGRAM_TEXT_H

#include "processes.h"

bool programs_pace(const struct process_list *list, const char *device);
void print_programs(const struct process_list *list, const char *device);
json_t *programs_json(const struct process_list *list, const char *device);

#endif
