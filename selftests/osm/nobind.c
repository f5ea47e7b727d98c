// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Preloaded into OpenSM: while the file "nobind" exists, another manager has the class's traps. */
#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include <infiniband/umad.h>

#define CLASS_CC 0x21

int umad_register(int port, int class, int version, uint8_t rmpp, long methods[16 / sizeof(long)])
{
	typeof(umad_register) *real = dlsym(RTLD_NEXT, "umad_register");

	if (class == CLASS_CC && methods && methods[0] && !access("nobind", F_OK))
		return -EPERM;
	return real(port, class, version, rmpp, methods);
}
