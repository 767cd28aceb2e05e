/* Finding and opening the file, and its DWARF. */
#include "probe/binary.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/text.h"

#define LARGEST_SOURCE (64 * MIB)
#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define LIBRARY_PATH                                                                 \
	"/usr/local/lib:/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu:"       \
	"/usr/lib/arm-linux-gnueabihf:/lib/x86_64-linux-gnu:/lib/aarch64-linux-gnu:" \
	"/lib/arm-linux-gnueabihf:/usr/lib64:/lib64:/usr/lib:/lib"

static struct error *take_architecture(struct binary *binary)
{
	const struct arch *const known[] = { &arch_x86_64, &arch_arm64, &arch_armv7 };
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i]->elf_machine == binary->file->machine)
			binary->arch = known[i];
	return binary->arch ? NULL :
			      error_new("%s is not for x86-64, arm64 or armv7", binary->path);
}

static struct elf_file *find_vmlinux(const struct binary *binary, const struct build_id *id)
{
	struct found_file found = find_debug_file(&binary->scope, "/vmlinux", NULL, id, false);
	free(found.path);
	struct utsname system = { 0 };
	uname(&system);
	const char *const places[][2] = { { "/usr/lib/debug/boot/vmlinux-", "" },
					  { "/usr/lib/debug/lib/modules/", "/vmlinux" },
					  { "/lib/modules/", "/build/vmlinux" },
					  { "/boot/vmlinux-", "" } };
	for (size_t i = 0; i < ARRAY_SIZE(places) && !found.file; i++) {
		AUTO_FREE char *path =
			text_format("%s%s%s", places[i][0], system.release, places[i][1]);
		struct elf_file *file = open_in_scope(&binary->scope, path);
		if (file && build_id_equal(id, &file->build_id))
			found.file = file;
		else
			elf_file_destroy(file);
	}
	return found.file;
}

static struct error *open_kernel(struct binary *binary, const struct binary_options *options)
{
	binary->is_kernel = true;
	binary->path = options->module ? text_format("the module %s", options->module) :
					 text_copy("the kernel");
	struct build_id running = build_id_of_notes("/sys/kernel/notes");
	if (options->module) {
		const char *base = path_base(options->module);
		char *name = arena_text_sized(&binary->texts, base, strcspn(base, "."));
		for (char *dash = name; (dash = strchr(dash, '-'));)
			*dash = '_';
		binary->module = name;
	} else if (options->vmlinux) {
		binary->file = elf_file_open(-1, options->vmlinux);
		if (!binary->file)
			return error_new("%s is missing, or is not an uncompressed kernel",
					 options->vmlinux);
		binary->is_other_kernel = !build_id_equal(&running, &binary->file->build_id);
		return take_architecture(binary);
	} else if (running.size) {
		binary->file = find_vmlinux(binary, &running);
	}
	binary->arch = arch_of_host();
	return NULL;
}

static int open_elf_in(int root, const char *folder, const char *name)
{
	AUTO_FREE char *path = text_format("%s/%s", folder, name);
	int fd = file_open_regular(root, path);
	char magic[SELFMAG];
	/* libc.so is a linker script, and many programs are scripts. */
	if (fd < 0 || (pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG)))
		return fd;
	close(fd);
	return -1;
}

/* A bare name is a file here, a program, or a library: "libc", "libssl.so.3". */
static int search_file(int root, const char *prefix, const char *name)
{
	int fd = root < 0 ? file_open_regular(root, name) : -1;
	const char *path = root < 0 ? getenv("PATH") : NULL;
	CLEANUP(text_vector_deinit) text_vector folders = { 0 };
	text_split(path ? path : USUAL_PATH, ':', &folders);
	text_split(LIBRARY_PATH, ':', &folders);
	AUTO_FREE char *glob = text_format(strstr(name, ".so") ? "%s.*" : "%s.so*", name);
	vector_each(folder, &folders) {
		if (fd < 0)
			fd = open_elf_in(root, *folder, name);
		if (fd >= 0 || !text_starts_with(name, "lib"))
			continue;
		CLEANUP(text_vector_deinit) text_vector versions = { 0 };
		AUTO_FREE char *listed = text_format("%s%s", prefix, *folder);
		folder_list(listed, glob, &versions);
		for (size_t i = versions.count; i-- > 0 && fd < 0;)
			fd = open_elf_in(root, *folder, versions.items[i]);
	}
	errno = ENOENT;
	return fd;
}

static bool is_same_file(int fd, const char *path)
{
	struct stat opened, named;
	return fstat(fd, &opened) == 0 && stat(path, &named) == 0 &&
	       opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/*
 * The kernel looks the path up again, and would follow a container's absolute links out of it.
 * So the path is one without links, and is checked to lead to the file that was read.
 */
static struct error *take_path(struct binary *binary, int fd, const char *prefix, const char *typed)
{
	AUTO_FREE char *link = text_format("/proc/self/fd/%d", fd);
	char real[PATH_MAX] = "", root[PATH_MAX] = "";
	if (readlink(link, real, sizeof real - 1) < 0 ||
	    (*prefix && readlink(prefix, root, sizeof root - 1) < 0))
		return error_system(errno, "cannot resolve %s", typed);
	bool is_under_root = strlen(root) > 1 && text_starts_with(real, root);
	const char *candidates[] = { real + (is_under_root ? strlen(root) : 0), typed };
	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		free(binary->path);
		binary->path = text_format("%s%s", prefix, candidates[i]);
		binary->inner_path = binary->path + strlen(prefix);
		if (is_same_file(fd, binary->path))
			return NULL;
	}
	return error_new("%s changed while it was opened", binary->path);
}

static struct error *open_program(struct binary *binary, const char *typed, int pid)
{
	if (text_starts_with(typed, "/proc/") && isdigit((u8)typed[strlen("/proc/")])) {
		char *rest;
		int named = (int)strtol(typed + strlen("/proc/"), &rest, 10);
		if (text_starts_with(rest, "/root/")) {
			pid = named;
			typed = rest + strlen("/root");
		}
	}
	AUTO_FREE char *prefix = pid ? text_format("/proc/%d/root", pid) : text_copy("");
	if (pid && (binary->scope.root = open(prefix, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
		return error_system(errno, "cannot enter the file system of process %d", pid);
	AUTO_CLOSE int fd = strchr(typed, '/') ? file_open_regular(binary->scope.root, typed) :
						 search_file(binary->scope.root, prefix, typed);
	if (fd < 0)
		return error_system(errno, "cannot open %s%s%s", typed, pid ? " under " : "",
				    prefix);
	TRY(take_path(binary, fd, prefix, typed));
	binary->file = elf_file_map(fd);
	if (!binary->file || (binary->file->type != ET_EXEC && binary->file->type != ET_DYN))
		return error_new("%s is not an ELF program or library", binary->path);
	return take_architecture(binary);
}

struct error *binary_open(struct binary *binary, const struct binary_options *options)
{
	*binary = (struct binary){ .scope = { .root = -1, .symfs = options->symfs } };
	return options->path ? open_program(binary, options->path, options->pid) :
			       open_kernel(binary, options);
}

void binary_deinit(struct binary *binary)
{
	dwarf_cfi_end(binary->exception_frames);
	dwarf_end(binary->dwarf);
	dwarf_end(binary->shared_dwarf);
	elf_end(binary->code_elf);
	elf_end(binary->dwarf_elf);
	elf_end(binary->shared_elf);
	elf_file_destroy(binary->file);
	elf_file_destroy(binary->debug.file);
	elf_file_destroy(binary->shared_debug);
	if (binary->scope.root > 0)
		close(binary->scope.root);
	free(binary->debug.path);
	free(binary->path);
	vector_deinit(&binary->functions);
	arena_deinit(&binary->texts);
}

struct elf_file *binary_debug_file(struct binary *binary)
{
	if (!binary->has_sought_debug && !binary->is_kernel && !elf_has_dwarf(binary->file))
		binary->debug = find_debug_file(&binary->scope, binary->inner_path, binary->file,
						&binary->file->build_id, true);
	binary->has_sought_debug = true;
	return binary->debug.file;
}

/* libelf changes the headers of the sections that it inflates. The mapping is a private one. */
static Elf *as_libelf(const struct elf_file *file)
{
	void *start = file ? (void *)file->bytes.data : NULL;
	if (!start || mprotect(start, file->bytes.size, PROT_READ | PROT_WRITE) != 0)
		return NULL;
	elf_version(EV_CURRENT);
	return elf_memory(start, file->bytes.size);
}

static Dwarf *as_libdw(const struct elf_file *file, Elf **elf)
{
	*elf = as_libelf(file);
	return *elf ? dwarf_begin_elf(*elf, DWARF_C_READ, NULL) : NULL;
}

Dwarf *binary_dwarf(struct binary *binary)
{
	if (binary->has_read_dwarf)
		return binary->dwarf;
	binary->has_read_dwarf = true;
	const struct elf_file *file = binary_debug_file(binary) ? binary->debug.file : binary->file;
	if (!file || !elf_has_dwarf(file))
		return NULL;
	const char *path = binary->debug.path ? binary->debug.path : binary->inner_path;
	binary->shared_debug =
		find_shared_debug_file(&binary->scope, path ? path : "/vmlinux", file);
	binary->shared_dwarf = as_libdw(binary->shared_debug, &binary->shared_elf);
	binary->dwarf = as_libdw(file, &binary->dwarf_elf);
	if (binary->dwarf && binary->shared_dwarf)
		dwarf_setalt(binary->dwarf, binary->shared_dwarf);
	return binary->dwarf;
}

Dwarf_CFI *binary_exception_frames(struct binary *binary)
{
	/* A second handle on the same bytes would misread the headers that the first has changed.
	 */
	if (!binary->code_elf && binary->debug.file)
		binary->code_elf = as_libelf(binary->file);
	if (!binary->exception_frames)
		binary->exception_frames =
			dwarf_getcfi_elf(binary->code_elf ? binary->code_elf : binary->dwarf_elf);
	return binary->exception_frames;
}

struct error *binary_lacks_dwarf(const struct binary *binary, const char *what)
{
	struct error *error =
		error_new("%s has no debug information, which %s needs", binary->path, what);
	if (binary->module)
		return error_hint(error, "a module is probed by function, offset and register");
	if (binary->is_kernel)
		return error_hint(error, "install the kernel's debug package, or give -k VMLINUX; "
					 "$arg1, $arg2 and so on need neither");
	return error_hint(error, "build it with -g, or install its debug package");
}

static char *read_source(int root, const char *path)
{
	AUTO_CLOSE int fd = file_open_regular(root, path);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0 || status.st_size > (off_t)LARGEST_SOURCE)
		return NULL;
	char *text = allocate(status.st_size + 1);
	ssize_t size = file_read_all(fd, text, status.st_size);
	text[MAX(size, 0)] = '\0';
	if (text_starts_with(text, "\xef\xbb\xbf"))
		memmove(text, text + 3, size - 2);
	return text;
}

char *binary_source(const struct binary *binary, const char *path, const char *folder)
{
	char *text = NULL;
	for (const char *tail = path; folder && tail && !text; tail = strchr(tail + 1, '/')) {
		AUTO_FREE char *moved = text_format("%s/%s", folder, tail);
		text = read_source(-1, moved);
	}
	return text ? text : read_source(binary->scope.root, path);
}
