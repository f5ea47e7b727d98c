/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The options that differ between OpenSM and NVIDIA's OpenSM, which has a manager of its own. */
#ifndef POWERCC_OSM_OPTIONS_H
#define POWERCC_OSM_OPTIONS_H

#include "../opensm.h"

#ifdef OSM_MLNX_CC_CAP_DEFAULT
#define OWN_MANAGER_OPTION mlnx_congestion_control
#define OWN_MANAGER_OFF "mlnx_congestion_control 0"
#else
#define OWN_MANAGER_OPTION congestion_control
#define OWN_MANAGER_OFF "congestion_control FALSE"
#define HAVE_CC_SETTING_OPTIONS
#endif

#endif
