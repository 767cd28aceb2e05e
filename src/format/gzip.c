#include "format/gzip.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/file.h"
#include "base/threads.h"

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define PIECE_SIZE (256 * KIB)

struct gunzip {
	struct stream *packed;
	int ends[2];
	pthread_t thread;
	u8 piece[PIECE_SIZE];
};

bool gzip_recognise(struct bytes start)
{
	return start.size >= 2 && start.data[0] == 0x1f && start.data[1] == 0x8b;
}

/* False if nothing after this member is to be read. */
static bool unpack_member(struct gunzip *gunzip, z_stream *zlib)
{
	for (;;) {
		struct bytes ahead = stream_peek(gunzip->packed, 1);
		zlib->next_in = ahead.data;
		zlib->avail_in = ahead.size;
		zlib->next_out = gunzip->piece;
		zlib->avail_out = PIECE_SIZE;
		int status = inflate(zlib, Z_NO_FLUSH);
		stream_consume(gunzip->packed, ahead.size - zlib->avail_in);
		if (file_write_all(gunzip->ends[1], gunzip->piece, PIECE_SIZE - zlib->avail_out))
			return false;
		if (status == Z_STREAM_END)
			return true;
		if (status == Z_MEM_ERROR)
			memory_exhausted();
		if (status != Z_OK) {
			warning("%s: its gzip data is %s, so what was read may be incomplete",
				gunzip->packed->name, ahead.size ? "damaged" : "cut off");
			return false;
		}
	}
}

static void *unpack(void *argument)
{
	struct gunzip *gunzip = argument;
	/* A reader that has had enough closes the pipe. */
	sigset_t broken_pipe;
	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
	z_stream zlib = { 0 };
	if (inflateInit2(&zlib, GZIP_WINDOW_BITS) != Z_OK)
		memory_exhausted();
	while (unpack_member(gunzip, &zlib) && gzip_recognise(stream_peek(gunzip->packed, 2)))
		inflateReset(&zlib);
	inflateEnd(&zlib);
	close(gunzip->ends[1]);
	return NULL;
}

struct error *gunzip_start(struct stream *packed, struct gunzip **result, int *fd)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_system(errno, "cannot unpack %s", packed->name);
	fcntl(ends[1], F_SETPIPE_SZ, (int)MIB);
	struct gunzip *gunzip = NEW(struct gunzip);
	gunzip->packed = packed;
	memcpy(gunzip->ends, ends, sizeof ends);
	struct error *error = thread_start(&gunzip->thread, "gunzip", unpack, gunzip);
	if (error) {
		close(ends[0]);
		close(ends[1]);
		free(gunzip);
		return error;
	}
	*result = gunzip;
	*fd = ends[0];
	return NULL;
}

struct error *gunzip_finish(struct gunzip *gunzip)
{
	close(gunzip->ends[0]);
	pthread_join(gunzip->thread, NULL);
	struct error *error = stream_error(gunzip->packed);
	free(gunzip);
	return error;
}
