/* Preloaded into sear: before it maps a ring, it creates the file "go" and waits for "born". */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
	__typeof__(mmap64) *real = (__typeof__(mmap64) *)dlsym(RTLD_NEXT, "mmap64");
	if (flags == MAP_SHARED && protection & PROT_WRITE) {
		close(creat("go", 0600));
		while (access("born", F_OK) < 0)
			usleep(10000);
	}
	return real(address, size, protection, flags, fd, offset);
}
