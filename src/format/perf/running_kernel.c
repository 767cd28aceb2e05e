/* Tells whether a recording without build ids is of the kernel that runs here. */
#include <sys/utsname.h>

#include "base/text.h"
#include "format/perf/header.h"
#include "object/elf_file.h"
#include "object/file_search.h"
#include "object/kallsyms.h"

bool facts_are_of_running_kernel(const fact_list *facts)
{
	const char *host = facts_get(facts, FACT_HOSTNAME);
	const char *release = facts_get(facts, FACT_RELEASE);
	struct utsname machine;
	return host && release && uname(&machine) == 0 && text_equal(host, machine.nodename) &&
	       text_equal(release, machine.release);
}

bool mapping_is_of_running_kernel(const struct mapping_record *kernel)
{
	/* Where perf ends the kernel's mapping depends on its version. */
	static const char *const ends[] = { "_etext", "_edata" };
	CLEANUP(kallsyms_deinit) struct kallsyms table;
	kallsyms_of_running_kernel(&table);
	u64 address;
	if (!kallsyms_address_of(&table, kernel->path + strlen(KERNEL_IMAGE_NAME), &address) ||
	    address != kernel->start)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		if (kallsyms_address_of(&table, ends[i], &address) &&
		    address - kernel->start == kernel->size)
			return true;
	return false;
}

/* The path is "[name]", or that of name.ko. */
static struct build_id module_build_id(const char *path)
{
	const char *base = path_base(path) + (*path_base(path) == '[');
	AUTO_FREE char *name = text_copy_sized(base, strcspn(base, ".]"));
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	AUTO_FREE char *notes = text_format("/sys/module/%s/notes/.note.gnu.build-id", name);
	return build_id_of_notes(notes);
}

struct build_id running_kernel_build_id(const struct record *record)
{
	const struct mapping_record *mapping = &record->mapping;
	if (text_starts_with(mapping->path, KERNEL_IMAGE_NAME))
		return build_id_of_notes("/sys/kernel/notes");
	if (record->mode == PERF_RECORD_MISC_KERNEL)
		return module_build_id(mapping->path);
	/* A process of another word size than sear's has another vDSO. */
	if (!text_equal(mapping->path, "[vdso]") ||
	    (sizeof(void *) == 4) != (mapping->start <= UINT32_MAX))
		return (struct build_id){ 0 };
	AUTO_ELF_FILE struct elf_file *vdso = elf_file_over(own_vdso());
	return vdso ? vdso->build_id : (struct build_id){ 0 };
}
