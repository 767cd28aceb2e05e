#include "object/build_id_cache.h"

char *build_id_cache_folder(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR");
	if (chosen && *chosen)
		return text_copy(chosen);
	const char *home = getenv("HOME");
	return home && *home ? text_format("%s/.debug", home) : NULL;
}

char *build_id_path(const char *folder, const struct build_id *id, const char *suffix)
{
	char text[BUILD_ID_TEXT_SIZE] = { 0 };
	build_id_text(id, text);
	return text_format("%s/.build-id/%.2s/%s%s", folder, text, text + 2, suffix);
}
