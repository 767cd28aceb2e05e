#include "object/disassembler.h"

#include "variant/left_out.h"
#include "variant/replace.h"

REPLACE(disassemble);
struct error *replacement_disassemble(const struct body *body, enum syntax syntax,
				      void (*take)(void *context, const struct instruction *),
				      void *context)
{
	return error_left_out("the disassembler");
}
