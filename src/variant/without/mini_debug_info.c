/* The symbols that Fedora's and Android's stripped files keep in .gnu_debugdata are not read. */
#include <lzma.h>

#include "variant/replace.h"

REPLACE(lzma_stream_decoder);
lzma_ret replacement_lzma_stream_decoder(lzma_stream *stream, uint64_t limit, uint32_t flags)
{
	return LZMA_OPTIONS_ERROR;
}
