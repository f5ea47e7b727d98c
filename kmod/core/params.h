/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_PARAMS_H
#define POWERCC_PARAMS_H

#include <settings/settings.h>

/* What every device starts with. Written only while the module loads. */
extern struct powercc_choices powercc_module_choices;

/* The limit of flows on one device. */
extern unsigned int powercc_max_flows;

int powercc_module_params_check(void);
int powercc_setting_emit(char *page, enum powercc_setting_id id, u64 value);

#endif
