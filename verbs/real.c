// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <dlfcn.h>
#include <pthread.h>

#include "real.h"

#define LOOK_UP(name) .name = dlvsym(RTLD_NEXT, #name, "IBVERBS_1.1")

static struct real functions;

/* This library depends on libibverbs, so none is missing. */
static void look_up(void)
{
	functions = (struct real){
		LOOK_UP(ibv_open_device), LOOK_UP(ibv_close_device), LOOK_UP(ibv_create_cq),
		LOOK_UP(ibv_resize_cq),	  LOOK_UP(ibv_destroy_cq),   LOOK_UP(ibv_create_qp),
		LOOK_UP(ibv_modify_qp),	  LOOK_UP(ibv_query_qp),     LOOK_UP(ibv_destroy_qp),
	};
}

/* Not a constructor, as another library's may open a device first. */
const struct real *real(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, look_up);
	return &functions;
}
