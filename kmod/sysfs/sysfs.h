/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_SYSFS_H
#define POWERCC_SYSFS_H

int powercc_sysfs_init(void);
void powercc_sysfs_exit(void);

#endif
