/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_COMMANDS_H
#define POWERCC_COMMANDS_H

/* Bad input and failures exit with EXIT_FAILURE; a bad command line with this. */
#define EXIT_USAGE 2

int replay_main(int argc, char **argv);

#endif
