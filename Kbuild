# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
obj-m := powercc.o

powercc-y := $(addprefix kmod/,main.o device.o flow.o pacer.o params.o sysfs.o trace.o)
powercc-y += $(addprefix kmod/softroce/,hooks.o packet.o pairing.o port.o qp.o query.o watch.o)

ccflags-y := -I$(src)/include -I$(src)/kmod
