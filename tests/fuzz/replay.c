/* Runs the files that are named through a target, in a build without libFuzzer. */
#include <stdio.h>

#include "base/file.h"
#include "fuzz.h"

int main(int argc, char **argv)
{
	LLVMFuzzerInitialize(&argc, &argv);
	for (char **path = argv + 1; *path; path++) {
		AUTO_CLOSE int fd = file_open_regular(-1, *path);
		CLEANUP(file_unmap) struct bytes input = { 0 };
		if (!fuzz_succeeded(file_map(fd, *path, &input))) {
			fprintf(stderr, "cannot read %s\n", *path);
			return 1;
		}
		printf("%s %s\n", fuzz_run(input) ? "read" : "refused", *path);
		fflush(stdout);
	}
	return 0;
}
