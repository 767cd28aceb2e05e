#include "unwind/arm64_values.h"

#define LARGEST_FRAME (1 << 29)
#define LAST_SCRATCH_REGISTER 18

static const struct arm64_value unknown = { VALUE_UNKNOWN, 0 };

struct arm64_values arm64_values_at_start(bool has_link)
{
	struct arm64_values values = { 0 };
	values.registers[ARM64_SP].origin = VALUE_SP;
	values.registers[ARM64_FP].origin = VALUE_FP;
	values.registers[ARM64_LR].origin = has_link ? VALUE_LINK : VALUE_UNKNOWN;
	return values;
}

static bool is_on_stack(struct arm64_value value)
{
	return value.origin == VALUE_SP || value.origin == VALUE_FP;
}

static struct arm64_value moved(struct arm64_value value, s64 distance)
{
	s64 offset = value.offset + distance;
	if (!distance)
		return value;
	if (!is_on_stack(value) || offset < -LARGEST_FRAME || offset > LARGEST_FRAME)
		return unknown;
	return (struct arm64_value){ value.origin, (s32)offset };
}

static bool is_at(struct arm64_save save, struct arm64_value address)
{
	return save.address.origin == address.origin && save.address.offset == address.offset;
}

static struct arm64_value load(const struct arm64_values *values, struct arm64_value address)
{
	if (!is_on_stack(address))
		return unknown;
	if (is_at(values->saved_link, address))
		return values->saved_link.value;
	if (is_at(values->saved_fp, address))
		return values->saved_fp.value;
	address.origin = address.origin == VALUE_SP ? VALUE_AT_SP : VALUE_AT_FP;
	return address;
}

static void store(struct arm64_values *values, u8 number, struct arm64_value address)
{
	if ((number == ARM64_FP || number == ARM64_LR) && is_on_stack(address))
		*(number == ARM64_FP ? &values->saved_fp : &values->saved_link) =
			(struct arm64_save){ address, values->registers[number] };
}

void arm64_values_apply(struct arm64_values *values, struct arm64_instruction instruction)
{
	struct arm64_value *registers = values->registers;
	const struct arm64_value base = registers[instruction.base];
	const struct arm64_value address = moved(base, instruction.immediate);
	const struct arm64_value second = registers[instruction.second];
	switch (instruction.operation) {
	case ARM64_CONSTANT:
		registers[instruction.first] =
			(struct arm64_value){ VALUE_CONSTANT, (s32)instruction.immediate };
		break;
	case ARM64_ADD:
		registers[instruction.first] = address;
		break;
	case ARM64_ADD_REGISTER:
		registers[instruction.first] =
			second.origin == VALUE_CONSTANT ?
				moved(base, second.offset * instruction.immediate) :
				unknown;
		break;
	case ARM64_LOAD:
		registers[instruction.first] = load(values, address);
		registers[instruction.second] = load(values, moved(address, 8));
		break;
	case ARM64_STORE:
		store(values, instruction.first, address);
		store(values, instruction.second, moved(address, 8));
		break;
	case ARM64_CALL:
		memset(registers, 0, (LAST_SCRATCH_REGISTER + 1) * sizeof *registers);
		registers[ARM64_LR] = unknown;
		break;
	default:
		registers[instruction.first] = registers[instruction.second] = unknown;
	}
	if (instruction.writeback)
		registers[instruction.base] = moved(base, instruction.writeback);
	registers[ARM64_NONE] = unknown;
}

struct arm64_instruction arm64_instruction_at(struct image *image, u64 offset)
{
	struct bytes code = image_bytes_at(image, offset);
	return arm64_decode(offset % 4 || code.size < 4 ? 0 : load_u32(code.data));
}
