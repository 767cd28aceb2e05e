/* Finds the entry of .eh_frame or .debug_frame that covers an address. unwind/ evaluates it. */
#pragma once

#include "base/cursor.h"
#include "object/image.h"

/* An FDE together with its CIE. */
struct frame_entry {
	u64 start, size; /* of the code */
	struct bytes common_instructions;
	struct bytes instructions;
	u64 code_alignment;
	s64 data_alignment;
	u32 return_column;
	u8 pointer_encoding;
	bool is_signal_frame;
};

struct frame_table_spec {
	struct section frames; /* for .eh_frame it may run past the section's end */
	struct section header; /* .eh_frame_hdr, or empty: the frames are then indexed now */
	bool is_debug_frame;
	u8 word_size;
};

/* The sections' bytes outlive the table. NULL if it has no entries. Any thread may search it. */
struct frame_table *frame_table_create(const struct frame_table_spec *spec);
void frame_table_destroy(struct frame_table *table);
bool frame_table_find(const struct frame_table *table, u64 address, struct frame_entry *entry);

/* Where .eh_frame_hdr says that .eh_frame is, for a file without section headers; 0 if nowhere. */
u64 frame_header_target(const struct section *header, u8 word_size);
/* Reads a DW_EH_PE_ pointer from a cursor over the table's frames. */
u64 frame_table_pointer(const struct frame_table *table, struct cursor *cursor, u8 encoding);
