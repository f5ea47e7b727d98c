/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_REGISTRATIONS_H
#define SOFTROCE_REGISTRATIONS_H

/* These may sleep. The caller serialises them. */
int softroce_registrations_guard(void);
void softroce_registrations_unguard(void);

#endif
