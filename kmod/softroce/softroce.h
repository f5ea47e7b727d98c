/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The back end for Soft-RoCE (rdma_rxe), whose packets pass through netfilter. */
#ifndef SOFTROCE_H
#define SOFTROCE_H

int softroce_init(void);
void softroce_exit(void);

#endif
