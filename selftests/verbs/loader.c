// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Linked in place of libibverbs, this loads it as NCCL does: by dlopen() and dlvsym() or, with
 * LOADER=dlsym, as others do.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

/* X(name, version), for those that pair.c and random.c call. */
#define FUNCTIONS(X)                       \
	X(ibv_get_device_list, "1.1")      \
	X(ibv_free_device_list, "1.1")     \
	X(ibv_get_device_name, "1.1")      \
	X(ibv_open_device, "1.1")          \
	X(ibv_close_device, "1.1")         \
	X(ibv_alloc_pd, "1.1")             \
	X(ibv_dealloc_pd, "1.1")           \
	X(ibv_reg_mr, "1.1")               \
	X(ibv_reg_mr_iova2, "1.8")         \
	X(ibv_dereg_mr, "1.1")             \
	X(ibv_create_comp_channel, "1.0")  \
	X(ibv_destroy_comp_channel, "1.0") \
	X(ibv_create_cq, "1.1")            \
	X(ibv_destroy_cq, "1.1")           \
	X(ibv_destroy_srq, "1.1")          \
	X(ibv_query_gid, "1.1")            \
	X(ibv_create_qp, "1.1")            \
	X(ibv_modify_qp, "1.1")            \
	X(ibv_destroy_qp, "1.1")           \
	X(ibv_qp_to_qp_ex, "1.6")          \
	X(ibv_wc_status_str, "1.1")

/* None takes more than six arguments, and all of those and the results are integers or pointers. */
#define DEFINE(name, version)                                                \
	long name(long a, long b, long c, long d, long e, long f)            \
	{                                                                    \
		return look_up(#name, "IBVERBS_" version)(a, b, c, d, e, f); \
	}

typedef long function(long, long, long, long, long, long);

static function *look_up(const char *name, const char *version)
{
	static void *handle;
	function *found;

	handle = handle ?: dlopen("libibverbs.so.1", RTLD_NOW);
	if (!handle)
		errx(1, "%s", dlerror());
	found = strcmp(getenv("LOADER") ?: "", "dlsym") ? dlvsym(handle, name, version) :
							  dlsym(handle, name);
	if (!found)
		errx(1, "%s", dlerror());
	return found;
}

FUNCTIONS(DEFINE)
