#include "os/opened_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define DELETED_SUFFIX " (deleted)"
#define LARGEST_COPIED_FILE (2 * MIB)
#define MOST_COPIED_BYTES (32 * MIB)
#define MEMORY_PER_COPIED_BYTE 256
/* How many namespaces are tried for a process that has already gone. */
#define RECENT_ROOTS 4

struct known_root {
	int fd; /* -1 for sear's own */
	u64 mount_namespace, device, inode;
	bool is_new; /* since files were last closed */
};

struct kept_file {
	struct opened_file file;
	char *keys[2]; /* the second may be NULL */
	size_t copied_bytes;
};

static void destroy_file(struct opened_files *files, struct kept_file *kept)
{
	close_indirect(&kept->file.fd);
	files->copied_bytes -= kept->copied_bytes;
	free(kept->keys[0]);
	free(kept->keys[1]);
	free(kept);
}

void opened_files_deinit(struct opened_files *files)
{
	span_map_deinit(&files->by_key);
	vector_each(kept, &files->files)
		destroy_file(files, *kept);
	vector_deinit(&files->files);
	vector_each(root, &files->roots)
		close_indirect(&root->fd);
	vector_deinit(&files->roots);
}

static bool identify_root(const char *process, struct known_root *root)
{
	AUTO_FREE char *root_path = text_format("/proc/%s/root", process);
	AUTO_FREE char *namespace_path = text_format("/proc/%s/ns/mnt", process);
	struct stat folder;
	struct stat namespace = { 0 };
	AUTO_CLOSE int fd = open(root_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &folder) < 0)
		return false;
	stat(namespace_path, &namespace);
	*root = (struct known_root){ file_take(&fd), namespace.st_ino, folder.st_dev, folder.st_ino,
				     .is_new = true };
	return true;
}

/* A descriptor that `files` keeps, or -1 for sear's own root and for a thread that is gone. */
static int root_of(struct opened_files *files, int tid)
{
	struct known_root root = { .fd = -1 };
	if (!files->roots.count) {
		identify_root("self", &root);
		close_indirect(&root.fd);
		root.fd = -1;
		vector_push(&files->roots, root);
	}
	AUTO_FREE char *process = text_format("%d", tid);
	if (!identify_root(process, &root))
		return -1;
	vector_each(known, &files->roots) {
		if (known->mount_namespace == root.mount_namespace &&
		    known->device == root.device && known->inode == root.inode) {
			close(root.fd);
			return known->fd;
		}
	}
	vector_push(&files->roots, root);
	return root.fd;
}

/* Keeps `fd` only if it is the file that was mapped. */
static int verified(int fd, const struct file_identity *identity)
{
	if (fd < 0)
		return -1;
	struct stat status;
	struct build_id found =
		identity->build_id.size ? build_id_of_elf(fd) : (struct build_id){ 0 };
	if (identity->build_id.size ? build_id_equal(&found, &identity->build_id) :
				      fstat(fd, &status) == 0 && status.st_ino == identity->inode)
		return fd;
	close(fd);
	return -1;
}

/* Stacked file systems report another inode than the kernel's record has, but the same path. */
static bool links_to(const char *link, const char *path)
{
	char target[4096];
	ssize_t length = readlink(link, target, sizeof target - 1);
	target[MAX(length, 0)] = '\0';
	return length > 0 && text_ends_with(target, path);
}

static int open_through_proc(int tid, const struct mapping_record *mapping)
{
	AUTO_FREE char *range = text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
					    mapping->start, mapping->start + mapping->size);
	int fd = verified(file_open_regular(-1, range), &mapping->identity);
	if (fd < 0 && !mapping->identity.build_id.size && links_to(range, mapping->path))
		fd = file_open_regular(-1, range);
	if (fd >= 0)
		return fd;
	AUTO_FREE char *program = text_format("/proc/%d/exe", tid);
	return verified(file_open_regular(-1, program), &mapping->identity);
}

static int open_mapped(struct opened_files *files, int tid, const struct mapping_record *mapping,
		       int *root)
{
	int fd = open_through_proc(tid, mapping);
	if (fd < 0 && *root >= 0)
		fd = verified(file_open_regular(*root, mapping->path), &mapping->identity);
	if (fd < 0)
		fd = verified(file_open_regular(-1, mapping->path), &mapping->identity);
	size_t count = files->roots.count;
	for (size_t i = 1; fd < 0 && *root < 0 && i < count && i <= RECENT_ROOTS; i++) {
		int other = files->roots.items[count - i].fd;
		fd = verified(file_open_regular(other, mapping->path), &mapping->identity);
		*root = fd < 0 ? -1 : other;
	}
	return fd;
}

static bool is_in_system_folder(const char *path)
{
	return text_starts_with(path, "/usr/") || text_starts_with(path, "/lib") ||
	       text_starts_with(path, "/bin/") || text_starts_with(path, "/sbin/");
}

static bool has_room_to_copy(const struct opened_files *files, u64 size)
{
	u64 memory = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	return size <= LARGEST_COPIED_FILE &&
	       files->copied_bytes + size <=
		       MIN(MOST_COPIED_BYTES, memory / MEMORY_PER_COPIED_BYTE);
}

/*
 * Packages replace a file by renaming, which leaves an open one as it was. `cp` and some linkers
 * write over it instead, so a small file outside the system's folders is copied to memory.
 * A jitdump is not, since it is meant to grow.
 */
static int safe_from_rewriting(struct opened_files *files, int fd, const char *path)
{
	struct stat status;
	if (fd < 0 || is_in_system_folder(path) || text_ends_with(path, ".dump") ||
	    fstat(fd, &status) < 0 || !has_room_to_copy(files, status.st_size))
		return fd;
	AUTO_CLOSE int copy = memfd_create("sear-image", MFD_CLOEXEC);
	off_t start = 0;
	if (copy < 0 || sendfile(copy, fd, &start, status.st_size) != status.st_size)
		return fd;
	files->copied_bytes += status.st_size;
	close(fd);
	return file_take(&copy);
}

static struct bytes span_of(const char *key)
{
	return (struct bytes){ (const u8 *)key, strlen(key) };
}

static struct opened_file *hold(const struct opened_files *files, const char *key)
{
	const u32 *index = span_map_find(&files->by_key, span_of(key));
	if (!index)
		return NULL;
	struct opened_file *file = &files->files.items[*index]->file;
	file->holders++;
	return file;
}

static void remember(struct opened_files *files, size_t index)
{
	const struct kept_file *kept = files->files.items[index];
	for (size_t i = 0; i < ARRAY_SIZE(kept->keys) && kept->keys[i]; i++)
		*span_map_insert(&files->by_key, span_of(kept->keys[i]), NULL) = index;
}

/* The same key means the same contents under the same name. */
static char *key_of(int fd, const struct mapping_record *mapping)
{
	char hash[BUILD_ID_TEXT_SIZE];
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return text_format("missing %s %s",
				   build_id_text(&mapping->identity.build_id, hash), mapping->path);
	return text_format("%jx %jx %jx %jx.%lx %s", (uintmax_t)status.st_dev,
			   (uintmax_t)status.st_ino, (uintmax_t)status.st_size,
			   (uintmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec, mapping->path);
}

struct opened_file *opened_files_get(struct opened_files *files, int tid,
				     const struct mapping_record *mapping)
{
	if (!mapping_has_file(mapping) || !mapping->is_executable)
		return NULL;
	char hash[BUILD_ID_TEXT_SIZE];
	AUTO_FREE char *hash_key = text_format(
		"built %s %s", build_id_text(&mapping->identity.build_id, hash), mapping->path);
	struct opened_file *file = hold(files, hash_key);
	if (file)
		return file;
	int root = root_of(files, tid);
	AUTO_CLOSE int fd = open_mapped(files, tid, mapping, &root);
	AUTO_FREE char *key = key_of(fd, mapping);
	if ((file = hold(files, key)))
		return file;
	struct kept_file *kept = NEW(struct kept_file);
	size_t copied_before = files->copied_bytes;
	fd = safe_from_rewriting(files, fd, mapping->path);
	kept->copied_bytes = files->copied_bytes - copied_before;
	kept->keys[0] = text_copy(key);
	kept->keys[1] = fd >= 0 && mapping->identity.build_id.size ? text_copy(hash_key) : NULL;
	kept->file = (struct opened_file){ file_take(&fd), root, .holders = 1 };
	kept->file.stamp = file_stamp_of(kept->file.fd);
	vector_push(&files->files, kept);
	remember(files, files->files.count - 1);
	return &kept->file;
}

static void close_unused_roots(struct opened_files *files)
{
	CLEANUP(id_map_deinit) struct id_map used = { 0 };
	vector_each(kept, &files->files)
		id_map_insert(&used, (u32)(*kept)->file.root, NULL);
	size_t count = 0;
	vector_each(root, &files->roots) {
		if (root->fd < 0 || root->is_new || id_map_find(&used, (u32)root->fd)) {
			root->is_new = false;
			files->roots.items[count++] = *root;
		} else {
			close(root->fd);
		}
	}
	files->roots.count = count;
}

void opened_files_close_unheld(struct opened_files *files)
{
	size_t count = 0;
	vector_each(kept, &files->files) {
		if ((*kept)->file.holders)
			files->files.items[count++] = *kept;
		else
			destroy_file(files, *kept);
	}
	if (count < files->files.count) {
		files->files.count = count;
		span_map_clear(&files->by_key);
		for (size_t i = 0; i < count; i++)
			remember(files, i);
	}
	close_unused_roots(files);
}

const char *opened_files_plain_path(const char *path, struct arena *arena)
{
	if (!text_ends_with(path, DELETED_SUFFIX))
		return path;
	return arena_text_sized(arena, path, strlen(path) - strlen(DELETED_SUFFIX));
}
