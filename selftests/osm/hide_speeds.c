// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Preloaded into OpenSM: a port with an extended speed says that it runs at QDR, and if it is a
 * CA's, that it is NDR hardware. Only port 4 of a switch tells the truth.
 */
#include <dlfcn.h>

#include <iba/ib_types.h>
#include <infiniband/umad.h>

#define CAP2_HAS_NDR CL_HTON16(0x0400)
#define HONEST_PORT 4

int umad_recv(int port, void *umad, int *length, int timeout_ms)
{
	typeof(umad_recv) *real = dlsym(RTLD_NEXT, "umad_recv");
	int agent = real(port, umad, length, timeout_ms);
	ib_smp_t *smp = umad_get_mad(umad);
	ib_port_info_t *info = (ib_port_info_t *)smp->data;

	if (agent < 0 || smp->mgmt_class != IB_MCLASS_SUBN_DIR ||
	    smp->attr_id != IB_MAD_ATTR_PORT_INFO)
		return agent;
	if (ib_port_info_get_link_speed_ext_active(info) &&
	    (uint8_t)cl_ntoh32(smp->attr_mod) != HONEST_PORT) {
		info->capability_mask2 |= CAP2_HAS_NDR;
		info->link_speed_ext = ib_port_info_get_link_speed_ext_sup(info);
	}
	return agent;
}
