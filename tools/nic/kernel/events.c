// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The events wait in a list, and an eventfd is readable while there are any. */
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../settings.h"
#include "../time/turns.h"
#include "events.h"
#include "files.h"

struct event {
	TAILQ_ENTRY(event) link;
	struct event_source *source;
	enum ibv_event_type type;
};

struct event_file {
	struct file file;

	TAILQ_HEAD(, event) events;
	unsigned int references; /* the descriptor and the sources */
	size_t event_size;
};

static void remove_event(struct event_file *file, struct event *event)
{
	u64 count;

	TAILQ_REMOVE(&file->events, event, link);
	free(event);
	if (TAILQ_EMPTY(&file->events) && file->file.fd >= 0)
		syscall(SYS_read, file->file.fd, &count, sizeof(count));
}

static ssize_t read_event(struct file *base, void *buffer, size_t size)
{
	struct event_file *file = container_of(base, struct event_file, file);
	struct event *event = TAILQ_FIRST(&file->events);
	struct ib_uverbs_async_event_desc description = {};

	if (!event)
		return -EAGAIN;
	if (size < file->event_size)
		return -EINVAL;
	/* A completion event is the first field alone. */
	description.element = event->source->user_handle;
	description.event_type = event->type;
	memcpy(buffer, &description, file->event_size);
	event->source->reported++;
	remove_event(file, event);
	return (ssize_t)file->event_size;
}

static void put_file(struct file *base)
{
	struct event_file *file = container_of(base, struct event_file, file);

	if (!--file->references)
		free(file);
}

static const struct file_ops event_ops = { .read = read_event, .close = put_file };

int event_file_open(bool asynchronous)
{
	int fd = (int)syscall(SYS_eventfd2, 0, EFD_CLOEXEC);
	struct event_file *file;

	if (fd < 0)
		return -errno;
	file = must_allocate(sizeof(*file));
	TAILQ_INIT(&file->events);
	file->references = 1;
	file->event_size = asynchronous ? sizeof(struct ib_uverbs_async_event_desc) :
					  sizeof(struct ib_uverbs_comp_event_desc);
	file_install(&file->file, fd, &event_ops);
	return fd;
}

int event_source_attach(struct event_source *source, int fd, u64 user_handle)
{
	struct file *file = file_find(fd, &event_ops);

	if (!file)
		return -EBADF;
	source->file = container_of(file, struct event_file, file);
	source->file->references++;
	source->user_handle = user_handle;
	return 0;
}

void event_source_detach(struct event_source *source)
{
	struct event_file *file = source->file;

	if (!file)
		return;
	for (struct event *event = TAILQ_FIRST(&file->events), *next; event; event = next) {
		next = TAILQ_NEXT(event, link);
		if (event->source == source)
			remove_event(file, event);
	}
	source->file = NULL;
	put_file(&file->file);
}

void event_raise(struct event_source *source, enum ibv_event_type type)
{
	struct event_file *file = source->file;
	struct event *event;
	const u64 one = 1;

	if (!file || file->file.fd < 0)
		return;
	event = must_allocate(sizeof(*event));
	event->source = source;
	event->type = type;
	TAILQ_INSERT_TAIL(&file->events, event, link);
	syscall(SYS_write, file->file.fd, &one, sizeof(one));
	turns_note_write();
}
