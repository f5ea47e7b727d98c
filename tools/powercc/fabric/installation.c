// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <unistd.h>

#include <ibcc/stage.h>
#include <util/durable.h>
#include <util/output.h>

#include "installation.h"

#define PREVIOUS_SUFFIX ".previous"
#define EDITED_SUFFIX ".edited"

static struct path with_suffix(const char *path, const char *suffix)
{
	struct path result;

	if (snprintf(result.text, PATH_MAX, "%s%s", path, suffix) >= PATH_MAX)
		errx(EXIT_FAILURE, "%s: the name is too long", shown(path).text);
	return result;
}

static struct old_file read_old(const char *path)
{
	struct old_file old = {};
	struct stat status;
	FILE *in, *out;
	int byte;

	if (stat(path, &status) && errno == ENOENT)
		return old;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		errx(EXIT_FAILURE, "%s: not a regular file", shown(path).text);
	old.mode = status.st_mode;
	in = fopen(path, "re");
	out = open_memstream(&old.data, &old.length);
	if (!in || !out)
		err(EXIT_FAILURE, "%s", shown(path).text);
	while ((byte = getc(in)) != EOF)
		putc(byte, out);
	if (ferror(in) || fclose(in) || fclose(out))
		err(EXIT_FAILURE, "%s", shown(path).text);
	return old;
}

/* Empty if @directory is no OpenSM's state. */
static struct path configured_path(const char *directory)
{
	struct path path = {};

	if (readlink(state_path(directory, STATE_CONFIG).text, path.text, PATH_MAX - 1) < 0)
		path.text[0] = '\0';
	return path;
}

/* An OpenSM that is stopped counts too, because it reads the file when it starts. */
static bool is_shared(const char *state_directory)
{
	const char *root = dirname(strdupa(state_directory));
	struct path own = configured_path(state_directory);
	DIR *entries = own.text[0] ? opendir(root) : NULL;
	const struct dirent *entry;
	int users = 0;

	if (!entries)
		return false;
	while ((entry = readdir(entries)))
		users += !strcmp(configured_path(state_path(root, entry->d_name).text).text,
				 own.text);
	closedir(entries);
	return users > 1;
}

static const char *choose_path(const struct inventory *inventory)
{
	const json_t *about = json_object_get(inventory->status, "config");
	const char *own = json_string_value(json_object_get(about, "own_path"));

	if (own && inventory->state_directory &&
	    (!access(own, F_OK) || is_shared(inventory->state_directory)))
		return own;
	return inventory->config_path;
}

void installation_begin(struct installation *installation, const struct inventory *inventory)
{
	const char *chosen = choose_path(inventory), *path = installation->path.text, *directory;

	*installation = (struct installation){};
	if (!realpath(chosen, installation->path.text))
		installation->path = with_suffix(chosen, "");
	installation->previous_path = with_suffix(path, PREVIOUS_SUFFIX);

	directory = dirname(strdupa(path));
	installation->lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (installation->lock < 0 || access(directory, W_OK))
		err(EXIT_FAILURE, "cannot write to %s", shown(directory).text);
	if (flock(installation->lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		errx(EXIT_FAILURE, "another 'apply' is at work in %s", shown(directory).text);

	if (stat(inventory->config_path, &installation->like))
		installation->like =
			(struct stat){ .st_mode = 0644, .st_uid = geteuid(), .st_gid = getegid() };
	installation->old_stamp = file_stamp(path);
	installation->old = read_old(path);
	installation->previous = read_old(installation->previous_path.text);
}

void installation_end(struct installation *installation)
{
	free(installation->old.data);
	free(installation->previous.data);
	close(installation->lock);
}

/* Until the file is whole, only we can open it. Returns its stamp. */
static struct file_stamp write_file(const struct installation *installation, const char *path,
				    const char *data, size_t length, mode_t mode)
{
	const struct stat *like = &installation->like;
	mode_t mask = umask(0077);
	struct file_stamp stamp;
	struct message problem;
	struct output output;
	int fd;

	if (output_open(&output, path, &problem))
		errx(EXIT_FAILURE, "%s", problem.text);
	umask(mask);
	fd = fileno(output.file);
	if (fwrite(data, 1, length, output.file) != length || fflush(output.file) ||
	    fchown(fd, like->st_uid, like->st_gid) || fchmod(fd, mode & ACCESSPERMS) || fsync(fd)) {
		complain(&problem, "%s: %m", shown(path).text);
		output_discard(&output);
		errx(EXIT_FAILURE, "%s", problem.text);
	}

	stamp = file_stamp(output.temporary);
	if (output_commit(&output, &problem))
		errx(EXIT_FAILURE, "%s", problem.text);
	if (durable_sync(path))
		warn("%s may not outlive a power failure", shown(path).text);
	return stamp;
}

static bool has_text(const struct old_file *file, const char *text, size_t length)
{
	return file->length == length && !memcmp(file->data, text, length);
}

/* Someone's edit of the plugin's file, which is neither in force nor what is installed now. */
static void keep_edit(const struct installation *installation, const struct config *config,
		      const struct config *in_force)
{
	const struct old_file *old = &installation->old;
	struct path path = with_suffix(installation->path.text, EDITED_SUFFIX);

	if (!old->data || has_text(old, config->text, strlen(config->text)) ||
	    has_text(old, config->text, stage_own_length(config)) ||
	    (in_force && has_text(old, in_force->text, strlen(in_force->text))))
		return;
	write_file(installation, path.text, old->data, old->length, old->mode);
	warnx("%s was not in force; it is kept as %s", shown(installation->path.text).text,
	      shown(path.text).text);
}

/* The steps of one roll-out, or the same file again, must not push out the config before them. */
static bool becomes_previous(const struct installation *installation, const struct config *config,
			     const struct config *in_force)
{
	return !installation->previous.data ||
	       (!in_force->top.stage.count && strcmp(in_force->text, config->text) != 0);
}

struct file_stamp installation_commit(struct installation *installation,
				      const struct config *config, const struct config *in_force)
{
	const char *path = installation->path.text;
	mode_t mode = installation->like.st_mode;

	if (!same_stamp(file_stamp(path), installation->old_stamp))
		errx(EXIT_FAILURE, "%s has changed meanwhile; nothing is installed",
		     shown(path).text);
	if ((config->key_count || (in_force && in_force->key_count)) && mode & 0004)
		mode &= 0700;

	keep_edit(installation, config, in_force);
	if (in_force && becomes_previous(installation, config, in_force))
		write_file(installation, installation->previous_path.text, in_force->text,
			   strlen(in_force->text), mode);
	return write_file(installation, path, config->text, strlen(config->text), mode);
}

static void put_back(const struct installation *installation, const char *path,
		     const struct old_file *old)
{
	if (old->data)
		write_file(installation, path, old->data, old->length, old->mode);
	else if (unlink(path) && errno != ENOENT)
		err(EXIT_FAILURE, "%s", shown(path).text);
}

void installation_undo(struct installation *installation)
{
	put_back(installation, installation->path.text, &installation->old);
	put_back(installation, installation->previous_path.text, &installation->previous);
}
