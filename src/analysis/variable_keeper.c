#include "analysis/variable_keeper.h"

#include "profile/copier.h"

static const struct known_tracepoint futex_calls[] = {
	{ "syscalls:sys_enter_futex", 0, { "uaddr" } },
	{ "syscalls:sys_enter_futex_time32", 0, { "uaddr" } },
	{ 0 },
};

static struct variable_keeper *keeper_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct variable_keeper, sink);
}

static void keep_variable(struct variable_keeper *keeper, struct profile *profile, u32 thread,
			  u64 address)
{
	struct data_place place = data_map_find(&keeper->data, profile, thread, address);
	bool is_new = false;
	if (place.symbol)
		id_map_insert(&keeper->kept, pair_key(place.image, place.start), &is_new);
	if (is_new)
		vector_push(&profile->variables,
			    (struct variable){ place.start, place.size, place.image,
					       string_pool_add(&profile->strings, place.symbol) });
}

static struct error *after_call(struct variable_keeper *keeper, struct error *error)
{
	keeper->sink.is_done = keeper->next->is_done;
	keeper->sink.wants_renewal |= keeper->next->wants_renewal;
	keeper->next->wants_renewal = false;
	return error;
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct variable_keeper *keeper = keeper_of(sink);
	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		u64 fields[MOST_KNOWN_FIELDS];
		if (known_tracepoints_read(&keeper->futex_calls, profile, sample, fields) !=
		    NOT_KNOWN)
			keep_variable(keeper, profile, sample->thread, fields[0]);
		else if (sample->payload && sample->payload->address)
			keep_variable(keeper, profile, sample->thread, sample->payload->address);
	}
	return after_call(keeper, keeper->next->samples(keeper->next, profile, samples, count));
}

static struct error *take_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	struct variable_keeper *keeper = keeper_of(sink);
	data_map_note(&keeper->data, profile, event);
	living_tasks_note(&keeper->living, profile, event);
	return after_call(keeper, keeper->next->task_event(keeper->next, profile, event));
}

static struct error *tick(struct sink *sink, struct profile *profile)
{
	struct variable_keeper *keeper = keeper_of(sink);
	return after_call(keeper,
			  keeper->next->tick ? keeper->next->tick(keeper->next, profile) : NULL);
}

static struct error *refill(struct sink *sink, struct profile *profile,
			    const struct task_event *event)
{
	data_map_note(&CONTAINER_OF(sink, struct variable_keeper, refill)->data, profile, event);
	return NULL;
}

static struct error *renew(struct sink *sink, struct profile_copier *copier)
{
	struct variable_keeper *keeper = keeper_of(sink);
	living_tasks_move(&keeper->living, copier);
	data_map_deinit(&keeper->data);
	id_map_clear(&keeper->kept);
	TRY(living_tasks_restate(&keeper->living, 0, copier->to, &keeper->refill));
	return keeper->next->renewed(keeper->next, copier);
}

void variable_keeper_init(struct variable_keeper *keeper, struct sink *next)
{
	*keeper = (struct variable_keeper){ *next, next, .futex_calls.table = futex_calls,
					    .living.follows_mappings = true,
					    .refill.task_event = refill };
	keeper->sink.samples = take_samples;
	keeper->sink.task_event = take_task_event;
	keeper->sink.tick = tick;
	keeper->sink.renewed = renew;
}

void variable_keeper_deinit(struct variable_keeper *keeper)
{
	known_tracepoints_deinit(&keeper->futex_calls);
	data_map_deinit(&keeper->data);
	id_map_deinit(&keeper->kept);
	living_tasks_deinit(&keeper->living);
}
