/* Sends itself packets through a slow BPF filter. The argument is the time, in milliseconds. */
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

#define LENGTH 2000

static int load_filter(void)
{
	static struct bpf_insn code[LENGTH];
	code[0] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 };
	for (int i = 1; i < LENGTH - 1; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MUL | BPF_K, .imm = 12345 };
	code[LENGTH - 1] = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };
	static union bpf_attr attr = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				       .insn_cnt = LENGTH,
				       .prog_name = "busy_filter" };
	attr.insns = (uintptr_t)code;
	attr.license = (uintptr_t) "MIT";
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof attr);
}

int main(int argc, char **argv)
{
	int ends[2];
	int filter = load_filter();
	if (argc != 2 || filter < 0 || socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) < 0 ||
	    setsockopt(ends[1], SOL_SOCKET, SO_ATTACH_BPF, &filter, sizeof filter) < 0)
		return 1;
	puts("loaded");
	fflush(stdout);
	for (long end = cpu_microseconds() + strtol(argv[1], NULL, 10) * 1000;
	     cpu_microseconds() < end;) {
		char byte = 0;
		if (write(ends[0], &byte, 1) != 1 || read(ends[1], &byte, 1) != 1)
			return 1;
	}
	return 0;
}
