/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_NIC_TSC_H
#define POWERCC_NIC_TSC_H

/* From now on RDTSC counts virtual nanoseconds, in this thread and those that it creates. */
void tsc_start(void);

#endif
