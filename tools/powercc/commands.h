/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_COMMANDS_H
#define POWERCC_COMMANDS_H

/* Bad input and failures exit with EXIT_FAILURE; a bad command line with this. */
#define EXIT_USAGE 2

struct command {
	const char *name;
	const char *summary;
	int (*main)(int argc, char **argv);
};

/* Runs the one of @commands that argv[1] names. They end with an empty one. */
int run_command(const char *parent, const struct command *commands, int argc, char **argv);

int replay_main(int argc, char **argv);
int fabric_main(int argc, char **argv);
int fabric_status_main(int argc, char **argv);
int fabric_hotspots_main(int argc, char **argv);
int fabric_table_main(int argc, char **argv);
int fabric_check_main(int argc, char **argv);

#endif
