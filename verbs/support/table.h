/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Finds the library's object for one of the program's, by a small number that the kernel gave it:
 * a handle or a file descriptor. The provider owns the structure, so there is no room in that.
 * Writers are serialised by the table's owner, and readers need no lock.
 */
#ifndef VERBS_TABLE_H
#define VERBS_TABLE_H

#include <util/types.h>

#define TABLE_PAGE_BITS 11
#define TABLE_PAGE_SIZE (1U << TABLE_PAGE_BITS)
#define TABLE_KEY_BITS (2 * TABLE_PAGE_BITS)
#define TABLE_KEYS (1U << TABLE_KEY_BITS)

/* All zeroes is empty. */
struct table {
	void **pages[TABLE_PAGE_SIZE];
};

static inline void *table_get(const struct table *table, u32 key)
{
	void **page;

	if (key >= TABLE_KEYS)
		return NULL;
	page = __atomic_load_n(&table->pages[key >> TABLE_PAGE_BITS], __ATOMIC_ACQUIRE);
	return page ? __atomic_load_n(&page[key % TABLE_PAGE_SIZE], __ATOMIC_ACQUIRE) : NULL;
}

/* Returns 0 or ENOMEM. It cannot fail for a key that has had a value. */
int table_set(struct table *table, u32 key, void *value);

/* The first value from *@key on, or NULL. *@key moves past it. */
void *table_next(const struct table *table, u32 *key);

/* Does not free the values. */
void table_free(struct table *table);

#endif
