/*
 * Linkers differ in the order, size and sections of their stubs, so none of that is assumed. Each
 * stub is decoded to find the slot that it jumps through, and the slot's relocation names it.
 */
#include "object/plt.h"

#include "base/hash.h"
#include "base/text.h"
#include "object/elf_symbols.h"

#define X86_STUB_SIZE 16
#define ARM64_BTI_C 0xd503245f
#define ARM64_BR_X17 0xd61f0220

struct stub_reader {
	const struct elf_file *file;
	const struct symbol_table *functions;
	struct elf_symbols imports;
	struct pointer_map names; /* by slot */
	u64_vector lazy_slots; /* in the order of .rela.plt */
};

struct stub {
	u64 slot; /* 0: no stub begins here */
	u32 size; /* at most */
};

static bool is_plt(const struct elf_section *section)
{
	return section->flags & SHF_EXECINSTR &&
	       (text_starts_with(section->name, ".plt") || text_equal(section->name, ".iplt"));
}

bool plt_holds(const struct elf_file *file, u64 address)
{
	vector_each(section, &file->sections)
		if (address - section->address < section->size && is_plt(section))
			return true;
	return false;
}

static bool is_indirect(u16 machine, u32 type)
{
	return (machine == EM_X86_64 && type == R_X86_64_IRELATIVE) ||
	       (machine == EM_AARCH64 && type == R_AARCH64_IRELATIVE);
}

static const char *target_name(const struct stub_reader *reader, u64 info, u64 addend)
{
	bool is_wide = reader->file->word_size == 8;
	u64 index = is_wide ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
	if (index && index < reader->imports.count)
		return elf_symbols_get(&reader->imports, index).name;
	if (!is_indirect(reader->file->machine, is_wide ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info)))
		return NULL;
	const struct symbol *resolver = symbol_table_find(reader->functions, addend);
	return resolver && resolver->start == addend ? resolver->name : NULL;
}

static void read_relocations(struct stub_reader *reader, const struct elf_section *section)
{
	const u8 word = reader->file->word_size;
	bool is_lazy = text_ends_with(section->name, ".plt");
	for (struct cursor cursor = cursor_at(section->bytes, 0); cursor_left(&cursor);) {
		u64 slot = cursor_word(&cursor, word);
		u64 info = cursor_word(&cursor, word);
		u64 addend = section->type == SHT_RELA ? cursor_word(&cursor, word) : 0;
		const char *name = target_name(reader, info, addend);
		if (name)
			*pointer_map_insert(&reader->names, slot, NULL) = (void *)name;
		if (is_lazy)
			vector_push(&reader->lazy_slots, slot);
	}
}

static bool skip_code(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);
	return cursor_left(code) >= size && memcmp(code->at, bytes, size) == 0 &&
	       cursor_take(code, size);
}

static struct stub decode_x86(const struct stub_reader *reader, struct cursor code, u64 address)
{
	const u8 *start = code.at;
	bool has_landing_pad = skip_code(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (has_landing_pad && skip_code(&code, "\x68")) { /* push: the lazy half of an IBT stub */
		u32 index = cursor_u32(&code);
		if (index >= reader->lazy_slots.count)
			return (struct stub){ 0 };
		return (struct stub){ reader->lazy_slots.items[index], X86_STUB_SIZE };
	}
	if (skip_code(&code, "\x41\xbb")) /* mold: mov $index, %r11d */
		cursor_u32(&code);
	skip_code(&code, "\xf2"); /* bnd */
	if (!skip_code(&code, "\xff\x25")) /* jmp *slot(%rip) */
		return (struct stub){ 0 };
	s32 distance = (s32)cursor_u32(&code);
	return (struct stub){ address + (code.at - start) + distance, X86_STUB_SIZE };
}

/* [bti c]; adrp x16, page; ldr x17, [x16, offset]; add; [autia1716]; br x17 */
static struct stub decode_arm64(struct cursor code, u64 address)
{
	const u8 *start = code.at;
	u32 adrp = cursor_u32(&code);
	if (adrp == ARM64_BTI_C) {
		adrp = cursor_u32(&code);
		address += 4;
	}
	u32 load = cursor_u32(&code);
	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return (struct stub){ 0 };
	s64 pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	pages -= pages & 0x100000 ? 0x200000 : 0;
	cursor_u32(&code);
	if (cursor_u32(&code) != ARM64_BR_X17)
		cursor_u32(&code);
	u64 slot = (address & ~UINT64_C(0xfff)) + pages * 4096 + (u64)(load >> 10 & 0xfff) * 8;
	return (struct stub){ slot, code.at - start };
}

static u32 arm_immediate(u32 instruction)
{
	u32 value = instruction & 0xff;
	u32 rotation = (instruction >> 8 & 15) * 2;
	return value >> rotation | value << (-rotation & 31);
}

/* add ip, pc, n; add ip, ip, n (once or twice); ldr pc, [ip, n]! */
static struct stub decode_arm(struct cursor code, u64 address)
{
	const u8 *start = code.at;
	u32 instruction = cursor_u32(&code);
	if ((instruction & 0xfffff000) != 0xe28fc000)
		return (struct stub){ 0 };
	u32 slot = address + 8;
	do {
		slot += arm_immediate(instruction);
		instruction = cursor_u32(&code);
	} while ((instruction & 0xfffff000) == 0xe28cc000);
	if ((instruction & 0xfffff000) != 0xe5bcf000)
		return (struct stub){ 0 };
	return (struct stub){ slot + (instruction & 0xfff), code.at - start };
}

static struct stub decode(const struct stub_reader *reader, struct cursor code, u64 address)
{
	switch (reader->file->machine) {
	case EM_X86_64:
		return decode_x86(reader, code, address);
	case EM_AARCH64:
		return decode_arm64(code, address);
	case EM_ARM:
		return decode_arm(code, address);
	default:
		return (struct stub){ 0 };
	}
}

static void add_section(struct stub_reader *reader, const struct elf_section *section,
			struct symbol_table *stubs)
{
	const bool is_x86 = reader->file->machine == EM_X86_64;
	for (size_t at = 0; at < section->bytes.size;) {
		u64 address = section->address + at;
		struct stub stub = decode(reader, cursor_at(section->bytes, at), address);
		if (!stub.slot) {
			at += is_x86 ? 8 : 4;
			continue;
		}
		/* Only the next stub tells whether one of x86's has 8 bytes or 16. */
		if (is_x86 && decode(reader, cursor_at(section->bytes, at + 8), address + 8).slot)
			stub.size = 8;
		stub.size = MIN(stub.size, section->bytes.size - at);
		void **name = pointer_map_find(&reader->names, stub.slot);
		if (name)
			vector_push(&stubs->symbols, (struct symbol){ address, *name, stub.size });
		at += stub.size;
	}
}

void plt_add_stubs(const struct elf_file *file, const struct symbol_table *functions,
		   struct symbol_table *stubs)
{
	struct stub_reader reader = { file, functions, elf_symbols_of(file, SHT_DYNSYM) };
	vector_each(section, &file->sections)
		if (section->flags & SHF_ALLOC &&
		    (section->type == SHT_RELA || section->type == SHT_REL))
			read_relocations(&reader, section);
	vector_each(section, &file->sections)
		if (is_plt(section))
			add_section(&reader, section, stubs);
	pointer_map_deinit(&reader.names);
	vector_deinit(&reader.lazy_slots);
}
