#!/usr/bin/env python3
"""Writes src/arch/syscall_list.inc and src/arch/constant_list.inc.

Usage: sudo tools/make_syscall_tables.py [TRACEFS]

Numbers and constants come from the kernel's UAPI headers (Debian: linux-libc-dev,
linux-libc-dev-arm64-cross and linux-libc-dev-armhf-cross). The names and types of arguments come
from the running x86-64 kernel's syscalls:sys_enter_* formats.
"""
import re
import subprocess
import sys
from pathlib import Path
from typing import Optional

TARGET = Path(__file__).resolve().parent.parent / "src" / "arch"
NOTICE = "/* Written by tools/make_syscall_tables.py. Columns: x86-64, arm64, armv7. */\n"
ARCHES = [
    ["-I/usr/include/x86_64-linux-gnu", "-I/usr/include", "-D__x86_64__"],
    ["-I/usr/aarch64-linux-gnu/include", "-D__aarch64__"],
    ["-I/usr/arm-linux-gnueabihf/include", "-D__arm__", "-D__ARM_EABI__"],
]

# Each set of constants: its header, the prefix that is not shown, and the names that belong.
SETS = {
    "errno": ("asm/errno.h", "", r"E(?!WOULDBLOCK|DEADLOCK)[A-Z0-9]+"),
    "signal": ("asm/signal.h", "", r"SIG(?!IOT|POLL|LOST|UNUSED|RTM|STKSZ|SWI)[A-Z0-9]+"),
    "sigmask": ("asm/signal.h", "SIG_", r"SIG_(BLOCK|UNBLOCK|SETMASK)"),
    "access_mode": ("asm/fcntl.h", "O_", r"O_(RDONLY|WRONLY|RDWR)"),
    "open_flags": ("asm/fcntl.h", "O_", r"O_(?!ACCMODE|RDONLY|WRONLY|RDWR|NDELAY|TMPFILE_)\w+"),
    "at_flags": ("linux/fcntl.h", "AT_", r"AT_(SYMLINK_\w+|REMOVEDIR|NO_AUTOMOUNT|EMPTY_PATH)"),
    "fcntl": ("linux/fcntl.h", "F_", r"F_(DUPFD\w*|[GS]ET[A-Z_]+|OFD_\w+|NOTIFY|ADD_SEALS)"),
    "whence": ("linux/fs.h", "SEEK_", r"SEEK_(?!MAX)\w+"),
    "protection": ("linux/mman.h", "PROT_", r"PROT_(?!NONE)\w+"),
    "map_flags": ("linux/mman.h", "MAP_", r"MAP_(?!TYPE|FILE|HUGE_|SHARED_|UNINIT)\w+"),
    "remap_flags": ("linux/mman.h", "MREMAP_", r"MREMAP_\w+"),
    "advice": ("linux/mman.h", "MADV_", r"MADV_\w+"),
    "clone_flags": ("linux/sched.h", "CLONE_", r"CLONE_(?!ARGS|NEWTIME|CLEAR_|INTO_)\w+"),
    "wait_flags": ("linux/wait.h", "", r"W(NOHANG|UNTRACED|EXITED|CONTINUED|NOWAIT)"),
    "futex": ("linux/futex.h", "FUTEX_",
              r"FUTEX_(?!\w*PRIVATE|WAITERS|WAITV)(WAIT|WAKE|\w*REQUEUE|\w*LOCK_PI)\w*"),
    "futex_flags": ("linux/futex.h", "FUTEX_", r"FUTEX_(PRIVATE_FLAG|CLOCK_REALTIME)"),
    "clock": ("linux/time.h", "CLOCK_", r"CLOCK_(?!SGI)\w+"),
    "epoll": ("linux/eventpoll.h", "EPOLL_CTL_", r"EPOLL_CTL_\w+"),
    "resource": ("asm/resource.h", "RLIMIT_", r"RLIMIT_\w+"),
    "random_flags": ("linux/random.h", "GRND_", r"GRND_\w+"),
    "ioctl": ("asm/ioctls.h", "", r"(TC|TIOC(?!PKT_|SER_|INQ)|FIO)[A-Z]+"),
    "prctl": ("linux/prctl.h", "PR_", r"PR_(CAPBSET_\w+|[GS]ET_(?!MM_|PTRACER_|VMA_)\w+)"),
    "arch_prctl": ("asm/prctl.h", "ARCH_", r"ARCH_([GS]ET|REQ|MAP)_\w+"),
}

# The kind of an argument: the first row that matches "CALL NAME TYPE".
KINDS = [
    (r"\w+ ((old|new|from_|to_)?dfd|\w*dirfd) ", "folder"),
    (r"(?!close_range)\w+ (\w*fd|fd_in|fd_out|fdin|fdout|fildes) [^*]*$", "fd"),
    (r"\w+ (filename|\w*path|\w*pathname|oldname|newname|\w*name|special\w*|new_root|put_old|"
     r"type|_type|_description) (?<!hostname name )(?<!domainname name )const char \*$", "text"),
    (r"(mount \w+|umount name|memfd_create uname) char \*$", "text"),
    (r".*(\*|cap_user_\w+)$", "pointer"),
    (r"\w+ sig ", "signal"),
    (r"rt_sigprocmask how ", "sigmask"),
    (r"(open|openat|open_by_handle_at|mq_open) o?flags? ", "open"),
    (r"(pipe2|dup3|accept4|eventfd2|epoll_create1|inotify_init1|signalfd4|timerfd_create) flags ",
     "open_flags"),
    (r"(newfstatat|statx|unlinkat|linkat|fchownat|fchmodat2|utimensat|execveat) flags? |"
     r"\w+ at_flags ", "at_flags"),
    (r"f?access\w* mode ", "access"),
    (r".* umode_t$|umask ", "octal"),
    (r"fcntl cmd ", "fcntl"),
    (r"ioctl cmd ", "ioctl"),
    (r"(send|recv)(to|from|m?msg)? flags ", "message_flags"),
    (r"lseek whence ", "whence"),
    (r"\w+ prot ", "protection"),
    (r"mmap flags ", "map_flags"),
    (r"mremap flags ", "remap_flags"),
    (r"\w*madvise behavior ", "advice"),
    (r"(clone clone_flags|unshare \w+|setns flags) ", "clone"),
    (r"wait(4|id) options ", "wait_flags"),
    (r"futex op ", "futex"),
    (r"\w+ (which_clock|clockid) ", "clock"),
    (r"epoll_ctl op ", "epoll"),
    (r"\w+ resource ", "resource"),
    (r"getrandom flags ", "random_flags"),
    (r"prctl option ", "prctl"),
    (r"arch_prctl option ", "arch_prctl"),
    (r"socket(pair)? family ", "family"),
    (r"socket(pair)? type ", "socket"),
    (r"\w+ (\w*addr|start|brk|newsp|tls|arg\d?|\w*flags?|cmd|mask) ", "hex"),
    (r".* loff_t$", "offset"),
    (r".* (int|pid_t|timer_t|key_t|mqd_t|key_serial_t|__s32|uid_t|gid_t)$(?<!unsigned int)", "int"),
    (r".* (unsigned int|unsigned|u32|__u32)$", "unsigned"),
    (r".* (off_t|long)$(?<!unsigned long)", "long"),
    (r"", "size"),
]

# Calls whose tracepoint, or whose 64-bit twin, goes by another name.
TWINS = {"stat": "newstat", "fstat": "newfstat", "lstat": "newlstat", "uname": "newuname",
         "sendfile": "sendfile64", "umount2": "umount", "mmap2": "mmap", "fcntl64": "fcntl",
         "stat64": "newstat", "fstat64": "newfstat", "lstat64": "newlstat",
         "fstatat64": "newfstatat", "ugetrlimit": "getrlimit", "_newselect": "select"}

# Calls that are newer than the headers. From 424 on, every processor has the same numbers.
NEWER_CALLS = dict(zip("""
    cachestat fchmodat2 map_shadow_stack futex_wake futex_wait futex_requeue statmount listmount
    lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat getxattrat listxattrat
    removexattrat open_tree_attr file_getattr file_setattr listns rseq_slice_yield
    """.split(), range(451, 472)))
NEWER_X86_CALLS = {"uretprobe": 335, "uprobe": 336}


def preprocess(flags: list[str], text: str, *more: str) -> str:
    return subprocess.run(["cpp", "-undef", "-nostdinc", "-P", "-w", *flags, *more], input=text,
                          text=True, stdout=subprocess.PIPE, check=True).stdout


def macros(flags: list[str], header: str, pattern: str) -> dict[str, int]:
    """The value of each macro of the header whose name matches."""
    include = f"#if __has_include(<{header}>)\n#include <{header}>\n#endif\n"
    names = sorted(re.findall(rf"^#define (?P<name>{pattern}) ", preprocess(flags, include, "-dM"),
                              re.M), key=str)
    names = [name if isinstance(name, str) else name[0] for name in names]
    lines = preprocess(flags, include + "".join(f'@"{name}" {name}\n' for name in names))
    values = {}
    for name, text in re.findall(r'^@"(\w+)" (.*)', lines, re.M):
        text = re.sub(r"\b0(\d+)", r"0o\1", re.sub(r"(?<=[\da-f])U?L*\b", "", text))
        if re.fullmatch(r"[\da-fA-Fxo\s()|+<]+", text):
            values[name] = int(eval(text, {"__builtins__": {}}))
    return values


def columns(tables: list[dict[str, int]], name: str) -> str:
    return ", ".join(str(table.get(name, -1)) for table in tables)


def signature(formats: Path, call: str, is_arm: bool = False) -> Optional[str]:
    call = TWINS.get(call, re.sub(r"(_time64|(?<=time)64|(?<=truncate)64|(?<=[a-z])32)$", "", call))
    path = formats / f"sys_enter_{call}" / "format"
    if not path.exists():
        return None
    arguments = []
    for kind, name in re.findall(r"field:(.*?) ?(\w+);", path.read_text()):
        if not name.startswith(("common_", "__")):
            kind = next(kind_name for pattern, kind_name in KINDS
                        if re.match(pattern, f"{call} {name} {kind}"))
            arguments.append(f'{{ "{name}", ARGUMENT_{kind.upper()} }}')
    if call == "clone" and is_arm:
        arguments[3:] = reversed(arguments[3:])
    return ", ".join([str(len(arguments)), "{ " + (", ".join(arguments) or "{ 0 }") + " }"])


def syscall_list(formats: Path) -> str:
    tables = [{re.sub("^__(ARM_)?NR_", "", name): number for name, number
               in macros(flags, "asm/unistd.h", r"__(?:ARM_)?NR_[a-z_]\w+").items()}
              for flags in ARCHES]
    tables = [table | NEWER_CALLS for table in tables]
    tables[0] |= NEWER_X86_CALLS
    names = sorted(set().union(*tables) - {"syscalls", "arch_specific_syscall", "sync_file_range2"})

    def row(name: str, where: list[dict[str, int]], is_arm: bool = False) -> str:
        arguments = signature(formats, name, is_arm) or "UNKNOWN_ARGUMENTS"
        return f'{{ "{name}", {{ {columns(where, name)} }}, {arguments} }},\n'

    # ARM has the last two arguments of clone the other way round.
    clone = row("clone", [tables[0], {}, {}]) + row("clone", [{}, *tables[1:]], True)
    return "".join(clone if name == "clone" else row(name, tables) for name in names)


def constant_list() -> str:
    rows = []
    for kind, (header, prefix, pattern) in SETS.items():
        tables = [macros(flags, header, pattern) for flags in ARCHES]
        # Flags of several bits come first, so that O_SYNC is not shown as its part O_DSYNC.
        names = sorted(set().union(*tables), key=lambda name: (
            -bin(tables[0].get(name, 0)).count("1") if kind.endswith("_flags") else 0,
            max(table.get(name, 0) for table in tables), name))
        rows += [f'{{ ARGUMENT_{kind.upper()}, "{name.removeprefix(prefix)}", '
                 f'{{ {columns(tables, name)} }} }},\n' for name in names]
    return "".join(rows)


def main() -> None:
    formats = Path(sys.argv[1] if sys.argv[1:] else "/sys/kernel/tracing") / "events" / "syscalls"
    if not formats.is_dir():
        sys.exit(f"{formats} is missing: mount tracefs, and run this as root")
    (TARGET / "syscall_list.inc").write_text(NOTICE + syscall_list(formats))
    (TARGET / "constant_list.inc").write_text(NOTICE + constant_list())


if __name__ == "__main__":
    main()
