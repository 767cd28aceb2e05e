#include "base/output.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

#define STREAM_BUFFER_SIZE (128 * KIB)

void output_deinit(struct output *output)
{
	free(output->data);
	output->data = NULL;
	output->size = output->capacity = 0;
}

static void (*standard_hook)(void);

void output_before_standard(void (*hook)(void))
{
	standard_hook = hook;
}

static void write_out(struct output *output)
{
	if (output->fd == STDOUT_FILENO && output->size && standard_hook)
		standard_hook();
	if (!output->failure)
		output->failure = file_write_all(output->fd, output->data, output->size);
	output->written += output->size;
	output->size = 0;
}

struct error *output_flush(struct output *output)
{
	if (output->fd >= 0)
		write_out(output);
	return output->failure ? error_system(output->failure, "cannot write %s", output->name) :
				 NULL;
}

const char *output_contents(struct output *output)
{
	*output_reserve(output, 1) = '\0';
	return output->data;
}

void output_make_room(struct output *output, size_t size)
{
	size_t usual = output->capacity * 2 + 64;
	if (output->fd >= 0) {
		write_out(output);
		if (size < output->capacity)
			return;
		usual = STREAM_BUFFER_SIZE;
	}
	output->capacity = MAX(usual, output->size + size + 1);
	output->data = reallocate(output->data, output->capacity, 1);
}

void output_repeat(struct output *output, char character, s64 count)
{
	if (count <= 0)
		return;
	memset(output_reserve(output, count), character, count);
	output->size += count;
}

void output_format(struct output *output, const char *format, ...)
{
	for (size_t room = 128;;) {
		va_list arguments;
		va_start(arguments, format);
		int length = vsnprintf(output_reserve(output, room), room, format, arguments);
		va_end(arguments);
		if (length < 0)
			return;
		if ((size_t)length < room) {
			output->size += length;
			return;
		}
		room = (size_t)length + 1;
	}
}

static inline void output_digits(struct output *output, u64 value, unsigned base, int width)
{
	char digits[20];
	int count = 0;
	do {
		digits[sizeof digits - ++count] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	output_repeat(output, ' ', width - count);
	output_bytes(output, digits + sizeof digits - count, count);
}

void output_decimal(struct output *output, u64 value, int width)
{
	output_digits(output, value, 10, width);
}

void output_hex(struct output *output, u64 value, int width)
{
	output_digits(output, value, 16, width);
}
