/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_CONFIG_TEXT_H
#define POWERCC_CONFIG_TEXT_H

#include "text.h"

/* Bytes in a config file. The GUIDs of the largest subnet take half of it. */
#define POWERCC_CONFIG_BYTES_MAX (2 << 20)

/* The file's text, ready for libConfuse. The caller frees it. */
char *config_text_read(const char *path, struct message *error);

/* Its two steps: the text as it is, and a copy of such text for libConfuse. */
char *config_text_load(const char *path, struct message *error);
char *config_text_prepare(const char *text, const char *path, struct message *error);

#endif
