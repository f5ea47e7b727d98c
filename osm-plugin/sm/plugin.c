// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* OpenSM's entry points. */
#include <stdio.h>
#include <syslog.h>

#include "../opensm.h"
#include "manager.h"

static void *plugin_create(osm_opensm_t *osm)
{
	static const char mismatch[] = "powercc: built with the headers of another OpenSM";

	/* Other build options shift the structure's members, its log among them. */
	if (osm->subn.p_osm != osm || osm->sm.p_lock != &osm->lock) {
		syslog(LOG_ERR, "%s", mismatch);
		fprintf(stderr, "%s\n", mismatch);
		return NULL;
	}
	return manager_start(osm);
}

static void plugin_delete(void *manager)
{
	manager_stop(manager);
}

/* Other events may come with OpenSM's lock held. A port that returns causes a sweep anyway. */
static void plugin_report(void *manager, osm_epi_event_id_t event,
			  void *data __attribute__((unused)))
{
	if (event == OSM_EVENT_ID_SUBNET_UP)
		manager_subnet_up(manager);
	else if (event == OSM_EVENT_ID_STATE_CHANGE)
		manager_state_changed(manager);
}

__attribute__((visibility("default"))) osm_event_plugin_t osm_event_plugin = {
	OSM_VERSION,
	plugin_create,
	plugin_delete,
	plugin_report,
};
