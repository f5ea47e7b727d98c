// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../libc.h"
#include "../settings.h"
#include "objects.h"

/* QPs 0 and 1 are special, and so is mlx5's key 0x100. */
#define FIRST_HANDLE 16

struct mapping {
	SLIST_ENTRY(mapping) link;
	void *memory;
	size_t length;
};

static struct {
	struct nic_object *object;
	enum object_kind kind;
	unsigned int users;
} table[MAX_OBJECTS];
/* Handles are used in turn, so that a stale one is not soon valid again. */
static u32 next_handle = FIRST_HANDLE, handles_end;
static LIST_HEAD(, context) contexts;

void *object_new(struct context *context, enum object_kind kind, size_t size)
{
	for (u32 tries = FIRST_HANDLE; tries < MAX_OBJECTS; tries++) {
		u32 handle = next_handle;
		struct nic_object *object;

		next_handle = handle + 1 < MAX_OBJECTS ? handle + 1 : FIRST_HANDLE;
		if (table[handle].object)
			continue;
		object = must_allocate(size);
		object->context = &context->base;
		object->handle = handle;
		table[handle].object = object;
		table[handle].kind = kind;
		table[handle].users = 0;
		if (handle >= handles_end)
			handles_end = handle + 1;
		return object;
	}
	return NULL;
}

void *object_find(const struct context *context, enum object_kind kind, u32 handle)
{
	struct nic_object *object = handle < MAX_OBJECTS ? table[handle].object : NULL;

	if (!object || table[handle].kind != kind || (context && object->context != &context->base))
		return NULL;
	return object;
}

struct nic_qp *nic_find_qp(struct nic_context *context, u32 number)
{
	return object_find(to_context(context), OBJECT_QP, number);
}

struct nic_cq *nic_find_cq(struct nic_context *context, u32 number)
{
	return object_find(to_context(context), OBJECT_CQ, number);
}

struct nic_srq *nic_find_srq(struct nic_context *context, u32 number)
{
	return object_find(to_context(context), OBJECT_SRQ, number);
}

void object_get(void *object)
{
	if (object)
		table[((struct nic_object *)object)->handle].users++;
}

void object_put(void *object)
{
	if (object)
		table[((struct nic_object *)object)->handle].users--;
}

bool object_is_used(const void *object)
{
	return table[((const struct nic_object *)object)->handle].users;
}

static void leave_qp(struct qp *qp)
{
	connection_reset(qp);
	LIST_REMOVE(&qp->base, link);
	event_source_detach(&qp->async);
	object_put(qp->base.send_cq);
	object_put(qp->base.recv_cq);
	object_put(qp->base.srq);
	object_put(qp->pd);
}

static void leave_cq(struct cq *cq)
{
	LIST_REMOVE(&cq->base, link);
	event_source_detach(&cq->completions);
	event_source_detach(&cq->async);
}

void object_free(void *pointer)
{
	struct nic_object *object = pointer;
	struct region *region = pointer;
	struct srq *srq = pointer;

	if (options.provider->release)
		options.provider->release(object);
	switch (table[object->handle].kind) {
	case OBJECT_QP:
		leave_qp(pointer);
		break;
	case OBJECT_CQ:
		leave_cq(pointer);
		break;
	case OBJECT_SRQ:
		event_source_detach(&srq->async);
		object_put(srq->pd);
		break;
	case OBJECT_WINDOW:
	case OBJECT_MR:
		object_put(region->bound_to);
		object_put(region->pd);
		break;
	default:
		break;
	}
	table[object->handle].object = NULL;
	free(object->priv);
	free(object);
}

void context_add(struct context *context)
{
	LIST_INSERT_HEAD(&contexts, context, link);
}

void context_remove(struct context *context)
{
	struct mapping *mapping;

	LIST_REMOVE(context, link);
	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++) {
		for (u32 handle = FIRST_HANDLE; handle < handles_end; handle++) {
			if (object_find(context, kind, handle))
				object_free(table[handle].object);
		}
	}
	while ((mapping = SLIST_FIRST(&context->mappings))) {
		SLIST_REMOVE_HEAD(&context->mappings, link);
		syscall(SYS_munmap, mapping->memory, mapping->length);
		free(mapping);
	}
}

void context_note_mapping(struct context *context, void *memory, size_t length)
{
	struct mapping *mapping = must_allocate(sizeof(*mapping));

	mapping->memory = memory;
	mapping->length = length;
	SLIST_INSERT_HEAD(&context->mappings, mapping, link);
}

bool context_keeps_mapping(const void *memory)
{
	struct context *context;
	struct mapping *mapping;

	LIST_FOREACH(context, &contexts, link) {
		SLIST_FOREACH(mapping, &context->mappings, link) {
			if (mapping->memory == memory)
				return true;
		}
	}
	return false;
}

void read_doorbells(void)
{
	struct context *context;

	LIST_FOREACH(context, &contexts, link) {
		if (context->async_fd >= 0)
			options.provider->read_doorbells(&context->base);
	}
}

static void forget_objects(void)
{
	LIST_INIT(&contexts);
	for (u32 handle = FIRST_HANDLE; handle < handles_end; handle++)
		table[handle].object = NULL;
}

AFTER_FORK(forget_objects)
