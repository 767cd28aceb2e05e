/* Chooses what names the kernel and each module, and undoes the shift between two boots. */
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "object/build_id_cache.h"
#include "object/elf_symbols.h"
#include "object/image_state.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"
/* A module's first symbol is this near its start. */
#define MODULE_SLACK 4096

/* One kallsyms file, shared by the kernel and its modules. */
struct kernel_source {
	char *path;
	bool is_running;
	struct kallsyms table;
	/* The running kernel's, read again for code that came later. Names point into them all. */
	VECTOR(struct kallsyms) rereadings;
	u64 next_reading;
};

static void read_source(struct kernel_source *source, bool was_asked_for)
{
	if (source->is_running) {
		kallsyms_of_running_kernel(&source->table);
		return;
	}
	int failure = kallsyms_read(&source->table, source->path);
	if (was_asked_for && failure)
		warning("cannot read %s: %s", source->path, strerror(failure));
	else if (was_asked_for && !source->table.count)
		warning("%s %s", source->path,
			source->table.is_restricted ?
				"has only zeros for addresses; copy it as root" :
				"is not a copy of /proc/kallsyms");
}

static struct kernel_source *source_at(struct image_set *set, const char *path)
{
	HOLD_LOCK(&set->kernel_lock);
	vector_each(known, &set->kernel_sources)
		if (text_equal((*known)->path, path))
			return *known;
	struct kernel_source *source = NEW(struct kernel_source);
	source->path = text_copy(path);
	source->is_running = text_equal(path, RUNNING_KALLSYMS);
	read_source(source, path == set->options.kallsyms);
	vector_push(&set->kernel_sources, source);
	return source;
}

void kernel_sources_destroy(struct image_set *set)
{
	vector_each(source, &set->kernel_sources) {
		vector_each(table, &(*source)->rereadings)
			kallsyms_deinit(table);
		vector_deinit(&(*source)->rereadings);
		kallsyms_deinit(&(*source)->table);
		free((*source)->path);
		free(*source);
	}
	vector_deinit(&set->kernel_sources);
}

static bool is_running(const struct image_spec *spec, const char *notes_path)
{
	if (spec->is_running || !spec->build_id.size)
		return spec->is_running;
	struct build_id running = build_id_of_notes(notes_path);
	return build_id_equal(&running, &spec->build_id);
}

/* The copy of kallsyms that perf keeps with a kernel's build id. */
static struct kernel_source *cached_source(struct image_set *set, const struct build_id *kernel)
{
	AUTO_FREE char *folder = build_id_cache_folder();
	if (!folder || !kernel->size)
		return NULL;
	AUTO_FREE char *path = build_id_path(folder, kernel, "/kallsyms");
	struct kernel_source *source = source_at(set, path);
	return source->table.count ? source : NULL;
}

/* ---- The kernel ---- */

static bool use_kallsyms(struct image_state *state, struct kernel_source *source)
{
	if (!source)
		return false;
	if (source->table.is_restricted)
		state->trouble = IMAGE_RESTRICTED;
	if (!source->table.count)
		return false;
	u64 anchor;
	const struct image_spec *spec = &state->spec;
	if (spec->anchor && spec->start &&
	    kallsyms_address_of(&source->table, spec->anchor, &anchor))
		state->kernel_shift = spec->start - anchor;
	state->kernel = source;
	return true;
}

/* Takes over the file. */
static bool use_vmlinux(struct image_state *state, struct elf_file *file)
{
	const struct image_spec *spec = &state->spec;
	struct elf_symbols symbols = elf_symbols_of(file, SHT_SYMTAB);
	u64 anchor;
	if (!symbols.count) {
		elf_file_destroy(file);
		return false;
	}
	if (spec->start &&
	    elf_symbols_find(&symbols, spec->anchor ? spec->anchor : "_text", &anchor))
		state->kernel_shift = spec->start - anchor;
	state->file = file;
	return true;
}

static bool use_given_vmlinux(struct image_state *state, const char *path)
{
	struct build_id expected = state->spec.build_id;
	if (!expected.size && state->spec.is_running)
		expected = build_id_of_notes("/sys/kernel/notes");
	struct elf_file *file = elf_file_open(-1, path);
	if (file && expected.size && !build_id_equal(&expected, &file->build_id)) {
		char text[BUILD_ID_TEXT_SIZE];
		warning("%s is not used: the recorded kernel has another build id, %s", path,
			build_id_text(&expected, text));
		state->trouble = IMAGE_MISMATCHED;
		elf_file_destroy(file);
		return false;
	}
	if (!use_vmlinux(state, file)) {
		warning("%s is not used: it is not a readable, uncompressed kernel with symbols",
			path);
		return false;
	}
	if (!state->spec.start)
		warning("the kernel's address was hidden from the recording, so names from %s are "
			"right only if it booted without KASLR",
			path);
	return true;
}

static bool use_installed_vmlinux(struct image_state *state)
{
	const struct image_spec *spec = &state->spec;
	if (!spec->build_id.size || !spec->start)
		return false;
	struct search_scope scope = image_scope(state);
	struct found_file found =
		find_debug_file(&scope, "/vmlinux", NULL, &spec->build_id, !scope.is_live);
	free(found.path);
	return use_vmlinux(state, found.file);
}

static bool load_kernel(struct image_state *state)
{
	struct image_set *set = state->set;
	if (set->options.vmlinux && use_given_vmlinux(state, set->options.vmlinux))
		return true;
	if (set->options.kallsyms)
		return use_kallsyms(state, source_at(set, set->options.kallsyms));
	return (is_running(&state->spec, "/sys/kernel/notes") &&
		use_kallsyms(state, source_at(set, RUNNING_KALLSYMS))) ||
	       use_kallsyms(state, cached_source(set, &state->spec.build_id)) ||
	       use_installed_vmlinux(state);
}

/* ---- Modules ---- */

/* "[snd_hda]" and "/lib/modules/6.1/snd-hda.ko.xz" are both "snd_hda". */
static char *module_name_of(const char *path)
{
	const char *base = path[0] == '[' ? path + 1 : path_base(path);
	char *name = text_copy_sized(base, strcspn(base, "]."));
	for (char *dash = strchr(name, '-'); dash; dash = strchr(dash, '-'))
		*dash = '_';
	return name;
}

static u64 running_module_start(const char *name)
{
	AUTO_FREE char *modules = file_text("/proc/modules");
	for (char *rest = modules; rest;) {
		char *line = strsep(&rest, "\n");
		const char *address = strstr(line, " 0x");
		if (address && text_equal(strsep(&line, " "), name))
			return strtoull(address, NULL, 16);
	}
	return 0;
}

static bool use_running_module(struct image_state *state)
{
	AUTO_FREE char *notes =
		text_format("/sys/module/%s/notes/.note.gnu.build-id", state->module_name);
	if (!is_running(&state->spec, notes))
		return false;
	struct kernel_source *source = source_at(state->set, RUNNING_KALLSYMS);
	if (source->table.is_restricted) {
		state->trouble = IMAGE_RESTRICTED;
		return false;
	}
	u64 start = running_module_start(state->module_name);
	if (!state->spec.is_running && state->spec.start && start)
		state->kernel_shift = state->spec.start - start;
	state->kernel = source;
	return true;
}

/* A copy of kallsyms serves only if the module was in the same place when it was made. */
static bool use_copy_for_module(struct image_state *state, struct kernel_source *source)
{
	if (!source)
		return false;
	u64 start = state->spec.start;
	const struct kallsyms *table = &source->table;
	bool is_in_place =
		!start || kallsyms_start_of(table, state->module_name) - start < MODULE_SLACK;
	/* Since Linux 6.4 a module's data may lie below its code. */
	const struct kernel_symbol *first = kallsyms_find(table, start);
	if (first && first->start == start)
		is_in_place |= text_equal(kallsyms_text(table, first->owner), state->module_name);
	if (is_in_place)
		state->kernel = source;
	return is_in_place;
}

static struct build_id recorded_kernel_id(struct image_set *set)
{
	HOLD_LOCK(&set->lock);
	vector_each(state, &set->images)
		if ((*state)->image.kind == IMAGE_KERNEL)
			return (*state)->image.build_id;
	return (struct build_id){ 0 };
}

/* The kernel announced it by name when it was loaded, so no table is needed. */
static bool is_bpf_program(const struct image_spec *spec)
{
	return spec->kind == IMAGE_MODULE && text_starts_with(spec->path, "bpf_") &&
	       !strchr(spec->path, '.');
}

static bool load_module(struct image_state *state)
{
	if (is_bpf_program(&state->spec))
		return true;
	struct image_set *set = state->set;
	state->module_name = module_name_of(state->spec.path);
	if (set->options.kallsyms)
		return use_copy_for_module(state, source_at(set, set->options.kallsyms));
	if (use_running_module(state))
		return true;
	struct build_id kernel = recorded_kernel_id(set);
	struct build_id running = build_id_of_notes("/sys/kernel/notes");
	if (!state->spec.build_id.size && kernel.size && build_id_equal(&kernel, &running) &&
	    use_copy_for_module(state, source_at(set, RUNNING_KALLSYMS)))
		return true;
	return use_copy_for_module(state, cached_source(set, &kernel));
}

void kernel_image_load(struct image_state *state)
{
	if (state->image.kind == IMAGE_KERNEL ? load_kernel(state) : load_module(state))
		state->trouble = IMAGE_FINE;
	else if (state->trouble == IMAGE_FINE)
		state->trouble = IMAGE_MISSING;
}

/* ---- Looking up ---- */

/* BPF programs and trampolines come and go without a trace in /proc/modules. */
static bool is_fleeting(const char *owner)
{
	return text_equal(owner, "bpf") || text_starts_with(owner, "__builtin__");
}

static bool belongs_to_image(const struct image_state *state, const char *owner, bool is_current)
{
	if (is_fleeting(owner))
		return is_current && !state->kernel_shift;
	/* Only the kernel proper moves as one piece. */
	return state->module_name ? text_equal(owner, state->module_name) :
				    !*owner || !state->kernel_shift;
}

/* `is_current`: the table is from about the time of the samples. */
static struct function find_in_table(const struct image_state *state, const struct kallsyms *table,
				     bool is_current, u64 offset)
{
	const struct kernel_symbol *symbol = kallsyms_find(table, offset - state->kernel_shift);
	if (!symbol)
		return (struct function){ 0 };
	const char *owner = kallsyms_text(table, symbol->owner);
	if (!belongs_to_image(state, owner, is_current))
		return (struct function){ 0 };
	return (struct function){ kallsyms_text(table, symbol->name),
				  symbol->start + state->kernel_shift, symbol->size };
}

/* Reads the running kernel's symbols anew, ever more seldom, since some code never gets one. */
static struct function find_in_newest_table(struct image_state *state, u64 offset)
{
	struct kernel_source *source = state->kernel;
	HOLD_LOCK(&state->set->kernel_lock);
	if (clock_now() >= source->next_reading) {
		struct kallsyms table;
		kallsyms_read(&table, RUNNING_KALLSYMS);
		source->next_reading =
			clock_now() + (NS_PER_SECOND << MIN(source->rereadings.count, 16));
		vector_push(&source->rereadings, table);
	}
	return find_in_table(state, vector_last(&source->rereadings), true, offset);
}

struct function kernel_function_at(struct image_state *state, u64 offset)
{
	const struct image_spec *spec = &state->spec;
	if (is_bpf_program(spec))
		return (struct function){ spec->path, spec->start, offset - spec->start + 1 };
	image_load(state, PART_KERNEL);
	const struct kernel_source *source = state->kernel;
	if (!source)
		return (struct function){ 0 };
	const bool is_given = state->set->options.kallsyms != NULL;
	struct function function = find_in_table(state, &source->table,
						 is_given && !source->table.mapping.size, offset);
	if (function.name || !source->is_running || !(spec->is_running || is_given))
		return function;
	return find_in_newest_table(state, offset);
}

bool kernel_find_symbol(struct image_state *state, const char *name, u64 *offset)
{
	image_load(state, PART_KERNEL);
	if (!state->kernel || !kallsyms_address_of(&state->kernel->table, name, offset))
		return false;
	*offset += state->kernel_shift;
	return true;
}
