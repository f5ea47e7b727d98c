/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MODEL_LINK_H
#define MODEL_LINK_H

#include <linux/seq_file.h>

#include <powercc/provider.h>

/* Only a device's first QPs can send. */
#define LINK_SENDERS_MAX 16

#define LINK_BPS 200000000

void link_start(void);
void link_stop(void);
void link_connect(unsigned int index, struct powercc_qp *qp);
void link_set_rate(unsigned int index, u64 rate_bps);
void link_clear_results(void);
void link_show_results(struct seq_file *file);

#endif
