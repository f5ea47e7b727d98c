/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* powercc doctor --test: whether a program sees the same on a device with the library as without. */
#ifndef POWERCC_DIFFERENTIAL_DEVICE_TEST_H
#define POWERCC_DIFFERENTIAL_DEVICE_TEST_H

#include <util/types.h>

struct device_test {
	const char *device;
	const char *part; /* to run by itself, or NULL */
	u64 timeout_ns; /* or 0 for the default */
};

/* Prints the report, and returns the exit status. */
int test_device(const struct device_test *test);

#endif
