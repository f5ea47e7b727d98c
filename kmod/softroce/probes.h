/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_PROBES_H
#define SOFTROCE_PROBES_H

int softroce_probes_get(void);
void softroce_probes_put(void);

#endif
