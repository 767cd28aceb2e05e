#include "view/syscall_text.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/text.h"
#include "view/number_text.h"

#define FIRST_RESTART_ERRNO 512
#define CLONE_SIGNAL_BITS 0xff
#define FUTEX_COMMAND_BITS 0x7f
#define SOCKET_TYPE_BITS 0xf

const char *syscall_text_name(const struct syscall_abi *abi, s64 number,
			      char room[SYSCALL_NAME_ROOM])
{
	const struct syscall *syscall = syscall_by_number(abi, number);
	if (syscall)
		return syscall->name;
	snprintf(room, SYSCALL_NAME_ROOM, "syscall_%" PRId64, number);
	return room;
}

const char *syscall_text_errno(const struct syscall_abi *abi, int error,
			       char room[SYSCALL_NAME_ROOM])
{
	const char *name = constant_name(abi, ARGUMENT_ERRNO, error);
	if (name)
		return name;
	snprintf(room, SYSCALL_NAME_ROOM, "%d", error);
	return room;
}

static void write_hex(struct output *out, u64 value)
{
	output_text(out, value ? "0x" : "");
	output_hex(out, value, 0);
}

static void write_choice(struct output *out, const struct syscall_abi *abi, enum argument_kind kind,
			 u32 value)
{
	const char *name = constant_name(abi, kind, value);
	if (name)
		output_text(out, name);
	else if (kind == ARGUMENT_IOCTL)
		write_hex(out, value);
	else
		output_signed(out, (s32)value, 0);
}

/* `follows`: something was written for this argument already. */
static void write_flags(struct output *out, const struct syscall_abi *abi, enum argument_kind kind,
			u32 value, bool follows)
{
	const struct constant_span *span = &abi->constants[kind];
	for (const struct named_constant *flag = span->first; value && flag != span->past; flag++) {
		s64 bits = flag->values[abi->column];
		if (bits <= 0 || (value & bits) != bits)
			continue;
		output_text(out, follows ? "|" : "");
		output_text(out, flag->name);
		value &= ~bits;
		follows = true;
	}
	if (value || !follows) {
		output_text(out, follows ? "|" : "");
		write_hex(out, value);
	}
}

static void write_mixed(struct output *out, const struct syscall_abi *abi, enum argument_kind kind,
			u32 value)
{
	static const struct {
		u32 low_bits;
		enum argument_kind low, high;
	} parts[ARGUMENT_KINDS] = {
		[ARGUMENT_OPEN] = { O_ACCMODE, ARGUMENT_ACCESS_MODE, ARGUMENT_OPEN_FLAGS },
		[ARGUMENT_CLONE] = { CLONE_SIGNAL_BITS, ARGUMENT_SIGNAL, ARGUMENT_CLONE_FLAGS },
		[ARGUMENT_FUTEX] = { FUTEX_COMMAND_BITS, ARGUMENT_FUTEX, ARGUMENT_FUTEX_FLAGS },
		[ARGUMENT_SOCKET] = { SOCKET_TYPE_BITS, ARGUMENT_SOCKET, ARGUMENT_OPEN_FLAGS },
	};
	u32 low = value & parts[kind].low_bits;
	bool has_low = low || kind != ARGUMENT_CLONE;
	if (has_low)
		write_choice(out, abi, parts[kind].low, low);
	write_flags(out, abi, parts[kind].high, value - low, has_low);
}

static void write_number(struct output *out, const struct syscall_abi *abi, enum argument_kind kind,
			 u64 value)
{
	bool is_narrow = abi->word_size == sizeof(u32);
	if (kind == ARGUMENT_FOLDER && (s32)value == AT_FDCWD)
		output_text(out, "CWD");
	else if ((kind == ARGUMENT_POINTER || kind == ARGUMENT_TEXT) && !value)
		output_text(out, "NULL");
	else if (kind == ARGUMENT_INT || kind == ARGUMENT_FD || kind == ARGUMENT_FOLDER ||
		 (kind == ARGUMENT_LONG && is_narrow))
		output_signed(out, (s32)value, 0);
	else if (kind == ARGUMENT_LONG || kind == ARGUMENT_OFFSET)
		output_signed(out, (s64)value, 0);
	else if (kind == ARGUMENT_UNSIGNED || kind == ARGUMENT_SIZE)
		output_decimal(out, kind == ARGUMENT_SIZE ? value : (u32)value, 0);
	else if (kind == ARGUMENT_OCTAL)
		output_format(out, "%#o", (u16)value);
	else if (kind >= ARGUMENT_OPEN)
		write_mixed(out, abi, kind, value);
	else if (kind >= ARGUMENT_ERRNO)
		write_choice(out, abi, kind, value);
	else if (kind >= ARGUMENT_OPEN_FLAGS)
		write_flags(out, abi, kind, value, false);
	else
		write_hex(out, value);
}

/* As C would spell it, so that a path cannot pass for the rest of the line. */
static void write_escaped(struct output *out, const char *text, char closing)
{
	while (*text) {
		u32 character = 0;
		size_t length = utf8_decode(text, &character);
		if (*text == closing || *text == '\\')
			output_format(out, "\\%c", *text);
		else if (!length || character < ' ' || (character >= 0x7f && character < 0xa0))
			output_format(out, "\\x%02x", (u8)*text);
		else
			output_bytes(out, text, length);
		text += length && character >= 0xa0 ? length : 1;
	}
	output_char(out, closing);
}

static void write_value(struct output *out, const struct syscall_abi *abi, enum argument_kind kind,
			u64 value, const char *text)
{
	if (!text || kind != ARGUMENT_TEXT)
		write_number(out, abi, kind, value);
	if (text) {
		output_char(out, kind == ARGUMENT_TEXT ? '"' : '<');
		write_escaped(out, text, kind == ARGUMENT_TEXT ? '"' : '>');
	}
}

static void write_member(struct output *out, const struct syscall_abi *abi,
			 const struct syscall_argument *argument, u64 value, const char *text)
{
	enum argument_kind kind = argument->kind;
	bool is_number = kind == ARGUMENT_FD || (kind >= ARGUMENT_INT && kind <= ARGUMENT_OFFSET);
	output_format(out, "\"%s\": ", argument->name);
	if (kind != ARGUMENT_TEXT) {
		output_text(out, is_number ? "" : "\"");
		write_number(out, abi, kind, value);
		output_text(out, is_number ? "" : "\"");
		if (text)
			output_format(out, ", \"%s_path\": ", argument->name);
	} else if (!text) {
		output_format(out, "null, \"%s_address\": \"0x%" PRIx64 "\"", argument->name,
			      value);
	}
	if (text)
		output_json_string(out, text);
}

/* open() looks at its mode only when it creates; otherwise the register holds anything. */
static bool is_unused_mode(const struct traced_call *call, const struct syscall *syscall, size_t i)
{
	const u32 creates = 0100 | 020000000; /* O_CREAT and __O_TMPFILE on every processor here */
	return i && syscall->arguments[i].kind == ARGUMENT_OCTAL &&
	       syscall->arguments[i - 1].kind == ARGUMENT_OPEN &&
	       !(call->arguments[i - 1] & creates);
}

static bool follows_fcntl_command(const struct traced_call *call, const struct syscall *syscall,
				  size_t i, u32 command)
{
	return i && syscall->arguments[i - 1].kind == ARGUMENT_FCNTL &&
	       (u32)call->arguments[i - 1] == command;
}

static bool is_unused(const struct traced_call *call, const struct syscall *syscall, size_t i)
{
	return is_unused_mode(call, syscall, i) ||
	       follows_fcntl_command(call, syscall, i, F_GETFD) ||
	       follows_fcntl_command(call, syscall, i, F_GETFL);
}

void syscall_text_arguments(struct output *out, const struct traced_call *call,
			    const struct descriptors *descriptors, s32 pid, bool is_json)
{
	const struct syscall *syscall = call->syscall ? call->syscall : syscall_unknown();
	size_t next = 0;
	for (size_t i = 0; i < syscall->argument_count; i++) {
		static const struct syscall_argument file_flags = { "arg", ARGUMENT_OPEN };
		const struct syscall_argument *argument =
			follows_fcntl_command(call, syscall, i, F_SETFL) ? &file_flags :
									   &syscall->arguments[i];
		bool is_pair = argument->kind == ARGUMENT_OFFSET && call->abi->word_size == 4;
		size_t first = is_pair ? align_up(next, 2) : next;
		next = first + 1 + is_pair;
		if (next > SYSCALL_MOST_ARGUMENTS)
			return;
		if (is_unused(call, syscall, i))
			continue;
		u64 value = is_pair ? pair_key(call->arguments[first + 1], call->arguments[first]) :
				      call->arguments[first];
		const char *text =
			argument->kind == ARGUMENT_FD || argument->kind == ARGUMENT_FOLDER ?
				descriptors_path(descriptors, pid, (s32)value) :
				call->texts[i];
		output_text(out, i ? ", " : "");
		if (is_json) {
			write_member(out, call->abi, argument, value, text);
			continue;
		}
		output_text(out, argument->name);
		output_text(out, ": ");
		write_value(out, call->abi, argument->kind, value, text);
	}
}

static bool returns_address(const struct syscall *syscall)
{
	return syscall &&
	       (text_starts_with(syscall->name, "mmap") || text_equal(syscall->name, "brk") ||
		text_equal(syscall->name, "mremap") || text_equal(syscall->name, "shmat"));
}

void syscall_text_result(struct output *out, const struct traced_call *call)
{
	char room[SYSCALL_NAME_ROOM];
	if (call->error)
		output_format(out, "-1 %s (%s)", syscall_text_errno(call->abi, call->error, room),
			      call->error >= FIRST_RESTART_ERRNO ? "Interrupted by a signal" :
								   strerror(call->error));
	else if (returns_address(call->syscall))
		write_hex(out, call->abi->word_size == 4 ? (u32)call->result : (u64)call->result);
	else
		output_signed(out, call->result, 0);
}
