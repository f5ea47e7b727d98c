/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The model's one lock. nic_lock() and nic_unlock() are in provider.h, and keep errno. */
#ifndef POWERCC_NIC_LOCK_H
#define POWERCC_NIC_LOCK_H

#include "../provider.h"

/* From nic_lock() to nic_unlock(). A signal's handler that finds it set must stay out. */
extern __thread bool in_model;

/* For a wait between those two. */
void lock_release(void);
void lock_acquire(void);

void futex_wait(u32 *word, u32 value);
void futex_wake(u32 *word);

#endif
