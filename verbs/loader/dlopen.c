// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A program that loads libibverbs or libmlx5 itself, as NCCL does, looks symbols up in that handle and
 * so past any preloaded library. It gets the handle of an empty library instead, which depends first
 * on this one and then on the one that was asked for.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <util/fixed.h>

#include "real.h"

static const char *const stems[] = { "ibverbs", "mlx5" };

/* NULL unless @file is libSTEM.so, with or without a version. */
static const char *stem_of(const char *file)
{
	const char *name = basename(file);

	for (size_t i = 0; i < ARRAY_SIZE(stems) && !strncmp(name, "lib", strlen("lib")); i++) {
		const char *rest = name + strlen("lib");

		if (!strncmp(rest, stems[i], strlen(stems[i])) &&
		    !strncmp(rest + strlen(stems[i]), ".so", strlen(".so")))
			return stems[i];
	}
	return NULL;
}

/* The directories that the loader searches for the code at @address, or NULL. The caller frees them. */
static Dl_serinfo *search_path_of(const void *address)
{
	Dl_serinfo size, *path;
	Dl_info library;
	void *map;

	if (!dladdr1(address, &library, &map, RTLD_DL_LINKMAP) ||
	    dlinfo(map, RTLD_DI_SERINFOSIZE, &size))
		return NULL;
	path = malloc(powercc_max(size.dls_size, sizeof(size)));
	if (path) {
		*path = size;
		dlinfo(map, RTLD_DI_SERINFO, path);
	}
	return path;
}

/*
 * The loader takes this library for the caller, and would miss the RPATH or RUNPATH of the real one.
 * Both search paths end in the system's directories, which come after the loader's cache.
 */
static void *open_for(const void *caller, __typeof__(dlopen) *next, const char *file, int flags)
{
	Dl_serinfo *theirs = search_path_of(caller), *ours = search_path_of(open_for);
	void *handle = next(file, flags | RTLD_NOLOAD);
	unsigned int count = theirs && ours && !strchr(file, '/') ? theirs->dls_cnt : 0;
	char path[PATH_MAX];

	for (unsigned int i = count ? ours->dls_cnt : 0;
	     count && i-- &&
	     !strcmp(theirs->dls_serpath[count - 1].dls_name, ours->dls_serpath[i].dls_name);)
		count--;
	for (unsigned int i = 0; !handle && i < count; i++) {
		snprintf(path, sizeof(path), "%s/%s", theirs->dls_serpath[i].dls_name, file);
		if (!access(path, R_OK))
			handle = next(path, flags);
	}
	free(theirs);
	free(ours);
	return handle ?: next(file, flags);
}

/* The empty library gets the first copy that has been loaded, which may be another than @handle. */
static void *open_stand_in(__typeof__(dlopen) *next, void *handle, const char *stem, int flags)
{
	char path[PATH_MAX];
	Dl_info self;
	void *first;

	snprintf(path, sizeof(path), "lib%s.so.1", stem);
	first = next(path, RTLD_LAZY | RTLD_NOLOAD);
	if (first)
		dlclose(first);
	if (first != handle || !dladdr(open_stand_in, &self))
		return NULL;

	snprintf(path, sizeof(path), "%.*s-%s.so", (int)(strlen(self.dli_fname) - strlen(".so")),
		 self.dli_fname, stem);
	return next(path, flags & ~RTLD_NOLOAD);
}

static __attribute__((noinline)) void *open_library(const void *caller, __typeof__(dlopen) *next,
						    const char *file, int flags)
{
	void *handle = open_for(caller, next, file, flags);
	void *stand_in = handle ? open_stand_in(next, handle, stem_of(file), flags) : NULL;

	if (stand_in)
		dlclose(handle);
	else if (handle)
		dlerror();
	return stand_in ?: handle;
}

/*
 * The loader searches the RUNPATH of whoever called it. So the last call must be a jump, which
 * leaves the program's return address in place; build.mk sees to that.
 */
EXPORT void *dlopen(const char *file, int flags)
{
	__typeof__(dlopen) *next = dlsym(RTLD_NEXT, "dlopen");

	if (file && stem_of(file))
		return open_library(__builtin_return_address(0), next, file, flags);
	return next(file, flags);
}
