#include "view/fault_text.h"

#include "base/escape.h"
#include "object/data_symbols.h"
#include "object/demangle.h"
#include "view/script_fields.h"

void fault_names_deinit(struct fault_names *names)
{
	hash_map_each(entry, &names->variables) {
		data_symbols_deinit(entry->value);
		free(entry->value);
	}
	pointer_map_deinit(&names->variables);
}

/* A mapping of data may lack the build id, so that of the process's code from the file is used. */
static const struct data_symbols *variables_of(struct fault_names *names,
					       const struct profile *profile, u32 code_image)
{
	void **known = pointer_map_insert(&names->variables, code_image, NULL);
	if (!*known) {
		const struct profile_image *image = &profile->images.items[code_image];
		*known = NEW(struct data_symbols);
		data_symbols_init(*known, profile_text(profile, image->path), &image->build_id);
	}
	return *known;
}

static void write_symbol(struct output *out, const struct symbol *symbol, u64 within, u32 fields)
{
	if (!symbol) {
		output_text(out, " [unknown]");
		return;
	}
	AUTO_OUTPUT struct output name = OUTPUT_IN_MEMORY;
	output_demangled(&name, symbol->name);
	output_char(out, ' ');
	output_printable(out, output_contents(&name));
	if (fields & SCRIPT_SYMBOL_OFFSET)
		output_format(out, "+0x%" PRIx64, within);
}

void fault_text(struct output *out, struct fault_names *names, const struct address_book *book,
		const struct profile *profile, const struct sample *sample, u32 fields)
{
	struct booked_place place =
		address_book_locate(book, profile, sample->thread, sample->payload->address);
	if (fields & SCRIPT_SYMBOL) {
		u64 within = 0;
		const struct symbol *symbol =
			place.code_image ?
				data_symbols_find(variables_of(names, profile, place.code_image),
						  place.offset, &within) :
				NULL;
		write_symbol(out, symbol, within, fields);
	}
	if (fields & SCRIPT_DSO) {
		output_text(out, " (");
		output_printable(out,
				 profile_text(profile, profile->images.items[place.image].path));
		output_char(out, ')');
	}
}
