#include "os/cpu_watch.h"

#include <sys/stat.h>

#include "os/proc.h"

#define LOOK_INTERVAL (500 * NS_PER_MS)

/* The kernel makes this folder anew each time, with a new inode. */
static u64 mark_of(int cpu)
{
	AUTO_FREE char *path = text_format("/sys/devices/system/cpu/cpu%d/topology", cpu);
	struct stat status;
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

void cpu_watch_look(struct cpu_watch *watch, u64 now, int_vector *cpus)
{
	if (now < watch->next_look)
		return;
	watch->next_look = now + LOOK_INTERVAL;
	AUTO_VECTOR int_vector online = { 0 };
	proc_online_cpus(&online);
	vector_each(cpu, &online) {
		u64 mark = mark_of(*cpu);
		u64 *known = vector_at(&watch->marks, *cpu);
		if (!mark || mark == *known)
			continue;
		*known = mark;
		vector_push(cpus, *cpu);
	}
}

void cpu_watch_init(struct cpu_watch *watch)
{
	*watch = (struct cpu_watch){ 0 };
	AUTO_VECTOR int_vector all = { 0 };
	cpu_watch_look(watch, 0, &all);
}

void cpu_watch_deinit(struct cpu_watch *watch)
{
	vector_deinit(&watch->marks);
}
