// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Linked in place of libibverbs, this loads it as NCCL does: by dlopen() and dlvsym() or, with
 * LOADER=dlsym, as others do.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

static void *look_up(const char *name, const char *version)
{
	void *found, *handle = dlopen("libibverbs.so.1", RTLD_NOW);
	const char *loader = getenv("LOADER") ?: "";

	if (!handle)
		errx(1, "%s", dlerror());
	found = strcmp(loader, "dlsym") ? dlvsym(handle, name, version) : dlsym(handle, name);
	if (!found)
		errx(1, "%s", dlerror());
	return found;
}

/* Defines the function as a jump to what the look-up has found. */
#define LOAD(name, version)                                                \
	void *name##_address;                                              \
	static __attribute__((constructor)) void load_##name(void)         \
	{                                                                  \
		name##_address = look_up(#name, "IBVERBS_" version);       \
	}                                                                  \
	asm(".pushsection .text; .globl " #name "; " #name ": jmp *" #name \
	    "_address(%rip); .popsection")

/* Those that the differential test calls. */
LOAD(ibv_get_device_list, "1.1");
LOAD(ibv_free_device_list, "1.1");
LOAD(ibv_get_device_name, "1.1");
LOAD(ibv_open_device, "1.1");
LOAD(ibv_close_device, "1.1");
LOAD(ibv_alloc_pd, "1.1");
LOAD(ibv_dealloc_pd, "1.1");
LOAD(ibv_reg_mr, "1.1");
LOAD(ibv_reg_mr_iova2, "1.8");
LOAD(ibv_dereg_mr, "1.1");
LOAD(ibv_create_comp_channel, "1.0");
LOAD(ibv_destroy_comp_channel, "1.0");
LOAD(ibv_get_cq_event, "1.1");
LOAD(ibv_ack_cq_events, "1.1");
LOAD(ibv_create_cq, "1.1");
LOAD(ibv_destroy_cq, "1.1");
LOAD(ibv_destroy_srq, "1.1");
LOAD(ibv_query_device, "1.1");
LOAD(ibv_query_port, "1.1");
LOAD(_ibv_query_gid_ex, "1.11");
LOAD(ibv_create_qp, "1.1");
LOAD(ibv_modify_qp, "1.1");
LOAD(ibv_destroy_qp, "1.1");
LOAD(ibv_qp_to_qp_ex, "1.6");
LOAD(ibv_wc_status_str, "1.1");

/* And qpload. */
LOAD(ibv_query_gid, "1.1");
LOAD(ibv_query_qp, "1.1");
