// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A program that loads libibverbs itself, as NCCL does, looks symbols up in that handle and so past
 * any preloaded library. It gets this library's handle instead. dlsym() and dlvsym() then find the
 * replacements first, and all else in libibverbs, on which this library depends.
 */
#include <dlfcn.h>
#include <string.h>

#include "real.h"

#define STEM "libibverbs.so"

static __attribute__((noinline)) void *open_verbs(void *(*next)(const char *, int),
						  const char *file, int flags)
{
	void *handle = next(file, flags);
	Dl_info self;
	void *symbol;

	if (!handle)
		return NULL;

	/* It may be another copy than the one that this library calls. */
	symbol = dlvsym(handle, "ibv_open_device", "IBVERBS_1.1");
	if (symbol != real()->ibv_open_device || !dladdr(open_verbs, &self))
		return handle;

	dlclose(handle);
	return next(self.dli_fname, flags);
}

/*
 * The loader searches the RUNPATH of whoever called it. So the last call must be a jump, which
 * leaves the program's return address in place; build.mk sees to that.
 */
EXPORT void *dlopen(const char *file, int flags)
{
	void *(*next)(const char *file, int flags) = dlsym(RTLD_NEXT, "dlopen");

	if (file && !strncmp(basename(file), STEM, strlen(STEM)))
		return open_verbs(next, file, flags);
	return next(file, flags);
}
