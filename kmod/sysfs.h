/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_SYSFS_H
#define POWERCC_SYSFS_H

struct powercc_device;

int powercc_sysfs_init(void);
void powercc_sysfs_exit(void);
int powercc_sysfs_add(struct powercc_device *dev, const char *name);

#endif
