// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * usage: importer MODULE ARGUMENT...
 * Loads MODULE as Python loads an extension, and runs its main(). It has no libibverbs of its own,
 * and only its RUNPATH leads to MODULE.
 */
#include <dlfcn.h>
#include <err.h>

int main(int argc, char **argv)
{
	void *module = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
	int (*module_main)(int argc, char **argv) = module ? dlsym(module, "main") : 0;

	if (!module_main)
		errx(1, "%s", dlerror());
	return module_main(argc - 1, argv + 1);
}
