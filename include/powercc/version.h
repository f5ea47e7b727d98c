/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_VERSION_H
#define POWERCC_VERSION_H

#define POWERCC_VERSION "0.2.0"

#endif
