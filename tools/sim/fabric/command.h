/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* powercc-sim fabric: InfiniBand's congestion control under traffic. */
#ifndef POWERCC_SIM_FABRIC_COMMAND_H
#define POWERCC_SIM_FABRIC_COMMAND_H

int fabric_main(int argc, char **argv);

#endif
