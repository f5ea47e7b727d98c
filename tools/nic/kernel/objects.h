/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The core's side of the objects in provider.h, and the table of their handles. A context owns its
 * objects, and closing it frees those that are left. The model's lock guards everything.
 */
#ifndef POWERCC_NIC_OBJECTS_H
#define POWERCC_NIC_OBJECTS_H

#include "../hardware/transport.h"
#include "events.h"
#include "files.h"

#define MAX_OBJECTS 65536

/* An object uses only those of later kinds. */
enum object_kind {
	OBJECT_WINDOW,
	OBJECT_QP,
	OBJECT_SRQ,
	OBJECT_CQ,
	OBJECT_MR,
	OBJECT_PD,
	OBJECT_KINDS
};

struct context {
	struct nic_context base;
	struct file file;

	LIST_ENTRY(context) link;
	SLIST_HEAD(, mapping) mappings;
	int async_fd; /* -1 before GET_CONTEXT */
};

/* A memory region or a window. */
struct region {
	struct nic_mr base;
	struct nic_pd *pd;
	u32 key;
	u64 iova;
	unsigned int access;
	enum ibv_mw_type window_type; /* 0 for a region */
	struct region *bound_to;
	u32 bound_by; /* the QP's number, for type 2 */
};

struct cq {
	struct nic_cq base;
	struct event_source completions, async;
	bool overrun;
};

struct srq {
	struct nic_srq base;
	struct nic_pd *pd;
	struct event_source async;
};

struct qp {
	struct nic_qp base;
	struct nic_pd *pd;
	struct event_source async;
	struct ib_uverbs_modify_qp attr; /* all that was set */
	struct connection connection;
};

/* Each of these starts with its struct nic_object, so that a pointer to one is one to the other. */
#define to_context(pointer) container_of(pointer, struct context, base)
#define to_cq(pointer) container_of(pointer, struct cq, base)
#define to_srq(pointer) container_of(pointer, struct srq, base)
#define to_qp(pointer) container_of(pointer, struct qp, base)

/* Zeroed, with a handle; or NULL if there are too many. */
void *object_new(struct context *context, enum object_kind kind, size_t size);
/* In any context if @context is NULL. */
void *object_find(const struct context *context, enum object_kind kind, u32 handle);
/* Counts those that use it. Both take NULL. */
void object_get(void *object);
void object_put(void *object);
bool object_is_used(const void *object);
/* Lets go of all that it uses, and frees it. Its creation may have failed half way. */
void object_free(void *object);

void context_add(struct context *context);
/* Frees its objects. */
void context_remove(struct context *context);
void context_note_mapping(struct context *context, void *memory, size_t length);
/* Whether this is a device's page, which stays until the context is closed. */
bool context_keeps_mapping(const void *memory);

/* Of all contexts. */
void read_doorbells(void);

#endif
