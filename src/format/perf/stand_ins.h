/*
 * A perf.data holds addresses, and its reader looks for names in the files that were mapped there.
 * Java methods, JIT code, programs in a container and frames read from text have no such file. Each
 * of their images gets a stand-in: an ELF file of names alone, mapped at an address that no
 * process uses.
 */
#pragma once

#include "event/record.h"
#include "format/perf/symbol_file.h"
#include "profile/profile.h"

struct stand_in {
	char *path;
	struct build_id build_id;
	VECTOR(struct written_symbol) symbols;
};

/* Set `folder`, which is owned, and `is_shared`; zero the rest. */
struct stand_ins {
	char *folder;
	bool is_shared; /* with other recordings, so each file goes into a folder of its own */

	VECTOR(struct stand_in) files;
	size_t written; /* these take no more names */
	struct id_map file_by_name; /* of those that do */
	struct u64_map address_by_function;
	VECTOR(u8) image_states;
};

void stand_ins_deinit(struct stand_ins *stand_ins);
/* Whether this machine has the image's file at its path, where other tools will find it. */
bool stand_ins_has_file(struct stand_ins *stand_ins, const struct profile *profile, u32 image);
/* The address that stands for a function. */
u64 stand_ins_address(struct stand_ins *stand_ins, const struct profile *profile, u32 function);
/* The index of the file that such an address is in, and where that is to be mapped. */
size_t stand_in_at(u64 address);
struct mapping_record stand_ins_mapping(const struct stand_ins *stand_ins, size_t index);
/* Writes the files that are new. Names that come later go into further files. */
MUST_USE struct error *stand_ins_write(struct stand_ins *stand_ins, u16 machine);
