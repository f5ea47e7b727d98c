// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include <util/output.h>

#include "installation.h"

#define STAGE_COMMENT \
	"# Added by \"powercc fabric apply --only\". All other ports are in a dry run."
#define STAGE_START STAGE_COMMENT "\nstage = {"

/* A file that does not exist reads as empty. */
static struct bytes read_bytes(const char *path, const struct list *stage)
{
	FILE *in = fopen(path, "re"), *out;
	struct bytes bytes = {};
	int byte;

	if (!in && errno != ENOENT)
		err(EXIT_FAILURE, "%s", shown(path).text);
	out = open_memstream(&bytes.data, &bytes.length);
	if (!out)
		err(EXIT_FAILURE, NULL);
	while (in && (byte = getc(in)) != EOF)
		putc(byte, out);
	if (in && (ferror(in) || fclose(in)))
		err(EXIT_FAILURE, "%s", shown(path).text);

	if (stage) {
		fputs("\n" STAGE_START, out);
		for (size_t i = 0; i < stage->count; i++)
			fprintf(out, "%s\n\t0x%016llx", i ? "," : "", stage->items[i]);
		fputs("\n}\n", out);
	}
	if (fclose(out))
		err(EXIT_FAILURE, NULL);
	return bytes;
}

void installation_begin(struct installation *installation, const char *path)
{
	const char *directory = dirname(strdupa(path));

	*installation = (struct installation){ .path = path, .old_stamp = file_stamp(path) };
	snprintf(installation->previous_path, PATH_MAX, "%s" PREVIOUS_SUFFIX, path);
	installation->lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (installation->lock < 0 || access(directory, W_OK))
		err(EXIT_FAILURE, "cannot write to %s", shown(directory).text);
	if (flock(installation->lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		errx(EXIT_FAILURE, "another 'apply' is at work in %s", shown(directory).text);

	if (stat(path, &installation->old_status))
		installation->old_status = (struct stat){ .st_mode = S_IFREG | 0644,
							  .st_uid = geteuid(),
							  .st_gid = getegid() };
	if (!S_ISREG(installation->old_status.st_mode))
		errx(EXIT_FAILURE, "%s: not a regular file", shown(path).text);
	installation->old = read_bytes(path, NULL);
}

void installation_end(struct installation *installation)
{
	free(installation->old.data);
	free(installation->displaced.data);
	close(installation->lock);
}

/* The file is on the disk, but not yet in its place. Until it is whole, only we can open it. */
static void prepare(struct output *output, const struct installation *installation,
		    const char *path, const struct bytes *bytes, mode_t mode)
{
	const struct stat *old = &installation->old_status;
	mode_t mask = umask(0077);
	struct message problem;
	int fd, cause;

	if (output_open(output, path, &problem))
		errx(EXIT_FAILURE, "%s", problem.text);
	umask(mask);
	fd = fileno(output->file);
	if (fwrite(bytes->data, 1, bytes->length, output->file) == bytes->length &&
	    !fflush(output->file) && !fchown(fd, old->st_uid, old->st_gid) &&
	    !fchmod(fd, mode & ACCESSPERMS) && !fsync(fd))
		return;
	cause = errno;
	output_discard(output);
	errx(EXIT_FAILURE, "%s: %s", shown(path).text, strerror(cause));
}

static struct file_stamp commit(struct output *output)
{
	struct file_stamp stamp = file_stamp(output->temporary);
	struct message problem;

	if (output_commit(output, &problem))
		errx(EXIT_FAILURE, "%s", problem.text);
	return stamp;
}

static struct file_stamp write_old(struct installation *installation, const char *path, mode_t mode)
{
	struct output output;

	prepare(&output, installation, path, &installation->old, mode);
	return commit(&output);
}

/* The steps of one roll-out, or the same file again, must not push out the config before them. */
static void keep_previous(struct installation *installation, const struct bytes *new, mode_t mode)
{
	const struct bytes *old = &installation->old;
	bool same = old->length == new->length && !memcmp(old->data, new->data, old->length);
	bool staged = memmem(old->data, old->length, STAGE_START, strlen(STAGE_START));
	struct stat previous;

	if (!stat(installation->previous_path, &previous) && S_ISREG(previous.st_mode)) {
		if (same || staged)
			return;
		installation->displaced = read_bytes(installation->previous_path, NULL);
		installation->displaced_mode = previous.st_mode;
	}
	write_old(installation, installation->previous_path, mode);
}

static void require_unchanged(const char *path, struct file_stamp stamp)
{
	if (!same_stamp(file_stamp(path), stamp))
		errx(EXIT_FAILURE, "%s has changed meanwhile; nothing is installed",
		     shown(path).text);
}

struct file_stamp installation_commit(struct installation *installation, const char *source,
				      const struct config *config)
{
	const struct settings *top = &config->top;
	bool adds_stage = top->stage.count && !top->lines[SETTING_stage];
	struct bytes new = read_bytes(source, adds_stage ? &top->stage : NULL);
	mode_t mode = installation->old_status.st_mode;
	struct config *written;
	struct message problem;
	struct output output;

	require_unchanged(source, config->stamp);
	require_unchanged(installation->path, installation->old_stamp);
	if ((top->key || top->other_keys.count) && mode & 0004)
		mode &= 0700;

	keep_previous(installation, &new, mode);
	prepare(&output, installation, installation->path, &new, mode);
	free(new.data);

	/* The stage may have made it too large, or have landed in a comment. */
	written = config_load(output.temporary, &problem);
	if (!written || written->top.stage.count != top->stage.count) {
		output_discard(&output);
		errx(EXIT_FAILURE, "%s cannot take a stage: %s", shown(source).text,
		     written ? "it ends inside a comment" : problem.text);
	}
	config_free(written);
	return commit(&output);
}

struct file_stamp installation_undo(struct installation *installation)
{
	struct file_stamp stamp =
		write_old(installation, installation->path, installation->old_status.st_mode);
	struct output output;

	if (installation->displaced.data) {
		prepare(&output, installation, installation->previous_path,
			&installation->displaced, installation->displaced_mode);
		commit(&output);
	}
	return stamp;
}
