/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The command's end of the netlink family. The sockets are the process's, and open on first use. */
#ifndef POWERCC_TOOL_NETLINK_H
#define POWERCC_TOOL_NETLINK_H

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include <uapi/powercc_netlink.h>
#include <util/text.h>

typedef void netlink_message_fn(const struct nlmsghdr *message, void *data);

enum netlink_status {
	NETLINK_EVENTS, /* have been passed on */
	NETLINK_OVERRUN, /* some were lost */
	NETLINK_UNLOADED,
	NETLINK_STOP, /* a signal, or the end of the time */
};

struct absence {
	const char *cause;
	const char *remedy;
};

/* NULL if the module answers, and else why it does not. */
const struct absence *netlink_absence(void);

/* Begins a request, in a buffer that the next one reuses. Exits if the module does not answer. */
struct nlmsghdr *netlink_request(u8 cmd, u16 flags);

/* Sends it, and passes on each reply. Returns 0, or a negative errno with the @problem. */
int netlink_talk(struct nlmsghdr *request, netlink_message_fn *on_reply, void *data,
		 struct message *problem);

/* Room for a request to netlink_query(): its headers, a name and a few numbers. */
#define REQUEST_BYTES 256

/* Asks another part of the kernel than the module. After a failure there are just no more replies. */
void netlink_query(int bus, struct nlmsghdr *request, mnl_cb_t on_reply, void *data);

/* From now on, events are kept. SIGINT, SIGTERM and the end of @duration_ns, if not 0, stop them. */
void netlink_listen(bool samples_too, u64 duration_ns);
enum netlink_status netlink_wait(netlink_message_fn *on_event, void *data);

/* Whether no event is waiting. */
bool netlink_is_quiet(void);

/* The offset of a message's attributes, for mnl_attr_for_each(). */
#define NETLINK_ATTRS sizeof(struct genlmsghdr)

u8 netlink_command(const struct nlmsghdr *message);

/* These index the attributes up to @max by type, in @attrs that are all NULL. */
void index_message(const struct nlmsghdr *message, const struct nlattr **attrs, int max);
void index_nest(const struct nlattr *nest, const struct nlattr **attrs, int max);

/* A missing attribute reads as 0, as "" or as an empty table. @given may be NULL. */
u64 attr_number(const struct nlattr *attr);
void attr_bytes(const struct nlattr *attr, void *bytes, size_t size);
void attr_text(const struct nlattr *attr, char *text, size_t size);
void attr_table(const struct nlattr *nest, u64 *values, bool *given, int count);

void put_table(struct nlmsghdr *request, u16 type, const u64 *values, const bool *given, int count);

/* @rows has a bit for each row of a table. */
void put_resets(struct nlmsghdr *request, u16 type, u32 rows);

#endif
