#include "object/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/library.h"
#include "base/text.h"

#define TAR_FUNCTIONS(F)                         \
	F(archive_entry_filetype)                \
	F(archive_entry_free)                    \
	F(archive_entry_hardlink)                \
	F(archive_entry_new)                     \
	F(archive_entry_pathname)                \
	F(archive_entry_set_mode)                \
	F(archive_entry_set_mtime)               \
	F(archive_entry_set_pathname)            \
	F(archive_entry_set_size)                \
	F(archive_entry_set_symlink)             \
	F(archive_entry_size)                    \
	F(archive_error_string)                  \
	F(archive_read_data_into_fd)             \
	F(archive_read_free)                     \
	F(archive_read_new)                      \
	F(archive_read_next_header)              \
	F(archive_read_open_fd)                  \
	F(archive_read_support_filter_bzip2)     \
	F(archive_read_support_filter_gzip)      \
	F(archive_read_support_filter_xz)        \
	F(archive_read_support_filter_zstd)      \
	F(archive_read_support_format_tar)       \
	F(archive_write_add_filter_bzip2)        \
	F(archive_write_add_filter_gzip)         \
	F(archive_write_add_filter_xz)           \
	F(archive_write_add_filter_zstd)         \
	F(archive_write_close)                   \
	F(archive_write_data)                    \
	F(archive_write_free)                    \
	F(archive_write_header)                  \
	F(archive_write_new)                     \
	F(archive_write_open)                    \
	F(archive_write_set_bytes_in_last_block) \
	F(archive_write_set_format_gnutar)
DEFINE_LIBRARY(tar, "libarchive.so.13", "libarchive13", TAR_FUNCTIONS);

#define LARGEST_MEMBER (INT64_C(32) << 30)
#define HIGHEST_RATIO 1000
#define LARGEST_AT_ANY_RATIO (256 * MIB)

struct bundle {
	struct archive *archive;
	const char *name;
	build_list linked; /* the builds that are in it */
};

static struct error *tar_error(struct archive *archive, const char *verb, const char *name)
{
	const char *reason = tar.archive_error_string(archive);
	return error_new("cannot %s %s: %s", verb, name, reason ? reason : "it is damaged");
}

/* ---- Writing ---- */

static la_ssize_t write_block(struct archive *archive, void *output, const void *data, size_t size)
{
	output_bytes(output, data, size);
	return (la_ssize_t)size;
}

static int add_filter(struct archive *archive, const char *name)
{
	if (text_ends_with(name, ".tar"))
		return ARCHIVE_OK;
	if (text_ends_with(name, ".gz") || text_ends_with(name, ".tgz"))
		return tar.archive_write_add_filter_gzip(archive);
	if (text_ends_with(name, ".xz"))
		return tar.archive_write_add_filter_xz(archive);
	return text_ends_with(name, ".zst") ? tar.archive_write_add_filter_zstd(archive) :
					      tar.archive_write_add_filter_bzip2(archive);
}

struct error *bundle_create(struct output *output, const char *name, struct bundle **created)
{
	TRY(tar_load());
	struct archive *archive = tar.archive_write_new();
	if (!archive)
		memory_exhausted();
	if (tar.archive_write_set_format_gnutar(archive) != ARCHIVE_OK ||
	    add_filter(archive, name) != ARCHIVE_OK ||
	    tar.archive_write_set_bytes_in_last_block(archive, 1) != ARCHIVE_OK ||
	    tar.archive_write_open(archive, output, NULL, write_block, NULL) != ARCHIVE_OK) {
		struct error *error = tar_error(archive, "write", name);
		tar.archive_write_free(archive);
		return error;
	}
	*created = NEW(struct bundle);
	**created = (struct bundle){ archive, name };
	return NULL;
}

/* A link if `target` is set; else a file. */
static struct error *write_entry(struct bundle *bundle, const char *path, const char *target,
				 struct bytes contents)
{
	struct archive_entry *entry = tar.archive_entry_new();
	if (!entry)
		memory_exhausted();
	tar.archive_entry_set_pathname(entry, path);
	tar.archive_entry_set_mode(entry, target ? AE_IFLNK | 0777 : AE_IFREG | 0600);
	tar.archive_entry_set_mtime(entry, time(NULL), 0);
	tar.archive_entry_set_size(entry, (s64)contents.size);
	if (target)
		tar.archive_entry_set_symlink(entry, target);
	bool is_written = tar.archive_write_header(bundle->archive, entry) >= ARCHIVE_WARN;
	tar.archive_entry_free(entry);
	for (size_t done = 0; is_written && done < contents.size;) {
		la_ssize_t count = tar.archive_write_data(bundle->archive, contents.data + done,
							  MIN(contents.size - done, MIB));
		is_written = count > 0;
		done += count;
	}
	return is_written ? NULL : tar_error(bundle->archive, "write", bundle->name);
}

struct error *bundle_add(void *context, const struct build *build, const char *member,
			 struct bytes contents)
{
	struct bundle *bundle = context;
	AUTO_FREE char *name = cache_entry_name(build);
	AUTO_FREE char *path = text_format("%s/%s", name, member);
	size_t before = bundle->linked.count;
	build_list_add(&bundle->linked, &build->id, path);
	if (bundle->linked.count == before)
		return NULL;
	TRY(write_entry(bundle, path, NULL, contents));
	for (size_t i = 0; i < before; i++)
		if (build_id_equal(&bundle->linked.items[i].id, &build->id))
			return NULL;
	AUTO_FREE char *link = build_id_path(".", &build->id, "");
	AUTO_FREE char *target = text_format("../../%s", name);
	return write_entry(bundle, link + strlen("./"), target, (struct bytes){ 0 });
}

struct error *bundle_finish(struct bundle *bundle)
{
	struct error *error = NULL;
	if (tar.archive_write_close(bundle->archive) != ARCHIVE_OK)
		error = tar_error(bundle->archive, "write", bundle->name);
	tar.archive_write_free(bundle->archive);
	build_list_deinit(&bundle->linked);
	free(bundle);
	return error;
}

/* ---- Reading ---- */

struct unpacking {
	struct archive *archive;
	const char *name;
	struct build build;
	const char *member;
	u64 room; /* for the members still to come */
};

/* Splits "usr/bin/ls/15df...24/elf" in place. In old bundles the file itself bears the id. */
static bool parse_member_path(char *path, struct unpacking *unpacking)
{
	static const char *const members[] = { "elf", "debug", "vdso", "kallsyms" };
	unpacking->member = strstr(path, "[kernel.kallsyms]") ? "kallsyms" : "elf";
	char *slash = strrchr(path, '/');
	for (size_t i = 0; slash && i < ARRAY_SIZE(members); i++)
		if (text_equal(slash + 1, members[i])) {
			unpacking->member = members[i];
			*slash = '\0';
			slash = strrchr(path, '/');
			break;
		}
	if (!slash || !build_id_parse(slash + 1, &unpacking->build.id))
		return false;
	*slash = '\0';
	unpacking->build.path = path;
	return true;
}

static struct error *extract_member(void *context, int fd, const char *path)
{
	struct unpacking *unpacking = context;
	if (tar.archive_read_data_into_fd(unpacking->archive, fd) != ARCHIVE_OK)
		return tar_error(unpacking->archive, "unpack", unpacking->name);
	if (text_equal(unpacking->member, "kallsyms"))
		return NULL;
	AUTO_ELF_FILE struct elf_file *file = elf_file_map(fd);
	if (file && build_id_equal(&file->build_id, &unpacking->build.id))
		return NULL;
	return error_new("%s is damaged: its copy of %s does not have the build id that it claims",
			 unpacking->name, unpacking->build.path);
}

/* Even one that is skipped has to be expanded. */
static struct error *admit_member(struct unpacking *unpacking, const char *path, u64 size)
{
	if (size > LARGEST_MEMBER)
		return error_new("%s in %s is larger than 32 GiB", path, unpacking->name);
	if (size > unpacking->room)
		return error_new("%s expands to more than %d times its size", unpacking->name,
				 HIGHEST_RATIO);
	unpacking->room -= size;
	return NULL;
}

static u64 room_for(int fd)
{
	struct stat status;
	bool has_size = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
	return has_size ? LARGEST_AT_ANY_RATIO + (u64)status.st_size * HIGHEST_RATIO : UINT64_MAX;
}

static struct error *unpack_entries(struct unpacking *unpacking, const char *cache,
				    build_list *stored)
{
	for (;;) {
		struct archive_entry *entry;
		int status = tar.archive_read_next_header(unpacking->archive, &entry);
		if (status == ARCHIVE_EOF)
			return NULL;
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return tar_error(unpacking->archive, "unpack", unpacking->name);
		const char *name = tar.archive_entry_pathname(entry);
		AUTO_FREE char *path = text_copy(name ? name : "");
		TRY(admit_member(unpacking, path, tar.archive_entry_size(entry)));
		if (tar.archive_entry_filetype(entry) != AE_IFREG ||
		    tar.archive_entry_hardlink(entry) || !parse_member_path(path, unpacking))
			continue;
		TRY(cache_store(cache, &unpacking->build, unpacking->member, extract_member,
				unpacking));
		build_list_add(stored, &unpacking->build.id, path);
	}
}

struct error *bundle_unpack(const char *path, const char *cache, build_list *stored)
{
	TRY(tar_load());
	AUTO_CLOSE int fd =
		text_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_system(errno, "cannot open %s", path);
	struct unpacking unpacking = { tar.archive_read_new(), path, .room = room_for(fd) };
	if (!unpacking.archive)
		memory_exhausted();
	tar.archive_read_support_filter_bzip2(unpacking.archive);
	tar.archive_read_support_filter_gzip(unpacking.archive);
	tar.archive_read_support_filter_xz(unpacking.archive);
	tar.archive_read_support_filter_zstd(unpacking.archive);
	tar.archive_read_support_format_tar(unpacking.archive);
	struct error *error =
		tar.archive_read_open_fd(unpacking.archive, fd, 64 * KIB) == ARCHIVE_OK ?
			unpack_entries(&unpacking, cache, stored) :
			tar_error(unpacking.archive, "unpack", path);
	tar.archive_read_free(unpacking.archive);
	return error;
}
