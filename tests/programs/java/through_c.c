/* The native half of Calls.java: it works a while, and then calls Java. */
#include <stdint.h>

/* The start of JNI's table of functions, by the numbers in its specification. */
struct jni_functions {
	void *before_113[113];
	void *(*get_static_method_id)(void *env, void *class, const char *name, const char *type);
	void *before_132[18];
	int64_t (*call_static_long_method)(void *env, void *class, void *method, ...);
};

int64_t Java_Calls_throughC(struct jni_functions **env, void *class, int64_t state);

static __attribute__((noinline)) uint64_t work_in_c(uint64_t state)
{
	for (int i = 0; i < 20000; i++)
		state = state * 2654435761U ^ state >> 7;
	return state;
}

int64_t Java_Calls_throughC(struct jni_functions **env, void *class, int64_t state)
{
	void *method = (*env)->get_static_method_id(env, class, "fromC", "(J)J");
	return (*env)->call_static_long_method(env, class, method, work_in_c(state)) ^ 1;
}
