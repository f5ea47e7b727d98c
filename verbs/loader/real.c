// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <dlfcn.h>

#include "real.h"

/* How struct verbs_device has begun in every rdma-core. No public field leads to the provider. */
struct provider_device {
	struct ibv_device device;
	const void *operations;
};

const char *real_provider_path(const struct ibv_device *device)
{
	Dl_info library;

	if (!dladdr(((const struct provider_device *)device)->operations, &library))
		return "";
	return library.dli_fname;
}

/*
 * The loader takes a global definition first. If only a plugin of the program depends on libibverbs,
 * there is none. The handle stays open, so that the function outlives that plugin.
 */
void *real_symbol(const char *path, const char *name, const char *version)
{
	/* Not the dlopen() of this library, which would lead back here. */
	__typeof__(dlopen) *open_library = dlsym(RTLD_NEXT, "dlopen");
	void *provider, *symbol = dlvsym(RTLD_NEXT, name, version);

	if (symbol)
		return symbol;
	provider = open_library(path, RTLD_LAZY | RTLD_NOLOAD);
	return provider ? dlvsym(provider, name, version) : NULL;
}

#define LOOK_UP(name, version) .name = real_symbol(path, #name, "IBVERBS_" version)

struct real real_find(const struct ibv_device *device)
{
	const char *path = real_provider_path(device);

	return (struct real){
		LOOK_UP(ibv_open_device, "1.1"),	 LOOK_UP(ibv_close_device, "1.1"),
		LOOK_UP(ibv_query_gid, "1.1"),		 LOOK_UP(ibv_dealloc_pd, "1.1"),
		LOOK_UP(ibv_create_comp_channel, "1.0"), LOOK_UP(ibv_destroy_comp_channel, "1.0"),
		LOOK_UP(ibv_get_cq_event, "1.1"),	 LOOK_UP(ibv_ack_cq_events, "1.1"),
		LOOK_UP(ibv_create_cq, "1.1"),		 LOOK_UP(ibv_resize_cq, "1.1"),
		LOOK_UP(ibv_destroy_cq, "1.1"),		 LOOK_UP(ibv_create_qp, "1.1"),
		LOOK_UP(ibv_modify_qp, "1.1"),		 LOOK_UP(ibv_query_qp, "1.1"),
		LOOK_UP(ibv_destroy_qp, "1.1"),		 LOOK_UP(ibv_qp_to_qp_ex, "1.6"),
		LOOK_UP(ibv_create_ah, "1.1"),
	};
}
