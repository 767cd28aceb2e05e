#include "runtime/jit/language.h"

#include "base/text.h"

#define FIRST_PYTHON_WITH_TRAMPOLINES 12

static enum language python_of(const char *name)
{
	name += text_starts_with(name, "lib") ? 3 : 0;
	if (!text_starts_with(name, "python3.") || !strspn(name + 8, "0123456789"))
		return LANGUAGE_OTHER;
	return strtol(name + 8, NULL, 10) >= FIRST_PYTHON_WITH_TRAMPOLINES ? LANGUAGE_PYTHON :
									     LANGUAGE_OLD_PYTHON;
}

static bool is_php(const char *name)
{
	static const char *const stems[] = { "php-fpm", "php-cgi", "php", "libphp" };
	for (size_t i = 0; i < ARRAY_SIZE(stems); i++)
		if (text_starts_with(name, stems[i]) &&
		    strchr("0123456789.", name[strlen(stems[i])]))
			return true;
	return false;
}

enum language language_of_file(const char *path)
{
	const char *name = path_base(path);
	if (text_equal(name, "node") || text_equal(name, "nodejs") ||
	    text_starts_with(name, "libnode.so"))
		return LANGUAGE_NODE;
	if (text_equal(name, "libcoreclr.so"))
		return LANGUAGE_DOTNET;
	return is_php(name) ? LANGUAGE_PHP : python_of(name);
}

const char *language_advice(enum language language)
{
	static const char *const advice[LANGUAGE_COUNT] = {
		[LANGUAGE_NODE] =
			"JavaScript functions have no names: start node with "
			"--perf-basic-prof-only-functions --interpreted-frames-native-stack",
		[LANGUAGE_PYTHON] =
			"Python functions are not in the stacks: start Python with -X perf, "
			"or with PYTHONPERFSUPPORT=1",
		[LANGUAGE_OLD_PYTHON] =
			"Python functions are not in the stacks: that needs Python 3.12 "
			"or later",
		[LANGUAGE_PHP] = "code from PHP's JIT has no names: set opcache.jit_debug=16",
		[LANGUAGE_DOTNET] =
			".NET methods have no names: start it with DOTNET_PerfMapEnabled=1",
	};
	return advice[language];
}
