/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_CONFIG_TEXT_H
#define POWERCC_CONFIG_TEXT_H

#include "text.h"

/* The file's text, ready for libConfuse. The caller frees it. */
char *config_text_read(const char *path, struct message *error);

#endif
