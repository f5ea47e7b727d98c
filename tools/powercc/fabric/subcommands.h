/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The subcommands of "powercc fabric" that commands.h does not declare. */
#ifndef POWERCC_FABRIC_SUBCOMMANDS_H
#define POWERCC_FABRIC_SUBCOMMANDS_H

/* The command has done its work, but the fabric is not as the config asks. */
#define EXIT_DIFFERS 3

int fabric_diff_main(int argc, char **argv);
int fabric_apply_main(int argc, char **argv);
int fabric_undo_main(int argc, char **argv);
int fabric_history_main(int argc, char **argv);
int fabric_map_main(int argc, char **argv);

#endif
