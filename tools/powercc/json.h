/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_JSON_H
#define POWERCC_JSON_H

#include <jansson.h>

#include <osm-plugin/text.h>

/* Prints @json and drops the reference. */
void print_json(json_t *json);

/* The same, with no line break in it or after it. */
void print_json_inline(json_t *json);

/* The same, as one line. */
void print_json_line(json_t *json);

/* An object's members. A missing one reads as 0 or "", and text is made printable. */
json_int_t integer_at(const json_t *object, const char *key);
double number_at(const json_t *object, const char *key);
struct message text_at(const json_t *object, const char *key);

#endif
