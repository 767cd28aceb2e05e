#include "event/record.h"

#include "base/text.h"

bool mapping_has_file(const struct mapping_record *mapping)
{
	static const char *const anonymous[] = { "//", "/dev/zero", "/anon_hugepage", "/SYSV" };
	for (size_t i = 0; i < ARRAY_SIZE(anonymous); i++)
		if (text_starts_with(mapping->path, anonymous[i]))
			return false;
	return mapping->path[0] && mapping->path[0] != '[';
}
