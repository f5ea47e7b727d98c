/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* "powercc run --summary": what was paced, as each process exits. */
#ifndef VERBS_SUMMARY_H
#define VERBS_SUMMARY_H

/* This process has opened a device, and so will give a summary. */
void summary_expect(void);

#endif
