/* Finds the source files of one body, and notices when they are not what it was built from. */
#pragma once

#include "object/body.h"
#include "object/source_file.h"

/* Set the first three, and zero the rest. */
struct source_shelf {
	const struct body *body;
	const text_vector *folders; /* more places to look in; may be NULL */
	const char *symfs; /* or NULL */
	VECTOR(struct shelved_source) files;
};

void source_shelf_deinit(struct source_shelf *shelf);
/* NULL if the file is missing or has changed. Lasts as long as the shelf. */
const char *source_shelf_line(struct source_shelf *shelf, const struct body_place *place);
/* Appends a sentence for each kind of trouble that it has met. */
void source_shelf_explain(const struct source_shelf *shelf, text_vector *notes);
