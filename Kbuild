# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
obj-m := powercc.o

powercc-y := kmod/main.o kmod/sysfs/sysfs.o
powercc-y += $(addprefix kmod/core/,config.o control.o device.o flow.o params.o share.o trace.o)
powercc-y += kmod/core/traffic.o
powercc-y += $(addprefix kmod/netlink/,device.o family.o flow.o message.o sample.o tables.o)
powercc-y += $(addprefix kmod/driver/,nic.o qp.o rates.o)
powercc-y += $(addprefix kmod/softroce/,build.o cnp.o flow.o hooks.o icrc.o keepalive.o pacer.o)
powercc-y += $(addprefix kmod/softroce/,packet.o peer.o port.o probes.o qp.o query.o)
powercc-y += $(addprefix kmod/softroce/,registrations.o requests.o responses.o rewrite.o)
powercc-y += $(addprefix kmod/softroce/,softroce.o timers.o totals.o)

powercc-y += $(addprefix lib/law/,adaptive.o constants.o law.o path.o published.o state.o)
powercc-y += $(addprefix lib/settings/,qp_settings.o settings.o units.o)
powercc-y += $(addprefix lib/transport/,histogram.o pacer.o reads.o responses.o roce.o rounds.o)
powercc-y += lib/transport/sender.o

ccflags-y := -I$(src)/include -I$(src)/lib -I$(src)/kmod
