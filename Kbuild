# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
obj-m := powercc.o

powercc-y := $(addprefix kmod/,main.o config.o device.o flow.o flow_law.o flow_life.o pacer.o)
powercc-y += $(addprefix kmod/,params.o rates.o sysfs.o trace.o)
powercc-y += $(addprefix kmod/netlink/,device.o family.o flow.o sample.o tables.o)
powercc-y += $(addprefix kmod/softroce/,cnp.o hooks.o packet.o pairing.o port.o qp.o query.o watch.o)

ccflags-y := -I$(src)/include -I$(src)/kmod
