// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "array.h"

void *array_grow(void *array, size_t count, size_t item_size)
{
	/* It doubles whenever the count is a power of two. */
	if (count & (count - 1))
		return array;
	return reallocarray(array, count ? 2 * count : 1, item_size);
}
