// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include <util/fixed.h>

#include "../commands.h"
#include "pauses.h"
#include "port.h"
#include "sysfs.h"

#define PORT_COUNTER_ENTRY(name, description) { #name, description },

const struct counter port_counters[] = { PORT_COUNTERS(PORT_COUNTER_ENTRY) };

/* In a port's hw_counters/. No driver has two files for one counter. */
static const struct {
	enum port_counter_id id;
	const char *name;
} files[] = {
	/* mlx5, and with some of these names newer bnxt_re */
	{ PORT_timeouts, "local_ack_timeout_err" },
	{ PORT_naks, "packet_seq_err" },
	{ PORT_retransmissions, "roce_adp_retrans" },
	{ PORT_rnr_naks, "rnr_nak_retry_err" },
	{ PORT_cnps_received, "rp_cnp_handled" },
	{ PORT_cnps_sent, "np_cnp_sent" },
	/* bnxt_re */
	{ PORT_timeouts, "to_retransmits" },
	{ PORT_naks, "seq_err_naks_rcvd" },
	{ PORT_rnr_naks, "rnr_naks_rcvd" },
	{ PORT_cnps_received, "rx_cnp_pkts" },
	{ PORT_cnps_sent, "tx_cnp_pkts" },
	{ PORT_cnps_sent, "np_cnp_pkts" },
	/* irdma, which has the first three from its third generation on */
	{ PORT_timeouts, "RTO" },
	{ PORT_naks, "Nak Sequence Error" },
	{ PORT_rnr_naks, "RNR received" },
	{ PORT_retransmissions, "RetransSegs" },
	{ PORT_retransmissions, "tcpRetransSegs" },
	{ PORT_cnps_received, "cnpHandled" },
	{ PORT_cnps_sent, "cnpSent" },
	/* ionic, whose firmware gives the names */
	{ PORT_timeouts, "tx_rdma_ack_timeout" },
	{ PORT_naks, "req_rx_pkt_seq_err" },
	{ PORT_retransmissions, "tx_rdma_retx_pkts" },
	{ PORT_rnr_naks, "req_rx_rnr_retry_err" },
	{ PORT_cnps_received, "rx_rdma_cnp_pkts" },
	{ PORT_cnps_sent, "tx_rdma_cnp_pkts" },
	/* rxe */
	{ PORT_naks, "rcvd_seq_err" },
	{ PORT_retransmissions, "completer_retry_err" },
	{ PORT_rnr_naks, "rcvd_rnr_err" },
};

static struct line port_line(const struct port *port, const char *directory, const char *name)
{
	struct message file;

	complain(&file, "ports/%u/%s%s", port->number, directory, name);
	return device_line(port->device, file.text);
}

/* A driver may have the file, and say "N/A" in it. */
static void take_line(struct port *port, enum port_counter_id id, struct line line)
{
	if (!isdigit((u8)line.text[0]))
		return;
	port->known[id] = true;
	port->counts[id] = strtoull(line.text, NULL, 10);
}

static void take_frames(struct port *port, enum port_counter_id received, enum port_counter_id sent,
			struct pauses pauses)
{
	port->known[received] = pauses.known;
	port->known[sent] = pauses.known;
	port->counts[received] = pauses.received;
	port->counts[sent] = pauses.sent;
}

/* Returns whether the port has any counter. */
static bool read_counters(struct port *port)
{
	const struct line netdev = port_line(port, "gid_attrs/ndevs/", "0");

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		take_line(port, files[i].id, port_line(port, "hw_counters/", files[i].name));
	if (!strcmp(port_line(port, "", "link_layer").text, "InfiniBand"))
		take_line(port, PORT_xmit_wait, port_line(port, "counters/", "port_xmit_wait"));
	if (netdev.text[0]) {
		take_frames(port, PORT_pauses_received, PORT_pauses_sent, link_pauses(netdev.text));
		take_frames(port, PORT_pfc_received, PORT_pfc_sent, priority_pauses(netdev.text));
	}
	return memchr(port->known, true, sizeof(port->known));
}

static bool port_exists(const struct port *port)
{
	struct message directory;

	complain(&directory, "ports/%u", port->number);
	return device_has_file(port->device, directory.text);
}

void ports_add(struct port_list *list, const char *device)
{
	/* The name may come from another process, and goes into a path. */
	if (strchr(device, '/'))
		return;
	for (size_t i = 0; i < list->count; i++) {
		if (!strcmp(list->ports[i].device, device))
			return;
	}

	for (u32 number = 1;; number++) {
		struct port port = { .number = number };

		memcpy(port.device, device, strnlen(device, sizeof(port.device) - 1));
		if (!port_exists(&port))
			return;
		if (!read_counters(&port))
			continue;
		list->ports = grow_array(list->ports, list->count, sizeof(port));
		list->ports[list->count++] = port;
	}
}

bool port_subtract(struct port *port, const struct port_list *earlier)
{
	for (size_t i = 0; i < earlier->count; i++) {
		const struct port *before = &earlier->ports[i];

		if (before->number != port->number || strcmp(before->device, port->device) != 0)
			continue;
		for (int id = 0; id < PORT_COUNTER_COUNT; id++) {
			port->known[id] &= before->known[id];
			port->counts[id] = port->known[id] ? powercc_excess(port->counts[id],
									    before->counts[id]) :
							     0;
		}
		return true;
	}
	return false;
}

struct message format_port_counts(const struct port *port)
{
	struct message text = {};

	for (int id = 0; id < PORT_COUNTER_COUNT; id++) {
		if (port->known[id])
			add_item(&text, "", ", ", "%s %llu", port_counters[id].name,
				 port->counts[id]);
	}
	return text;
}

json_t *port_counts_json(const struct port *port)
{
	json_t *object = json_object();

	for (int id = 0; id < PORT_COUNTER_COUNT; id++)
		json_object_set_new(object, port_counters[id].name,
				    port->known[id] ? json_integer((json_int_t)port->counts[id]) :
						      json_null());
	return object;
}

json_t *port_json(const struct port *port)
{
	return json_pack("{s:o, s:I, s:o}", "device", name_json(port->device), "port",
			 (json_int_t)port->number, "counters", port_counts_json(port));
}

json_t *port_interval_json(const struct port *port, const struct port_list *earlier)
{
	json_t *object = port_json(port);
	struct port added = *port;

	json_object_set_new(object, "interval",
			    port_subtract(&added, earlier) ? port_counts_json(&added) :
							     json_null());
	return object;
}
