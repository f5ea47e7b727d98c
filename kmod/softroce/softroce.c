// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starts and stops the back end. */
#include "flow.h"
#include "softroce.h"

int softroce_init(void)
{
	int err;

	err = softroce_flow_cache_init();
	if (err)
		return err;

	err = softroce_ports_register();
	if (err)
		softroce_flow_cache_exit();
	return err;
}

void softroce_exit(void)
{
	softroce_ports_unregister();
	softroce_flow_cache_exit();
}
