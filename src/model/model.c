#include "model/model.h"

#include "base/hash.h"
#include "base/text.h"
#include "model/mapped_image.h"
#include "object/image_release.h"

/* A thread is still sampled for a moment after its exit record, so this many are kept. */
#define GRAVE_COUNT 1024
#define UPPER_HALF (UINT64_C(1) << 63)

struct process {
	s32 pid;
	u32 identity;
	u32 references; /* its threads */
	struct address_space *space;
	char *container_id, *container_name;
};

struct task {
	s32 tid;
	u32 row, identity;
	bool has_exited, had_row;
	char *name;
	struct process *process;
};

struct model {
	struct image_set *images;
	bool is_live;
	struct pointer_map processes, tasks;
	struct address_space *kernel;
	struct task *latest;
	u32 row_count;
	struct task *graves[GRAVE_COUNT];
	size_t next_grave, old_graves; /* counts of burials; the second at the last search */
	struct model_changes *changes; /* of the current call */
};

static void retire(struct model *model, struct address_space *space)
{
	if (space->is_pinned && model->changes)
		vector_push(&model->changes->retired, space);
	else
		space_destroy(space);
}

static struct address_space *writable(struct model *model, struct address_space **space)
{
	if ((*space)->is_pinned) {
		struct address_space *old = *space;
		*space = space_copy(old, true);
		retire(model, old);
	}
	return *space;
}

static void *find(const struct pointer_map *map, s32 id)
{
	void *const *found = pointer_map_find(map, (u32)id);
	return found ? *found : NULL;
}

/* The id may have gone to a newer task or process since. */
static void unlist(struct pointer_map *map, s32 id, const void *item)
{
	if (find(map, id) == item)
		pointer_map_remove(map, (u32)id);
}

static void destroy_task(struct model *model, struct task *task)
{
	if (!task)
		return;
	struct process *process = task->process;
	unlist(&model->tasks, task->tid, task);
	model->latest = NULL;
	free(task->name);
	free(task);
	if (--process->references)
		return;
	unlist(&model->processes, process->pid, process);
	retire(model, process->space);
	free(process->container_id);
	free(process->container_name);
	free(process);
}

static void bury(struct model *model, struct task *task)
{
	if (task->has_exited)
		return;
	task->has_exited = true;
	struct task **grave = &model->graves[model->next_grave++ % GRAVE_COUNT];
	destroy_task(model, *grave);
	*grave = task;
}

static void replace_text(char **text, const char *value)
{
	char *copy = value ? text_copy(value) : NULL;
	free(*text);
	*text = copy;
}

static struct process *add_process(struct model *model, s32 pid, struct address_space *space)
{
	struct process *process = NEW(struct process);
	*process = (struct process){ .pid = pid, .space = space };
	*pointer_map_insert(&model->processes, (u32)pid, NULL) = process;
	return process;
}

static struct task *add_task(struct model *model, struct process *process, s32 tid)
{
	struct task *task = NEW(struct task);
	*task = (struct task){ .tid = tid, .process = process };
	process->references++;
	struct task *previous = find(&model->tasks, tid);
	*pointer_map_insert(&model->tasks, (u32)tid, NULL) = task;
	model->latest = NULL;
	if (previous)
		bury(model, previous);
	return task;
}

static struct task *task_of(struct model *model, s32 pid, s32 tid)
{
	struct task *task = model->latest;
	if (!task || task->tid != tid)
		task = find(&model->tasks, tid);
	if (!task || (task->process->pid != pid && pid != -1)) {
		struct process *process = find(&model->processes, pid);
		task = add_task(model, process ? process : add_process(model, pid, space_create()),
				tid);
		if (tid == 0)
			task->name = text_copy("swapper");
	}
	return model->latest = task;
}

static const char *kept(struct model *model, const char *text)
{
	return text ? arena_text(&model->changes->strings, text) : NULL;
}

/* Rows are made on first use, so that a fork and the name that follows it need not make two. */
static u32 row_of(struct model *model, struct task *task)
{
	if (task->row)
		return task->row;
	struct process *process = task->process;
	task->row = ++model->row_count;
	if (!task->identity)
		task->identity = task->row;
	if (!process->identity)
		process->identity = task->identity;
	vector_push(&model->changes->rows,
		    (struct thread_row){ process->pid, task->tid, kept(model, task->name),
					 task->identity, process->identity,
					 kept(model, process->container_id),
					 kept(model, process->container_name), task->had_row });
	task->had_row = true;
	return task->row;
}

/* The parent may be outside the recording, and then only its ids are known. */
static struct task *parent_of(struct model *model, const struct record *record)
{
	struct task *parent = find(&model->tasks, record->task.parent_tid);
	if (parent || record->task.parent_tid <= 0)
		return parent;
	return task_of(model, record->task.parent_pid, record->task.parent_tid);
}

static void apply_fork(struct model *model, const struct record *record,
		       struct model_effect *effect)
{
	struct task *parent = find(&model->tasks, record->task.parent_tid);
	if (parent && parent->process->pid != record->task.parent_pid)
		parent = NULL;
	AUTO_FREE char *name = parent && parent->name ? text_copy(parent->name) : NULL;
	effect->other_row = parent ? row_of(model, parent) : 0;
	struct process *process = find(&model->processes, record->pid);
	if (!process || (record->pid == record->tid && record->pid != record->task.parent_pid)) {
		const struct process *origin = find(&model->processes, record->task.parent_pid);
		bool inherits = origin && !record->task.is_synthetic;
		process = add_process(model, record->pid,
				      inherits ? space_copy(origin->space, false) : space_create());
		if (inherits) {
			replace_text(&process->container_id, origin->container_id);
			replace_text(&process->container_name, origin->container_name);
		}
	}
	struct task *task = add_task(model, process, record->tid);
	replace_text(&task->name, name);
	effect->row = row_of(model, task);
}

static u32 apply_comm(struct model *model, const struct record *record)
{
	struct task *task = task_of(model, record->pid, record->tid);
	/* A thread that execs takes over the id of the first, whose exit has just been recorded. */
	if (task->has_exited && record->comm.is_exec)
		task = add_task(model, task->process, record->tid);
	if (record->comm.is_exec) {
		retire(model, task->process->space);
		task->process->space = space_create();
	}
	if (!task->name || !text_equal(task->name, record->comm.name)) {
		replace_text(&task->name, record->comm.name);
		task->row = 0;
	}
	return row_of(model, task);
}

static void apply_container(struct model *model, const struct record *record)
{
	struct task *subject = task_of(model, record->pid, record->tid);
	struct process *process = subject->process;
	replace_text(&process->container_id, record->container.id);
	replace_text(&process->container_name, record->container.name);
	subject->row = 0;
	if (process->references == 1)
		return;
	hash_map_each(entry, &model->tasks) {
		struct task *task = entry->value;
		if (task->process == process)
			task->row = 0;
	}
}

static void apply_mapping(struct model *model, const struct record *record,
			  struct model_effect *effect)
{
	struct mapping mapping = mapping_from_record(model->images, record, model->is_live);
	effect->image = mapping.image;
	if (!mapping_is_kernel_side(record)) {
		struct task *task = task_of(model, record->pid, record->tid);
		effect->row = row_of(model, task);
		if (record->mapping.is_executable) {
			space_map(writable(model, &task->process->space), mapping);
			space_settle(task->process->space);
		}
		if (mapping_implies_vectors(model->images, &mapping))
			space_map(writable(model, &task->process->space), mapping);
	} else if (mapping.image->kind == IMAGE_KERNEL) {
		/* Whatever no module claims is the kernel's: BPF programs, trampolines, late
		 * modules. Not so a user's address, which skid can put into a kernel sample. */
		struct address_space *kernel = space_create();
		u64 half = record->mapping.offset & UPPER_HALF;
		space_map(kernel, (struct mapping){ half, UINT64_MAX, 0, mapping.image });
		vector_each(module, &model->kernel->mappings)
			if (module->image->kind == IMAGE_MODULE)
				space_map(kernel, *module);
		retire(model, model->kernel);
		model->kernel = kernel;
	} else if (mapping.image->kind == IMAGE_MODULE) {
		space_map(writable(model, &model->kernel), mapping);
	}
}

static void apply_to_task(struct model *model, const struct record *record,
			  struct model_effect *effect)
{
	struct task *task = task_of(model, record->pid, record->tid);
	effect->row = row_of(model, task);
	if (record->kind == RECORD_SAMPLE) {
		/* Workers read this memory, so it is written only when it changes. */
		if (!task->process->space->is_pinned)
			task->process->space->is_pinned = true;
		effect->space = task->process->space;
		effect->kernel = model->kernel;
		if (!model->kernel->is_pinned)
			model->kernel->is_pinned = true;
	} else if (record->kind == RECORD_EXIT) {
		struct task *parent = parent_of(model, record);
		effect->other_row = parent ? row_of(model, parent) : 0;
		bury(model, task);
	} else if (record->kind == RECORD_SWITCH && record->context_switch.other_tid != -1) {
		effect->other_row = row_of(model, task_of(model, record->context_switch.other_pid,
							  record->context_switch.other_tid));
	}
}

struct model_effect model_apply(struct model *model, const struct record *record,
				struct model_changes *changes)
{
	struct model_effect effect = { 0 };
	model->changes = changes;
	if (record->kind == RECORD_MAPPING)
		apply_mapping(model, record, &effect);
	else if (record->kind == RECORD_COMM)
		effect.row = apply_comm(model, record);
	else if (record->kind == RECORD_FORK)
		apply_fork(model, record, &effect);
	else if (record->kind == RECORD_CONTAINER)
		apply_container(model, record);
	else if (record->kind == RECORD_SAMPLE || record->tid > 0 || record->kind == RECORD_SWITCH)
		apply_to_task(model, record, &effect);
	return effect;
}

static void forget_rows(struct task *task)
{
	if (task)
		task->row = task->identity = task->process->identity = 0;
}

void model_forget_rows(struct model *model)
{
	model->row_count = 0;
	for (size_t i = 0; i < GRAVE_COUNT; i++)
		forget_rows(model->graves[i]);
	hash_map_each(entry, &model->tasks)
		forget_rows(entry->value);
}

static void mark_images(const struct process *process, struct id_map *marked)
{
	bool is_new;
	id_map_insert(marked, (uintptr_t)process, &is_new);
	if (!is_new)
		return;
	AUTO_VECTOR mapping_list mappings = { 0 };
	space_list(process->space, &mappings);
	vector_each(mapping, &mappings)
		image_mark_used(mapping->image);
}

void model_find_unused_images(struct model *model, struct model_changes *changes)
{
	model->changes = changes;
	for (size_t age = model->next_grave - model->old_graves; age < GRAVE_COUNT; age++) {
		struct task **grave = &model->graves[(model->next_grave - 1 - age) % GRAVE_COUNT];
		destroy_task(model, *grave);
		*grave = NULL;
	}
	model->old_graves = model->next_grave;
	/* By their threads too, since a process whose pid was given again may still have some. */
	CLEANUP(id_map_deinit) struct id_map marked = { 0 };
	hash_map_each(entry, &model->tasks)
		mark_images(((const struct task *)entry->value)->process, &marked);
	hash_map_each(entry, &model->processes)
		mark_images(entry->value, &marked);
	image_set_take_unused(model->images, &changes->unused_images);
}

void model_attach(struct model *model, const struct record *record, struct attachment *attachment,
		  struct model_changes *changes)
{
	model->changes = changes;
	struct process *process = task_of(model, record->pid, record->tid)->process;
	space_attach(writable(model, &process->space), attachment);
}

struct model *model_create(struct image_set *images, bool is_live)
{
	struct model *model = NEW(struct model);
	model->images = images;
	model->is_live = is_live;
	model->kernel = space_create();
	return model;
}

void model_destroy(struct model *model)
{
	model->changes = NULL;
	for (size_t i = 0; i < GRAVE_COUNT; i++)
		destroy_task(model, model->graves[i]);
	AUTO_VECTOR VECTOR(struct task *) tasks = { 0 };
	hash_map_each(entry, &model->tasks)
		vector_push(&tasks, entry->value);
	vector_each(task, &tasks)
		destroy_task(model, *task);
	pointer_map_deinit(&model->tasks);
	pointer_map_deinit(&model->processes);
	space_destroy(model->kernel);
	free(model);
}

void model_changes_clear(struct model_changes *changes)
{
	vector_each(space, &changes->retired)
		space_destroy(*space);
	changes->retired.count = changes->rows.count = changes->unused_images.count = 0;
	arena_clear(&changes->strings);
}

void model_changes_deinit(struct model_changes *changes)
{
	model_changes_clear(changes);
	vector_deinit(&changes->rows);
	vector_deinit(&changes->retired);
	vector_deinit(&changes->unused_images);
	arena_deinit(&changes->strings);
}
