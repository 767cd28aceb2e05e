#include "object/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/text.h"

/* The C++ demangler keeps about 80 bytes on the stack for each byte of a name. */
#define LONGEST_MANGLED_NAME (8 * KIB)
/* Back references let a short name expand without bound. */
#define LONGEST_DEMANGLED_NAME (64 * KIB)

typedef int demangler(const char *name, int options, demangle_callbackref take, void *context);

struct attempt {
	struct output *output;
	size_t start;
	jmp_buf give_up;
};

bool is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

static void take_text(const char *text, size_t length, void *context)
{
	struct attempt *attempt = context;
	if (attempt->output->size - attempt->start + length > LONGEST_DEMANGLED_NAME)
		longjmp(attempt->give_up, 1);
	output_bytes(attempt->output, text, length);
}

static bool try_demangler(struct output *output, demangler *demangle, const char *name, int options)
{
	struct attempt attempt = { .output = output, .start = output->size };
	if (setjmp(attempt.give_up) == 0) {
		if (demangle(name, options, take_text, &attempt))
			return true;
	}
	output->size = attempt.start;
	return false;
}

void output_unversioned(struct output *output, const char *name)
{
	size_t length = strcspn(name, "@");
	output_bytes(output, name, length ? length : strlen(name));
}

void output_demangled(struct output *output, const char *name)
{
	size_t length = strcspn(name, "@");
	if (is_mangled(name) && length <= LONGEST_MANGLED_NAME) {
		AUTO_FREE char *bare = text_copy_sized(name, length);
		char *suffix = strstr(bare, ".llvm.");
		if (suffix)
			*suffix = '\0';
		/* Rust's older names are valid C++ names too, so Rust goes first. */
		if (try_demangler(output, rust_demangle_callback, bare, DMGL_NO_OPTS) ||
		    try_demangler(output, cplus_demangle_v3_callback, bare, DMGL_NO_RECURSE_LIMIT))
			return;
	}
	output_unversioned(output, name);
}
