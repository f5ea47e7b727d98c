// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * usage: random SEED REQUESTS plain|extended
 * The random requests of "powercc doctor --test", between two devices and with any seed.
 */
#include "devices.h"

/* For importer.c. */
__attribute__((visibility("default"))) int main(int argc, char **argv)
{
	bool extended;

	MUST(argc == 4);
	extended = !strcmp(argv[3], "extended");
	open_test_hosts(extended);
	probe_qps(&sender);
	random_requests(strtoull(argv[1], NULL, 10), strtoul(argv[2], NULL, 10), extended);
	hosts_close();
	return 0;
}
