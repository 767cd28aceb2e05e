#include "format/perf/symbol_file.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/output.h"

enum { SECTION_NOTE = 1, SECTION_TEXT, SECTION_SYMBOLS, SECTION_STRINGS, SECTION_COUNT };

struct file_start {
	Elf64_Ehdr header;
	Elf64_Phdr load, notes;
	Elf64_Nhdr note;
	char owner[4];
	u8 build_id[BUILD_ID_CAPACITY];
};

#define NOTE_OFFSET offsetof(struct file_start, note)
#define NOTE_SIZE (sizeof(Elf64_Nhdr) + 4 + BUILD_ID_CAPACITY)

struct build_id build_id_random(void)
{
	u64 words[3] = { clock_read(CLOCK_REALTIME), clock_now(), getpid() };
	/* Early in a boot there may be no randomness yet; the clocks then do. */
	u64 random[3];
	bool has_random = getrandom(random, sizeof random, GRND_NONBLOCK) == sizeof random;
	return build_id_from(has_random ? random : words, sizeof words);
}

static struct file_start make_start(const struct symbol_file *file, u64 sections_offset)
{
	u64 loaded = SYMBOL_FILE_CODE_OFFSET + file->code.size;
	struct file_start start = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					 ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_DYN,
			    .e_machine = file->machine,
			    .e_version = EV_CURRENT,
			    .e_phoff = sizeof(Elf64_Ehdr),
			    .e_shoff = sections_offset,
			    .e_ehsize = sizeof(Elf64_Ehdr),
			    .e_phentsize = sizeof(Elf64_Phdr),
			    .e_phnum = 2,
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = SECTION_COUNT,
			    .e_shstrndx = SECTION_STRINGS },
		.load = { PT_LOAD, PF_R | PF_X, 0, 0, 0, loaded, loaded, 1 },
		.notes = { PT_NOTE, PF_R, NOTE_OFFSET, NOTE_OFFSET, NOTE_OFFSET, NOTE_SIZE,
			   NOTE_SIZE, 4 },
		.note = { sizeof "GNU", BUILD_ID_CAPACITY, NT_GNU_BUILD_ID },
		.owner = "GNU",
	};
	memcpy(start.build_id, file->build_id.bytes, BUILD_ID_CAPACITY);
	return start;
}

static u32 add_string(struct output *strings, const char *text)
{
	output_bytes(strings, text, strlen(text) + 1);
	return strings->size - strlen(text) - 1;
}

static void align_output(struct output *out)
{
	output_repeat(out, '\0', (s64)(-out->size % sizeof(u64)));
}

static void lay_out(const struct symbol_file *file, struct output *out)
{
	AUTO_OUTPUT struct output strings = OUTPUT_IN_MEMORY;
	add_string(&strings, "");
	Elf64_Shdr sections[SECTION_COUNT] = { 0 };
	sections[SECTION_NOTE] = (Elf64_Shdr){ add_string(&strings, ".note.gnu.build-id"),
					       SHT_NOTE,
					       SHF_ALLOC,
					       NOTE_OFFSET,
					       NOTE_OFFSET,
					       NOTE_SIZE,
					       .sh_addralign = 4 };
	sections[SECTION_TEXT] =
		(Elf64_Shdr){ add_string(&strings, ".text"), SHT_PROGBITS,
			      SHF_ALLOC | SHF_EXECINSTR,     SYMBOL_FILE_CODE_OFFSET,
			      SYMBOL_FILE_CODE_OFFSET,	     file->code.size };
	output_repeat(out, '\0', SYMBOL_FILE_CODE_OFFSET);
	if (file->code.data)
		output_bytes(out, file->code.data, file->code.size);
	else
		output_repeat(out, '\0', (s64)file->code.size);

	align_output(out);
	sections[SECTION_SYMBOLS] =
		(Elf64_Shdr){ add_string(&strings, ".symtab"),
			      SHT_SYMTAB,
			      .sh_offset = out->size,
			      .sh_size = (file->symbol_count + 1) * sizeof(Elf64_Sym),
			      .sh_link = SECTION_STRINGS,
			      .sh_info = 1,
			      .sh_addralign = sizeof(u64),
			      .sh_entsize = sizeof(Elf64_Sym) };
	output_repeat(out, '\0', sizeof(Elf64_Sym));
	for (size_t i = 0; i < file->symbol_count; i++) {
		const struct written_symbol *symbol = &file->symbols[i];
		Elf64_Sym entry = { add_string(&strings, symbol->name),
				    ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
				    STV_DEFAULT,
				    SECTION_TEXT,
				    SYMBOL_FILE_CODE_OFFSET + symbol->offset,
				    symbol->size };
		output_bytes(out, &entry, sizeof entry);
	}

	u32 name = add_string(&strings, ".strtab");
	sections[SECTION_STRINGS] =
		(Elf64_Shdr){ name, SHT_STRTAB, .sh_offset = out->size, .sh_size = strings.size };
	output_bytes(out, strings.data, strings.size);
	align_output(out);
	struct file_start start = make_start(file, out->size);
	memcpy(out->data, &start, NOTE_OFFSET + NOTE_SIZE);
	output_bytes(out, sections, sizeof sections);
}

struct error *symbol_file_write(const struct symbol_file *file, const char *path)
{
	AUTO_OUTPUT struct output contents = OUTPUT_IN_MEMORY;
	lay_out(file, &contents);
	unlink(path);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int failure = fd < 0 ? errno : file_write_all(fd, contents.data, contents.size);
	return failure ? error_system(failure, "cannot write %s", path) : NULL;
}
