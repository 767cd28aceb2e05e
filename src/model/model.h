/* The processes and threads as they were at each record. One thread feeds it, in order of time. */
#pragma once

#include "base/arena.h"
#include "event/record.h"
#include "model/space.h"

/* A thread under one name. The model numbers rows from 1 in the order that it makes them. */
struct thread_row {
	s32 pid, tid;
	const char *name; /* NULL when unknown */
	u32 identity, process; /* rows */
	const char *container_id, *container_name; /* NULL outside a container */
	bool is_continued; /* the thread had a row before the rows were forgotten */
};

/* What the model hands to the later stages, for one batch. */
struct model_changes {
	VECTOR(struct thread_row) rows;
	VECTOR(struct address_space *) retired; /* to destroy once the batch is unwound */
	u32_vector unused_images; /* to release before the batch is delivered */
	struct arena strings;
};

/* What a record turned out to be about. */
struct model_effect {
	u32 row; /* 0 for none */
	u32 other_row;
	struct image *image; /* a mapping's */
	/* A sample's: both stay as they are until they are retired. */
	const struct address_space *space, *kernel;
};

struct model;

struct model *model_create(struct image_set *images, bool is_live);
void model_destroy(struct model *model);
struct model_effect model_apply(struct model *model, const struct record *record,
				struct model_changes *changes);
/* Rows count from 1 again, and each thread gets a new one when it is next seen. */
void model_forget_rows(struct model *model);
/* Those that nothing has mapped since the last call. Threads that had exited by then are dropped.
 */
void model_find_unused_images(struct model *model, struct model_changes *changes);
/* Adds it to the process of the record that was just applied. */
void model_attach(struct model *model, const struct record *record, struct attachment *attachment,
		  struct model_changes *changes);

/* Destroys what was retired. */
void model_changes_clear(struct model_changes *changes);
void model_changes_deinit(struct model_changes *changes);
