/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_ARRAY_H
#define POWERCC_ARRAY_H

#include <stddef.h>

/*
 * Makes room for one more item after @count, in an array that only this function has allocated.
 * Returns the array, or NULL with errno set and the array as it was.
 */
void *array_grow(void *array, size_t count, size_t item_size);

#endif
