/* Names a recording's frames again, from files that the recorder did not have. */
#pragma once

#include "profile/namer.h"

struct renamer {
	struct frame_namer namer;
	size_t next_frame;
	bool has_symfs;
	VECTOR(struct renamed_image) images; /* by the profile's id */
};

/* It will look at the frames that are added from now on. */
void renamer_init(struct renamer *renamer, struct profile *profile,
		  const struct naming_options *naming);
void renamer_deinit(struct renamer *renamer);
/* Does nothing unless the options offer files. A frame keeps what they cannot better. */
void renamer_run(struct renamer *renamer);
/* Warns of files that were offered for unnamed frames and could not be used. */
void renamer_report(const struct renamer *renamer);
