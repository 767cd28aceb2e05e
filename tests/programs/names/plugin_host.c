/* For each pair of arguments: loads a library, calls a function, deletes and unloads the library.
 */
#include <dlfcn.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2) {
		void *library = dlopen(argv[i], RTLD_NOW);
		if (!library)
			return 1;
		void (*function)(void) = (void (*)(void))dlsym(library, argv[i + 1]);
		function();
		unlink(argv[i]);
		dlclose(library);
	}
	return 0;
}
