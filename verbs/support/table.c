// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "pages.h"
#include "table.h"

int table_set(struct table *table, u32 key, void *value)
{
	void **page;

	if (key >= TABLE_KEYS)
		return ENOMEM;

	page = table->pages[key >> TABLE_PAGE_BITS] ?:
						      calloc_pages(TABLE_PAGE_SIZE * sizeof(*page));
	if (!page)
		return ENOMEM;
	__atomic_store_n(&table->pages[key >> TABLE_PAGE_BITS], page, __ATOMIC_RELEASE);
	__atomic_store_n(&page[key % TABLE_PAGE_SIZE], value, __ATOMIC_RELEASE);
	return 0;
}

void *table_next(const struct table *table, u32 *key)
{
	while (*key < TABLE_KEYS) {
		void *value;

		if (!__atomic_load_n(&table->pages[*key >> TABLE_PAGE_BITS], __ATOMIC_ACQUIRE)) {
			*key += TABLE_PAGE_SIZE;
			continue;
		}
		value = table_get(table, (*key)++);
		if (value)
			return value;
	}
	return NULL;
}

void table_free(struct table *table)
{
	for (size_t page = 0; page < ARRAY_SIZE(table->pages); page++)
		free(table->pages[page]);
}
