/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_JSON_H
#define POWERCC_JSON_H

#include <jansson.h>

#include "text.h"

/* Writes @json indented, and drops the reference. Returns 0, or -1 with errno set. */
int write_json(FILE *out, json_t *json);

/* The name itself if it is UTF-8, and else as shown(). */
json_t *name_json(const char *name);

/* An object's members. A missing one reads as 0 or "", and text is made printable. */
json_int_t integer_at(const json_t *object, const char *key);
double number_at(const json_t *object, const char *key);
struct message text_at(const json_t *object, const char *key);

#endif
