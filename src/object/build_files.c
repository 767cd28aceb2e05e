#include "object/build_files.h"

#include "base/file.h"
#include "base/text.h"
#include "object/kallsyms.h"

struct gathering {
	const struct search_scope *scope;
	const struct build *build;
	build_file_taker *take;
	void *context;
	bool found;
};

static struct error *give(struct gathering *gathering, const char *member, struct bytes contents)
{
	gathering->found = true;
	return gathering->take(gathering->context, gathering->build, member, contents);
}

static char *kallsyms_text_of(const struct build_id *id)
{
	struct build_id running = build_id_of_notes("/sys/kernel/notes");
	if (build_id_equal(&running, id)) {
		CLEANUP(kallsyms_deinit) struct kallsyms table;
		kallsyms_of_running_kernel(&table);
		if (table.count)
			return file_text("/proc/kallsyms");
	}
	AUTO_FREE char *folder = build_id_cache_folder();
	AUTO_FREE char *path = folder ? build_id_path(folder, id, "/kallsyms") : NULL;
	return path ? file_text("%s", path) : NULL;
}

static struct error *give_kallsyms(struct gathering *gathering)
{
	AUTO_FREE char *text = kallsyms_text_of(&gathering->build->id);
	if (!text)
		return NULL;
	/* The terminator makes room for the newline that file_text() took off. */
	size_t length = strlen(text);
	text[length] = '\n';
	return give(gathering, "kallsyms", (struct bytes){ (const u8 *)text, length + 1 });
}

static struct error *give_shared_debug_file(struct gathering *gathering, const char *path,
					    const struct elf_file *debug)
{
	AUTO_ELF_FILE struct elf_file *shared =
		find_shared_debug_file(gathering->scope, path, debug);
	if (!shared)
		return NULL;
	const char *name = text_at(elf_bytes_named(debug, ".gnu_debugaltlink"), 0);
	struct build build = { shared->build_id, (char *)name };
	return gathering->take(gathering->context, &build, "debug", shared->bytes);
}

static struct error *give_debug_files(struct gathering *gathering, const struct elf_file *binary)
{
	const struct build *build = gathering->build;
	if (elf_has_dwarf(binary))
		return give_shared_debug_file(gathering, build->path, binary);
	struct found_file found =
		find_debug_file(gathering->scope, build->path, binary, &build->id, true);
	AUTO_ELF_FILE struct elf_file *debug = found.file;
	AUTO_FREE char *path = found.path;
	if (!debug)
		return NULL;
	TRY(give(gathering, "debug", debug->bytes));
	return give_shared_debug_file(gathering, path, debug);
}

static struct error *give_binary(struct gathering *gathering)
{
	const struct build *build = gathering->build;
	bool is_vdso = text_equal(build->path, "[vdso]");
	AUTO_ELF_FILE struct elf_file *own = is_vdso ? elf_file_over(own_vdso()) : NULL;
	if (own && build_id_equal(&own->build_id, &build->id))
		return give(gathering, "vdso", own->bytes);
	struct found_file found = find_binary(gathering->scope, build->path, &build->id);
	AUTO_ELF_FILE struct elf_file *binary = found.file;
	free(found.path);
	if (!binary)
		return NULL;
	TRY(give(gathering, is_vdso ? "vdso" : "elf", binary->bytes));
	return give_debug_files(gathering, binary);
}

struct error *build_files_each(const struct search_scope *scope, const struct build *build,
			       build_file_taker *take, void *context, bool *found)
{
	struct gathering gathering = { scope, build, take, context };
	struct error *error = text_equal(build->path, "[kernel.kallsyms]") ?
				      give_kallsyms(&gathering) :
				      give_binary(&gathering);
	*found = gathering.found;
	return error;
}
