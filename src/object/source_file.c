#include "object/source_file.h"

#include <errno.h>

#include "base/file.h"
#include "base/file_stamp.h"
#include "base/hash.h"
#include "base/text.h"

#define LARGEST_SOURCE (16 * MIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool source_file_read(struct source_file *file, const char *path)
{
	*file = (struct source_file){ 0 };
	AUTO_CLOSE int fd = file_open_regular(-1, path);
	if (fd < 0)
		return false;
	struct file_stamp stamp = file_stamp_of(fd);
	if (stamp.size > LARGEST_SOURCE) {
		errno = EFBIG;
		return false;
	}
	char *text = allocate(stamp.size + 1);
	ssize_t size = file_read_all(fd, text, stamp.size);
	if (size < 0) {
		free(text);
		return false;
	}
	text[size] = '\0';
	*file = (struct source_file){ text, hash_bytes(text, size) | 1,
				      stamp.modified / NS_PER_SECOND };
	return true;
}

void source_file_deinit(struct source_file *file)
{
	free(file->text);
	vector_deinit(&file->line_starts);
	*file = (struct source_file){ 0 };
}

static void split_lines(struct source_file *file)
{
	char *at = file->text;
	at += text_starts_with(at, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	while (*at) {
		vector_push(&file->line_starts, at - file->text);
		char *end = at + strcspn(at, "\r\n");
		at = end + (end[0] == '\r' && end[1] == '\n') + (*end != '\0');
		*end = '\0';
	}
}

const char *source_file_line(struct source_file *file, u32 line)
{
	if (file->text && !file->line_starts.count)
		split_lines(file);
	return line && line <= file->line_starts.count ?
		       file->text + file->line_starts.items[line - 1] :
		       NULL;
}
