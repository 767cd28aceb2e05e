#include "object/disassembler.h"

#include <capstone/capstone.h>

#include "arch/x86_decode.h"
#include "base/library.h"
#include "base/output.h"
#include "base/text.h"

#define QUOTED(number) #number
#define CAPSTONE_FILE(major) "libcapstone.so." QUOTED(major)
#define CAPSTONE_FUNCTIONS(F) \
	F(cs_open) F(cs_close) F(cs_option) F(cs_malloc) F(cs_free) F(cs_disasm_iter)
DEFINE_LIBRARY(capstone, CAPSTONE_FILE(CS_API_MAJOR), "libcapstone4", CAPSTONE_FUNCTIONS);

#define X86_INDIRECT 0xff

struct decoder {
	const struct body *body;
	enum syntax syntax;
	csh handles[SET_COUNT];
	cs_insn *decoded[SET_COUNT];
	struct output data;
};

static void decoder_deinit(struct decoder *decoder)
{
	for (size_t set = 0; set < SET_COUNT; set++) {
		if (decoder->decoded[set])
			capstone.cs_free(decoder->decoded[set], 1);
		if (decoder->handles[set])
			capstone.cs_close(&decoder->handles[set]);
	}
	output_deinit(&decoder->data);
}

static struct error *open_set(struct decoder *decoder, enum instruction_set set)
{
	static const struct {
		cs_arch arch;
		cs_mode mode;
	} kinds[SET_COUNT] = {
		[SET_X86_64] = { CS_ARCH_X86, CS_MODE_64 },
		[SET_X86_32] = { CS_ARCH_X86, CS_MODE_32 },
		[SET_ARM64] = { CS_ARCH_ARM64, CS_MODE_ARM },
		[SET_ARM] = { CS_ARCH_ARM, CS_MODE_ARM },
		[SET_THUMB] = { CS_ARCH_ARM, CS_MODE_THUMB },
	};
	if (set == SET_DATA || decoder->handles[set])
		return NULL;
	TRY(capstone_load());
	csh *handle = &decoder->handles[set];
	if (capstone.cs_open(kinds[set].arch, kinds[set].mode, handle) != CS_ERR_OK)
		return error_new("this build of Capstone does not know the code's processor");
	capstone.cs_option(*handle, CS_OPT_DETAIL, CS_OPT_ON);
	if (kinds[set].arch == CS_ARCH_X86 && decoder->syntax == SYNTAX_ATT)
		capstone.cs_option(*handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	decoder->decoded[set] = capstone.cs_malloc(*handle);
	if (!decoder->decoded[set])
		memory_exhausted();
	return NULL;
}

static bool is_in_group(const cs_insn *decoded, u8 group)
{
	return memchr(decoded->detail->groups, group, decoded->detail->groups_count) != NULL;
}

static void describe_x86(const cs_insn *decoded, struct instruction *instruction)
{
	const cs_x86 *x86 = &decoded->detail->x86;
	for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count;
	     operand++) {
		if (operand->type == X86_OP_IMM && instruction->flow != FLOW_ONWARD)
			instruction->target = operand->imm;
		if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
			instruction->operand = decoded->address + decoded->size + operand->mem.disp;
	}
}

/* Capstone 4 counts ARM's calls among the jumps, and knows few of its returns. */
static void describe_arm64(const cs_insn *decoded, struct instruction *instruction)
{
	const cs_arm64 *arm = &decoded->detail->arm64;
	if (decoded->id == ARM64_INS_BL || decoded->id == ARM64_INS_BLR)
		instruction->flow = FLOW_CALL;
	if (instruction->flow != FLOW_ONWARD && arm->op_count &&
	    arm->operands[arm->op_count - 1].type == ARM64_OP_IMM)
		instruction->target = arm->operands[arm->op_count - 1].imm;
}

static void describe_arm(const cs_insn *decoded, struct instruction *instruction)
{
	const cs_arm *arm = &decoded->detail->arm;
	const cs_arm_op *last = arm->op_count ? &arm->operands[arm->op_count - 1] : NULL;
	int last_register = last && last->type == ARM_OP_REG ? last->reg : ARM_REG_INVALID;
	if (decoded->id == ARM_INS_BL || decoded->id == ARM_INS_BLX)
		instruction->flow = FLOW_CALL;
	if ((decoded->id == ARM_INS_BX && last_register == ARM_REG_LR) ||
	    (decoded->id == ARM_INS_POP && last_register == ARM_REG_PC))
		instruction->flow = FLOW_RETURN;
	if (instruction->flow != FLOW_ONWARD && last && last->type == ARM_OP_IMM)
		instruction->target = (u32)last->imm;
}

static bool decode_with_capstone(struct decoder *decoder, enum instruction_set set,
				 struct bytes code, struct instruction *instruction)
{
	cs_insn *decoded = decoder->decoded[set];
	u64 address = decoder->body->address + instruction->offset;
	if (!decoded || !capstone.cs_disasm_iter(decoder->handles[set], &code.data, &code.size,
						 &address, decoded))
		return false;
	instruction->size = decoded->size;
	instruction->mnemonic = decoded->mnemonic;
	instruction->operands = decoded->op_str;
	instruction->flow = is_in_group(decoded, CS_GRP_RET)  ? FLOW_RETURN :
			    is_in_group(decoded, CS_GRP_CALL) ? FLOW_CALL :
			    is_in_group(decoded, CS_GRP_JUMP) ? FLOW_JUMP :
								FLOW_ONWARD;
	if (set == SET_X86_64 || set == SET_X86_32)
		describe_x86(decoded, instruction);
	else
		(set == SET_ARM64 ? describe_arm64 : describe_arm)(decoded, instruction);
	if (instruction->flow == FLOW_RETURN)
		instruction->target = 0;
	return true;
}

/* Capstone 4 lacks some of AVX-512. With their true lengths, what follows them is still right. */
static size_t undecoded_size(enum instruction_set set, struct bytes code)
{
	struct x86_instruction known;
	if (set == SET_X86_64 || set == SET_X86_32)
		return set == SET_X86_64 && x86_decode(code, &known) ? known.length : 1;
	bool is_half = set == SET_THUMB && code.size >= 2 && code.data[1] < 0xe8;
	return MIN(code.size, is_half ? 2U : 4U);
}

static void decode_as_data(struct decoder *decoder, enum instruction_set set, struct bytes code,
			   struct instruction *instruction)
{
	instruction->size = undecoded_size(set, code);
	decoder->data.size = 0;
	for (size_t i = 0; i < instruction->size; i++)
		output_format(&decoder->data, "%s0x%02x", i ? ", " : "", code.data[i]);
	instruction->mnemonic = ".byte";
	instruction->operands = output_contents(&decoder->data);
}

/* A recording needs only this much, which costs it neither Capstone's start nor its time. */
static void decode_outline(const struct body *body, struct bytes code,
			   struct instruction *instruction)
{
	struct x86_instruction known;
	instruction->size = 1;
	if (!x86_decode(code, &known))
		return;
	instruction->size = known.length;
	u64 next = body->address + instruction->offset + known.length;
	enum x86_control control = x86_control_of(&known);
	if (control == X86_CALL)
		instruction->flow = FLOW_CALL;
	else if (control == X86_JUMP || control == X86_INDIRECT_JUMP || control == X86_BRANCH)
		instruction->flow = FLOW_JUMP;
	bool is_direct = instruction->flow && known.opcode != X86_INDIRECT;
	instruction->target = is_direct ? next + known.immediate : 0;
	instruction->operand = known.is_rip_relative ? next + known.displacement : 0;
}

struct error *disassemble(const struct body *body, enum syntax syntax,
			  void (*take)(void *context, const struct instruction *), void *context)
{
	CLEANUP(decoder_deinit) struct decoder decoder = { body, syntax, .data = OUTPUT_IN_MEMORY };
	size_t next_run = 0;
	enum instruction_set set = SET_DATA;
	for (size_t offset = 0; offset < body->bytes.count;) {
		for (; next_run < body->sets.count && body->sets.items[next_run].offset <= offset;
		     next_run++)
			set = body->sets.items[next_run].value;
		size_t end =
			next_run < body->sets.count ? body->sets.items[next_run].offset : SIZE_MAX;
		struct bytes code = { body->bytes.items + offset,
				      MIN(end, body->bytes.count) - offset };
		struct instruction instruction = { offset, .mnemonic = "", .operands = "" };
		if (syntax == SYNTAX_NONE && set == SET_X86_64) {
			decode_outline(body, code, &instruction);
		} else {
			TRY(open_set(&decoder, set));
			if (!decode_with_capstone(&decoder, set, code, &instruction))
				decode_as_data(&decoder, set, code, &instruction);
		}
		take(context, &instruction);
		offset += instruction.size;
	}
	return NULL;
}
