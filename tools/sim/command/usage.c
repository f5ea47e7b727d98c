// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <settings/listing.h>

#include "usage.h"

#define MESSAGE_HELP                                                                               \
	"  --read           the receiver READs each message; the profiles need --pacer segments\n" \
	"  --uncut          with segments, messages cannot be cut, as SENDs cannot\n"

#define SENDER_HELP                                                                            \
	"  --processes N    on each sender, with --qps each; with segments, a law each (1)\n"  \
	"  --weights N,...  the senders take these weights in turn\n"                          \
	"  --unpaced N      more hosts, with an endless flow each and only DCQCN\n"            \
	"  --delay TIME     the receiver's link gets this much longer and shorter again, in\n" \
	"                   every --delay-period TIME (200us), whatever the senders do\n" MESSAGE_HELP

#define FAT_TREE_HELP                                                                           \
	"  --rate RATE      of a host's link (25G); those between switches have 4 times that\n" \
	"  --buffer SIZE    of a switch (4M)\n"                                                 \
	"  --fail-at TIME   an uplink of the first rack fails\n"                                \
	"  --timeout TIME   of a QP (67ms; 1ms with --lossy, --loss or --fail-at)\n\n"

static void print_common_help(FILE *out)
{
	fputs("\nFor every scenario:\n"
	      "  --cc NAME,...    adaptive (the default), original, evolved, hpcc, dcqcn, timely,\n"
	      "                   dctcp, swift, nscc, none, or all\n"
	      "  --pacer NAME     packets, as the module paces Soft-RoCE (the default); rates,\n"
	      "                   as it gives them to a driver; or segments, as 'powercc run' does\n"
	      "  --nic NAME       with segments, the NIC's own control: none (the default) or dcqcn\n"
	      "  --dcqcn NAME     DCQCN's settings: paper (the default), nvidia, scaled or shallow\n"
	      "  --change TIME    with rates, the least time between a NIC's rate changes (50us)\n"
	      "  --separate-peers but for rates, a host's QPs to one host do not share a rate\n"
	      "  --hpcc-step RATE      HPCC's additive step (0.2% of a host's link)\n"
	      "  --hpcc-min-rate RATE  its lowest rate (0.4%)\n"
	      "  --lossy          drop packets, and send no PFC\n"
	      "  --loss SHARE     of the data packets is lost at random, such as 0.5%\n"
	      "  --ack-every N    packets (1; 64 for none, and for adaptive, which asks for more)\n"
	      "  --unacked N      a QP's limit of unacknowledged packets; Soft-RoCE's is 128\n"
	      "  --noise TIME     add up to this much to each RTT sample\n"
	      "  --jitter TIME    delay each ACK by up to this much, in order\n"
	      "  --batched        with --jitter, ACKs come in batches, up to that far apart\n"
	      "  --stalls SHARE   with --jitter, a host stalls for this share of the time instead\n"
	      "  --seed N         (1)\n"
	      "  --json           one object for each algorithm\n"
	      "  --plot FILE      also draw a picture, .svg or .png\n"
	      "  --constant NAME=VALUE  change one of adaptive's; see 'powercc-sim constants'\n"
	      "  NAME=VALUE       a setting of the three profiles; enable, profile and\n"
	      "                   observe_only are refused\n\n"
	      "Settings:\n",
	      out);
	write_table_help(out, &device_table);
}

static const struct usage usages[] = {
	[SCENARIO_JOB] = {
		.name = "job",
		.help = "[OPTION...] [NAME=VALUE...]\n\n"
			"Hosts exchange messages, wait until all have completed, compute, and start again.\n\n"
			"  --pattern NAME   ring, an all-reduce in dependent steps (the default); all-to-all;\n"
			"                   or storage, in which the others send to the first host\n"
			"  --hosts N        up to 32 from one rack, and more from all racks (8)\n"
			"  --all-racks      take even a few hosts from all racks\n"
			"  --processes N    on each host, each with all the job's messages (1)\n"
			"  --size SIZE      of a message (1M)\n"
			"  --small SIZE     of the requests that storage sends beside those (4K)\n"
			"  --iterations N   (3)\n"
			"  --compute TIME   between two iterations (5ms)\n"
			MESSAGE_HELP
			FAT_TREE_HELP
			"Example:\n  powercc-sim job --pattern all-to-all --rate 100G --pacer segments --cc adaptive,dcqcn\n",
	},
	[SCENARIO_INCAST] = {
		.name = "incast",
		.help = "[OPTION...] [NAME=VALUE...]\n\n"
			"One flow runs from 1 ms, and N more to the same host join it at 3 ms: up to 30\n"
			"from the same rack, and more from all racks.\n\n"
			"  --senders N      (10)\n"
			"  --qps N          flows of each sender, and of the first (1)\n"
			"  --all-racks      take even a few senders from all racks\n"
			"  --background N   endless flows from other racks to the receiver's neighbours\n"
			"  --settle TIME    from the join until the measurement (0; 20ms for over 30)\n"
			"  --duration TIME  of the measurement (5ms; 10ms for over 30)\n"
			"  --size SIZE      only the N flows, of this size, measured until they finish\n"
			"  --rounds N       with --size, send that so many times on the same QPs (1)\n"
			"  --gap TIME       from the end of a round to the next (0)\n"
			"  --stagger TIME   they join at random within this time\n"
			SENDER_HELP
			FAT_TREE_HELP
			"Example:\n  powercc-sim incast --senders 64 --cc adaptive,hpcc\n",
	},
	[SCENARIO_WORKLOAD] = {
		.name = "workload",
		.help = "--cdf FILE [OPTION...] [NAME=VALUE...]\n\n"
			"Flows start at random between hosts in different racks. A flow's slowdown is\n"
			"its time over that on an idle network.\n\n"
			"  --cdf FILE       lines of a size in bytes and the share of flows up to it\n"
			"  --cdf-unit SIZE  what a size of 1 in FILE stands for, such as 1460 for packets;\n"
			"                   the files of Homa and pFabric need it (1)\n"
			"  --load L         of the racks' uplinks: 0.6 (the default), or 60%\n"
			"  --duration TIME  in which flows start (10ms)\n"
			"  --runs N         pool the flows of so many seeds, from --seed on (1)\n"
			MESSAGE_HELP
			FAT_TREE_HELP
			"Example:\n  powercc-sim workload --cdf tools/sim/websearch.cdf --load 0.8\n",
	},
	[SCENARIO_FAIRNESS] = {
		.name = "fairness",
		.help = "[OPTION...] [NAME=VALUE...]\n\n"
			"Four flows with three RTTs join one by one, and leave in the same order. The\n"
			"second half of each phase is measured.\n\n"
			"  --duration TIME  of a phase (10ms)\n"
			FAT_TREE_HELP
			"Example:\n  powercc-sim fairness --cc adaptive,hpcc --plot fairness.svg\n",
	},
	[SCENARIO_LINK] = {
		.name = "link",
		.help = "[OPTION...] [NAME=VALUE...]\n\n"
			"Hosts send to one host through one bottleneck, from time 0.\n\n"
			"  --rate RATE      of the bottleneck (25G)\n"
			"  --host-rate RATE of a sender's link (the same)\n"
			"  --rtt TIME       without the time to transmit (10us)\n"
			"  --new-rtt TIME   the RTT from --new-rtt-at TIME on\n"
			"  --buffer SIZE    the longest queue with --lossy, and else PFC's buffer (4M)\n"
			"  --ecn            mark packets, from a queue of one RTT on\n"
			"  --senders N      hosts (1)\n"
			"  --qps N          of each sender (1)\n"
			"  --size SIZE      of a message (endless)\n"
			"  --depth N        messages that a QP keeps posted (1)\n"
			"  --gap TIME       a QP waits for all of them, and is then idle for this long\n"
			"  --stagger TIME   the QPs start at random within this time\n"
			"  --tcp-from TIME  a loss-based flow competes, until --tcp-until TIME or the end\n"
			"  --tcp-back       it goes the other way, through a queue that only ACKs cross\n"
			SENDER_HELP
			"  --timeout TIME   of a QP (67ms; 32 RTTs, from 1ms to that, if packets get lost)\n"
			"  --settle TIME    until the measurement (0)\n"
			"  --duration TIME  of the measurement (1,000 RTTs)\n\n"
			"Example:\n  powercc-sim link --rate 50M --rtt 2ms --lossy --buffer 64K --senders 10 \\\n"
			"    --unacked 128 --cc adaptive,none rtt_floor=1ms\n",
	},
};

struct usage usage_of(enum scenario_id scenario)
{
	struct usage usage = usages[scenario];

	usage.more_help = print_common_help;
	usage.most = INT_MAX;
	return usage;
}
