#include "os/pmu.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/text.h"

const char *sysfs_root(void)
{
	const char *root = getenv("SEAR_SYSFS");
	return root && *root ? root : "/sys";
}

static void load_one(const char *devices, const char *name, pmu_list *pmus)
{
	AUTO_FREE char *type_text = file_text("%s/%s/type", devices, name);
	u64 type;
	if (!type_text || !parse_unsigned(type_text, &type))
		return;
	struct pmu pmu = { text_copy(name), text_format("%s/%s", devices, name), (u32)type };
	AUTO_FREE char *cpus = file_text("%s/cpus", pmu.folder);
	pmu.is_core = cpus || text_equal(name, "cpu");
	if (!cpus)
		cpus = file_text("%s/cpumask", pmu.folder);
	if (cpus && !parse_number_list(cpus, &pmu.cpus))
		pmu.cpus.count = 0;
	/* A core type whose CPUs are all offline counts nothing. */
	if (cpus && !*cpus)
		pmu.is_core = false;
	vector_push(pmus, pmu);
}

void pmus_load(pmu_list *pmus)
{
	AUTO_FREE char *devices = text_format("%s/bus/event_source/devices", sysfs_root());
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	folder_list(devices, "*", &names);
	load_one(devices, "cpu_core", pmus);
	vector_each(name, &names)
		if (!text_equal(*name, "cpu_core"))
			load_one(devices, *name, pmus);
}

void pmus_deinit(pmu_list *pmus)
{
	vector_each(pmu, pmus) {
		free(pmu->name);
		free(pmu->folder);
		vector_deinit(&pmu->cpus);
	}
	vector_deinit(pmus);
}

size_t pmus_count_cores(const pmu_list *pmus)
{
	size_t count = 0;
	vector_each(pmu, pmus)
		count += pmu->is_core;
	return count;
}

static bool is_name_or_numbered(const char *name, const char *typed)
{
	if (fnmatch(typed, name, 0) == 0)
		return true;
	if (!text_starts_with(name, typed))
		return false;
	const char *number = name + strlen(typed);
	number += *number == '_';
	return *number && !number[strspn(number, "0123456789")];
}

bool pmu_is_called(const struct pmu *pmu, const char *typed)
{
	return is_name_or_numbered(pmu->name, typed) ||
	       (text_starts_with(pmu->name, "uncore_") &&
		is_name_or_numbered(pmu->name + strlen("uncore_"), typed)) ||
	       (pmu->is_core && text_equal(typed, "cpu"));
}

static bool describes_another_file(const char *name)
{
	return text_ends_with(name, ".scale") || text_ends_with(name, ".unit") ||
	       text_ends_with(name, ".per-pkg") || text_ends_with(name, ".snapshot");
}

void pmu_alias_names(const struct pmu *pmu, text_vector *names)
{
	AUTO_FREE char *folder = text_format("%s/events", pmu->folder);
	CLEANUP(text_vector_deinit) text_vector files = { 0 };
	folder_list(folder, "*", &files);
	vector_each(file, &files)
		if (!describes_another_file(*file))
			vector_push(names, text_copy(*file));
}

bool pmu_alias_find(const struct pmu *pmu, const char *name, struct pmu_alias *alias)
{
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	pmu_alias_names(pmu, &names);
	*alias = (struct pmu_alias){ 0 };
	vector_each(file, &names) {
		if (strcasecmp(*file, name) != 0)
			continue;
		alias->terms = file_text("%s/events/%s", pmu->folder, *file);
		if (!alias->terms)
			return false;
		alias->unit = file_text("%s/events/%s.unit", pmu->folder, *file);
		AUTO_FREE char *scale = file_text("%s/events/%s.scale", pmu->folder, *file);
		if (!scale || !parse_real(scale, &alias->scale))
			alias->scale = 0;
		return true;
	}
	return false;
}

void pmu_alias_deinit(struct pmu_alias *alias)
{
	free(alias->terms);
	free(alias->unit);
}

void pmu_field_names(const struct pmu *pmu, text_vector *names)
{
	AUTO_FREE char *folder = text_format("%s/format", pmu->folder);
	folder_list(folder, "*", names);
}

bool pmu_has_field(const struct pmu *pmu, const char *name)
{
	AUTO_FREE char *format = file_text("%s/format/%s", pmu->folder, name);
	return format;
}

__u64 *attr_config_word(struct perf_event_attr *attr, const char *name)
{
	if (text_equal(name, "config"))
		return &attr->config;
	if (text_equal(name, "config1"))
		return &attr->config1;
	return text_equal(name, "config2") ? &attr->config2 : NULL;
}

/* A format is such as "config:0-7,32-35". */
static bool parse_format(char *format, struct perf_event_attr *attr, __u64 **word, u64 *mask)
{
	*word = attr_config_word(attr, strsep(&format, ":"));
	AUTO_VECTOR int_vector bits = { 0 };
	if (!*word || !format || !parse_number_list(format, &bits))
		return false;
	vector_each(bit, &bits) {
		if (*bit >= 64)
			return false;
		*mask |= UINT64_C(1) << *bit;
	}
	return true;
}

struct error *pmu_set_field(const struct pmu *pmu, const char *name, u64 value,
			    struct perf_event_attr *attr)
{
	AUTO_FREE char *format = file_text("%s/format/%s", pmu->folder, name);
	__u64 *word = NULL;
	u64 mask = 0;
	if (!format || !parse_format(format, attr, &word, &mask))
		return error_new("sear cannot use the format in %s/format/%s", pmu->folder, name);
	int width = __builtin_popcountll(mask);
	if (width < 64 && value >> width)
		return error_usage("the most that '%s' takes on %s is %#" PRIx64, name, pmu->name,
				   (UINT64_C(1) << width) - 1);
	*word &= ~mask;
	for (; mask; mask &= mask - 1, value >>= 1)
		if (value & 1)
			*word |= mask & -mask;
	return NULL;
}

void pmu_claim_event(const struct pmu *pmu, struct event *event)
{
	free(event->pmu);
	event->pmu = text_copy(pmu->name);
	event->is_machine_wide = !pmu->is_core && pmu->cpus.count;
	event->cpus.count = 0;
	vector_each(cpu, &pmu->cpus)
		vector_push(&event->cpus, *cpu);
}
