# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
obj-m := powercc.o

powercc-y := kmod/main.o kmod/sysfs/sysfs.o
powercc-y += $(addprefix kmod/core/,config.o control.o device.o flow.o params.o share.o trace.o)
powercc-y += kmod/core/traffic.o
powercc-y += $(addprefix kmod/netlink/,device.o family.o flow.o message.o sample.o tables.o)
powercc-y += $(addprefix kmod/driver/,nic.o qp.o rates.o)
powercc-y += $(addprefix kmod/softroce/,cnp.o flow.o hooks.o pacer.o packet.o pairing.o port.o qp.o)
powercc-y += $(addprefix kmod/softroce/,peer.o query.o softroce.o totals.o watch.o)

powercc-y += $(addprefix lib/law/,adaptive.o law.o path.o published.o state.o)
powercc-y += $(addprefix lib/settings/,qp_settings.o settings.o units.o)
powercc-y += $(addprefix lib/transport/,histogram.o peer.o reads.o roce.o rounds.o sender.o)

ccflags-y := -I$(src)/include -I$(src)/lib -I$(src)/kmod

# No header and no version number tells whether a kernel has this. See kmod/compat.h.
ifneq ($(shell grep -sw rdma_restrack_begin_del $(objtree)/Module.symvers),)
ccflags-y += -DPOWERCC_HAS_RESTRACK_BEGIN_DEL
endif
