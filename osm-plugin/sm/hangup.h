/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Tells a SIGHUP from the other causes of a heavy sweep, which OpenSM reports alike. The plugin's
 * handler goes in front of OpenSM's.
 */
#ifndef POWERCC_OSM_HANGUP_H
#define POWERCC_OSM_HANGUP_H

#include <semaphore.h>
#include <stdbool.h>

/*
 * Whether one has come since the last call. OpenSM installs its handler after it has started the
 * plugin, so the first call that finds it there says yes too. Later ones post @doorbell.
 */
bool hangup_came(sem_t *doorbell);

/* Leaves only OpenSM's handler. Called on the thread that takes the signals. */
void hangup_forget(void);

#endif
