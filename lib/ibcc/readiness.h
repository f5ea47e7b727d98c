/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* When a switch may begin to mark: not ahead of the CAs. */
#ifndef POWERCC_IBCC_READINESS_H
#define POWERCC_IBCC_READINESS_H

#include "status_format.h"

/* A count of the CAs' ports. */
struct readiness {
	size_t unchecked; /* since the config changed */
	size_t reacting;
	size_t failing; /* and not reacting, as are the next two */
	size_t idle;
	size_t ignored;
};

static inline void readiness_add(struct readiness *cas, enum port_state state, bool reacts)
{
	if (reacts)
		cas->reacting++;
	else if (state == PORT_FAILING)
		cas->failing++;
	else if (state == PORT_IGNORED)
		cas->ignored++;
	else if (state != PORT_UNSUPPORTED)
		cas->idle++;
}

/* A few broken CAs hold nothing up. If all are ignored, something else sets them. */
static inline bool may_begin_marking(const struct readiness *cas)
{
	if (cas->unchecked)
		return false;
	return cas->reacting > cas->failing || (cas->ignored && !cas->failing && !cas->idle);
}

#endif
