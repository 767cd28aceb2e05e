#include "probe/markers.h"

#include <glob.h>

#include "base/cursor.h"
#include "base/text.h"
#include "probe/registers.h"

#define NOTE_TYPE 3

void markers_read(const struct binary *binary, marker_list *markers)
{
	const struct elf_section *base = elf_section_named(binary->file, ".stapsdt.base");
	struct cursor cursor = cursor_at(elf_bytes_named(binary->file, ".note.stapsdt"), 0);
	while (cursor_left(&cursor)) {
		u32 owner_size = cursor_u32(&cursor);
		u32 size = cursor_u32(&cursor);
		u32 type = cursor_u32(&cursor);
		struct cursor owner = cursor_split(&cursor, align_up(owner_size, 4));
		struct cursor note = cursor_split(&cursor, align_up(size, 4));
		struct marker marker = { .address = cursor_word(&note, binary->arch->word_size) };
		/* The note keeps the base as it was linked; a prelinker may have moved it since. */
		u64 linked_base = cursor_word(&note, binary->arch->word_size);
		u64 shift = base ? base->address - linked_base : 0;
		marker.semaphore = cursor_word(&note, binary->arch->word_size);
		marker.provider = cursor_text(&note);
		marker.name = cursor_text(&note);
		marker.operands = cursor_text(&note);
		/* The note of a function that the linker dropped stays, with address 0. */
		if (note.failed || type != NOTE_TYPE || !marker.address ||
		    !text_equal(cursor_text(&owner), "stapsdt"))
			continue;
		marker.address += shift;
		marker.semaphore += marker.semaphore ? shift : 0;
		vector_push(markers, marker);
	}
}

static bool parse_signed(const char *text, s64 *value)
{
	char *end;
	*value = strtoll(text, &end, 0);
	return !*end;
}

/* "counter", "8+table" or "table+8", as the kernel's offset from the start of the file's image. */
static char *fetch_global(struct binary *binary, const struct marker *marker, const char *sum)
{
	CLEANUP(text_vector_deinit) text_vector terms = { 0 };
	text_split(sum, '+', &terms);
	u64 total = 0, offset;
	vector_each(term, &terms) {
		u64 value;
		if (!parse_unsigned(*term, &value) && !binary_find_symbol(binary, *term, &value))
			return NULL;
		total += value;
	}
	if (!elf_offset_at(binary->file, marker->address, &offset))
		return NULL;
	return text_format("@+%" PRId64, (s64)(total - marker->address + offset));
}

static char *fetch_memory(const struct binary *binary, const char *name, const char *displacement)
{
	const char *base = register_by_name(binary->arch, name);
	s64 offset;
	return base && parse_signed(displacement, &offset) ?
		       text_format("%+" PRId64 "(%s)", offset, base) :
		       NULL;
}

/* x86-64: %eax, $5, -8(%rbp), counter(%rip). ARM: x0, #5 or 5, [sp, 8]. */
static char *fetch_operand(struct binary *binary, const struct marker *marker, char *operand)
{
	s64 constant;
	char *rest = operand + (*operand == '$' || *operand == '#');
	bool is_constant = rest > operand || binary->arch != &arch_x86_64;
	if (is_constant && *rest && parse_signed(rest, &constant))
		return text_format("\\%" PRId64, constant);
	if (*operand == '[' && text_ends_with(operand, "]")) {
		operand[strlen(operand) - 1] = '\0';
		rest = operand + 1;
		const char *name = strsep(&rest, ",");
		return fetch_memory(binary, name, rest ? rest + strspn(rest, " #") : "");
	}
	char *base = strstr(operand, "(%");
	if (base && text_ends_with(base, ")") && !strchr(base, ',')) {
		base[strlen(base) - 1] = '\0';
		*base = '\0';
		return text_equal(base + 2, "rip") ? fetch_global(binary, marker, operand) :
						     fetch_memory(binary, base + 2, operand);
	}
	const char *name = register_by_name(binary->arch, operand + (*operand == '%'));
	return name ? text_copy(name) : NULL;
}

/* Operands are parted by spaces, except inside ARM's brackets. */
static size_t operand_length(const char *text)
{
	size_t length = strcspn(text, " [");
	return text[length] == '[' ? strcspn(text, "]") + (strchr(text, ']') != NULL) : length;
}

void marker_arguments(struct binary *binary, const struct marker *marker, text_vector *arguments)
{
	const char *at = marker->operands;
	for (int number = 1; *(at += strspn(at, " ")); number++) {
		AUTO_FREE char *text = text_copy_sized(at, operand_length(at));
		at += strlen(text);
		char *operand = strchr(text, '@');
		long size = operand ? strtol(text, NULL, 10) : binary->arch->word_size;
		bool is_float = operand && operand > text && operand[-1] == 'f';
		AUTO_FREE char *fetch = fetch_operand(binary, marker, operand ? operand + 1 : text);
		if (fetch && size >= -8 && size <= 8 && __builtin_popcountl(labs(size)) == 1)
			vector_push(arguments, text_format("arg%d=%s:%c%ld", number, fetch,
							   is_float ? 'x' :
							   size < 0 ? 's' :
								      'u',
							   8 * labs(size)));
	}
}

struct error *markers_name_in(const char *path, text_vector *names)
{
	AUTO_BINARY struct binary binary = { 0 };
	TRY(binary_open(&binary, &(struct binary_options){ path }));
	AUTO_VECTOR marker_list markers = { 0 };
	markers_read(&binary, &markers);
	vector_each(marker, &markers) {
		const struct marker *first = markers.items;
		while (!text_equal(first->name, marker->name) ||
		       !text_equal(first->provider, marker->provider))
			first++;
		if (first == marker)
			vector_push(names, text_format("usdt:%s:%s:%s", binary.path,
						       marker->provider, marker->name));
	}
	return NULL;
}

void markers_name_installed(text_vector *names)
{
	glob_t found = { 0 };
	glob("/usr/{,local/}{bin/*,sbin/*,lib/*.so*,lib64/*.so*,lib/*-linux-*/*.so*,"
	     "lib/jvm/*/lib/server/libjvm.so}",
	     GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		/* A path through a symbolic link would list the same file again. */
		AUTO_FREE char *real = realpath(found.gl_pathv[i], NULL);
		if (real && text_equal(real, found.gl_pathv[i]))
			error_destroy(markers_name_in(real, names));
	}
	globfree(&found);
}
