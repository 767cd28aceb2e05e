/*
 * The kernel takes tens of milliseconds to print /proc/kallsyms, longer than all the rest of a
 * short recording. The sorted table is therefore kept, with a stamp of all that it depends on:
 * the boot, the addresses as this user may see them now, and each loading of a module.
 */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/output.h"
#include "object/kallsyms.h"
#include "object/private_cache.h"

#define KALLSYMS_PATH "/proc/kallsyms"
#define CACHE_NAME "kallsyms"
#define CACHE_FORMAT "sear kallsyms 1 " SEAR_VERSION

struct cache_header {
	u64 stamp;
	u64 count;
	u64 strings_size;
};

static bool shows_addresses(const char *lines)
{
	for (const char *line = lines; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		char after_zeros = line[strspn(line, "0")];
		if (after_zeros && after_zeros != ' ')
			return true;
	}
	return false;
}

/* A module's folder in sysfs gets a new inode number each time that it is loaded. */
static void describe_modules(struct output *facts)
{
	AUTO_FREE char *modules = file_text("/proc/modules");
	for (char *rest = modules; rest && *rest;) {
		const char *line = strsep(&rest, "\n");
		AUTO_FREE char *folder =
			text_format("/sys/module/%.*s", (int)strcspn(line, " "), line);
		struct stat status;
		const char *address = strstr(line, " 0x");
		output_format(facts, "%s %s %" PRIu64 "\n", folder, address ? address : "",
			      stat(folder, &status) == 0 ? (u64)status.st_ino : 0);
	}
}

/* 0 if the boot cannot be told from others. */
static u64 current_stamp(const char *first_lines)
{
	AUTO_FREE char *boot = file_text("/proc/sys/kernel/random/boot_id");
	if (!boot)
		return 0;
	AUTO_OUTPUT struct output facts = OUTPUT_IN_MEMORY;
	output_format(&facts, "%s\n%s\n%s\n", CACHE_FORMAT, boot, first_lines);
	describe_modules(&facts);
	return hash_bytes(facts.data, facts.size);
}

static bool load(struct kallsyms *table, u64 stamp)
{
	struct bytes mapping = private_cache_load(CACHE_NAME);
	struct cursor cursor = cursor_at(mapping, 0);
	u64 found_stamp = cursor_u64(&cursor);
	u64 count = cursor_u64(&cursor);
	u64 strings_size = cursor_u64(&cursor);
	const void *symbols = cursor_take_array(&cursor, count, sizeof(struct kernel_symbol));
	struct bytes strings = cursor_bytes(&cursor, strings_size);
	if (cursor.failed || found_stamp != stamp || !strings.size ||
	    strings.data[strings.size - 1]) {
		file_unmap(&mapping);
		return false;
	}
	*table = (struct kallsyms){ symbols, count, strings, mapping };
	return true;
}

static void store(const struct kallsyms *table, u64 stamp)
{
	struct cache_header header = { stamp, table->count, table->strings.size };
	const struct bytes parts[] = {
		{ (const u8 *)&header, sizeof header },
		{ (const u8 *)table->symbols, table->count * sizeof *table->symbols },
		table->strings,
	};
	private_cache_store(CACHE_NAME, parts, ARRAY_SIZE(parts));
}

void kallsyms_of_running_kernel(struct kallsyms *table)
{
	*table = (struct kallsyms){ 0 };
	char first_lines[2048] = { 0 };
	AUTO_CLOSE int fd = open(KALLSYMS_PATH, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || file_read_all(fd, first_lines, sizeof first_lines - 1) <= 0)
		return;
	if (!shows_addresses(first_lines)) {
		table->is_restricted = true;
		return;
	}
	u64 stamp = current_stamp(first_lines);
	if (stamp && load(table, stamp))
		return;
	if (kallsyms_read(table, KALLSYMS_PATH) == 0 && table->count && stamp)
		store(table, stamp);
}
