#include "event/tracepoint_term.h"

#include <ctype.h>
#include <event-parse.h>

#include "base/text.h"

enum term_kind {
	TERM_CONSTANT,
	TERM_FIELD, /* or one item of an array */
	TERM_OPERATION,
	TERM_CHOICE, /* test ? left : right */
	TERM_LITERAL,
	TERM_TEXT_FIELD,
	TERM_FLAGS,
	TERM_SYMBOL,
};

struct value_name {
	u64 value;
	const char *name;
	const struct value_name *next;
};

struct term {
	enum term_kind kind;
	u64 value; /* the constant, or the operator */
	u32 offset, size;
	const struct tracepoint_field *field;
	const struct term *test, *left, *right;
	const char *text; /* the literal, or what goes between flags */
	const struct value_name *names;
};

#define PAIR(first, second) ((first) | (second) << 8)

bool is_plain_text(const char *text)
{
	while (is_plain_character(*text))
		text++;
	return !*text;
}

static u64 operate(u64 operator, u64 left, u64 right)
{
	switch (operator) {
	case '&':
		return left & right;
	case '|':
		return left | right;
	case '+':
		return left + right;
	case '-':
		return left - right;
	case '*':
		return left * right;
	case '/':
		return right ? left / right : 0;
	case '%':
		return right ? left % right : 0;
	case '~':
		return ~right;
	case '!':
		return !right;
	case '<':
		return left < right;
	case '>':
		return left > right;
	case PAIR('<', '<'):
		return left << (right & 63);
	case PAIR('>', '>'):
		return left >> (right & 63);
	case PAIR('<', '='):
		return left <= right;
	case PAIR('>', '='):
		return left >= right;
	case PAIR('=', '='):
		return left == right;
	case PAIR('!', '='):
		return left != right;
	case PAIR('&', '&'):
		return left && right;
	default:
		return left || right;
	}
}

u64 term_number(const struct term *term, struct bytes raw)
{
	if (term->kind == TERM_FIELD) {
		const u8 *at = raw.data + term->offset;
		if (term->size >= 4)
			return term->size == 4 ? load_u32(at) : load_u64(at);
		return term->size == 2 ? load_u16(at) : *at;
	}
	if (term->kind == TERM_CONSTANT)
		return term->value;
	if (term->kind == TERM_CHOICE)
		return term_number(term_number(term->test, raw) ? term->left : term->right, raw);
	return operate(term->value, term_number(term->left, raw), term_number(term->right, raw));
}

static void write_unnamed(u64 value, struct output *output)
{
	output_text(output, "0x");
	output_hex(output, value, 0);
}

static void write_flags(const struct term *term, u64 left, struct output *output)
{
	const char *gap = "";
	for (const struct value_name *flag = term->names; flag && left; flag = flag->next) {
		if (!flag->value || (left & flag->value) != flag->value)
			continue;
		output_text(output, gap);
		output_text(output, flag->name);
		gap = term->text;
		left &= ~flag->value;
	}
	if (left) {
		output_text(output, gap);
		write_unnamed(left, output);
	}
}

static void write_symbol(const struct term *term, u64 value, struct output *output)
{
	const struct value_name *symbol = term->names;
	while (symbol && symbol->value != value)
		symbol = symbol->next;
	if (symbol)
		output_text(output, symbol->name);
	else
		write_unnamed(value, output);
}

static bool write_field(const struct tracepoint_field *field, struct bytes raw,
			struct output *output)
{
	struct bytes bytes = field_bytes(field, raw);
	char *room = output_reserve(output, bytes.size);
	size_t length = 0;
	for (; length < bytes.size && is_plain_character((char)bytes.data[length]); length++)
		room[length] = (char)bytes.data[length];
	output->size += length;
	return length < bytes.size ? !bytes.data[length] : !field->is_dynamic;
}

bool term_write_text(const struct term *term, struct bytes raw, struct output *output)
{
	while (term->kind == TERM_CHOICE)
		term = term_number(term->test, raw) ? term->left : term->right;
	if (term->kind == TERM_TEXT_FIELD)
		return write_field(term->field, raw, output);
	if (term->kind == TERM_FLAGS)
		write_flags(term, term_number(term->test, raw), output);
	else if (term->kind == TERM_SYMBOL)
		write_symbol(term, term_number(term->test, raw), output);
	else
		output_text(output, term->text);
	return true;
}

static const struct term *keep(struct term_compiler *compiler, struct term term)
{
	return arena_copy(&compiler->arena, &term, sizeof term);
}

static const struct term *constant(struct term_compiler *compiler, u64 value)
{
	return keep(compiler, (struct term){ TERM_CONSTANT, value });
}

static const struct term *operation(struct term_compiler *compiler, u64 operator,
				    const struct term * left, const struct term *right)
{
	if (!left || !right)
		return NULL;
	if (left->kind == TERM_CONSTANT && right->kind == TERM_CONSTANT)
		return constant(compiler, operate(operator, left->value, right->value));
	return keep(compiler,
		    (struct term){ TERM_OPERATION, operator, .left = left, .right = right });
}

static const struct tracepoint_field *field_of(const struct term_compiler *compiler,
					       const struct tep_print_arg *argument)
{
	const char *name = argument->type == TEP_PRINT_FIELD  ? argument->field.name :
			   argument->type == TEP_PRINT_STRING ? argument->string.string :
								NULL;
	return name ? tracepoint_find(compiler->tracepoint, name) : NULL;
}

static const struct term *compile_cast(struct term_compiler *compiler,
				       const struct tep_print_arg_typecast *cast)
{
	static const char *const narrow[][3] = { { "char", "u8", "s8" },
						 { "short", "u16", "s16" },
						 { "int", "u32", "s32" } };
	const struct term *item = term_compile_number(compiler, cast->item);
	const char *type =
		cast->type + (text_starts_with(cast->type, "unsigned ") ? strlen("unsigned ") : 0);
	for (size_t size = 0; size < ARRAY_SIZE(narrow); size++)
		for (size_t i = 0; i < ARRAY_SIZE(narrow[0]); i++)
			if (text_equal(type, narrow[size][i]))
				return operation(
					compiler, '&', item,
					constant(compiler, (UINT64_C(1) << (8 << size)) - 1));
	return item;
}

static const struct term *compile_item(struct term_compiler *compiler,
				       const struct tep_print_arg_op *subscript)
{
	const struct tracepoint_field *field = field_of(compiler, subscript->left);
	const struct term *index = term_compile_number(compiler, subscript->right);
	if (!field || field->kind != FIELD_ARRAY || field->is_dynamic || field->is_pointer ||
	    !index || index->kind != TERM_CONSTANT ||
	    index->value >= field->size / field->item_size)
		return NULL;
	return keep(compiler,
		    (struct term){ TERM_FIELD, .size = field->item_size,
				   .offset = field->offset + index->value * field->item_size });
}

static const struct term *
compile_choice(struct term_compiler *compiler, const struct tep_print_arg_op *choice,
	       const struct term *(*compile)(struct term_compiler *, const struct tep_print_arg *))
{
	struct term term = { TERM_CHOICE, .test = term_compile_number(compiler, choice->left),
			     .left = compile(compiler, choice->right->op.left),
			     .right = compile(compiler, choice->right->op.right) };
	return term.test && term.left && term.right ? keep(compiler, term) : NULL;
}

static const struct term *compile_operation(struct term_compiler *compiler,
					    const struct tep_print_arg_op *op)
{
	static const char *const known[] = { "&",  "|",	 "+",  "-",  "*",  "/",	 "%",
					     "~",  "!",	 "<",  ">",  "<<", ">>", "<=",
					     ">=", "==", "!=", "&&", "||" };
	if (text_equal(op->op, "?"))
		return compile_choice(compiler, op, term_compile_number);
	if (text_equal(op->op, "["))
		return compile_item(compiler, op);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (text_equal(op->op, known[i]))
			return operation(compiler, PAIR(op->op[0], op->op[1]),
					 term_compile_number(compiler, op->left),
					 term_compile_number(compiler, op->right));
	return NULL;
}

const struct term *term_compile_number(struct term_compiler *compiler,
				       const struct tep_print_arg *argument)
{
	const struct tracepoint_field *field = field_of(compiler, argument);
	switch (argument->type) {
	case TEP_PRINT_NULL: /* to the left of a unary operator */
		return constant(compiler, 0);
	case TEP_PRINT_ATOM:
		return argument->atom.atom ?
			       constant(compiler, strtoull(argument->atom.atom, NULL, 0)) :
			       NULL;
	case TEP_PRINT_FIELD:
		if (!field || field->kind != FIELD_NUMBER)
			return NULL;
		return keep(compiler, (struct term){ TERM_FIELD, .offset = field->offset,
						     .size = field->size });
	case TEP_PRINT_TYPE:
		return argument->typecast.type ? compile_cast(compiler, &argument->typecast) : NULL;
	case TEP_PRINT_OP:
		return compile_operation(compiler, &argument->op);
	default:
		return NULL;
	}
}

static const struct term *compile_names(struct term_compiler *compiler, struct term term,
					const struct tep_print_arg *value,
					const struct tep_print_flag_sym *names)
{
	const struct value_name **link = &term.names;
	for (; names; names = names->next) {
		if (!names->value || !isdigit((u8)*names->value) || !names->str ||
		    !is_plain_text(names->str))
			return NULL;
		struct value_name name = { strtoull(names->value, NULL, 0), names->str };
		/* The library takes a flag with the top bit for the name of no flags. */
		if (term.kind == TERM_FLAGS && (s64)name.value < 0)
			return NULL;
		struct value_name *kept = arena_copy(&compiler->arena, &name, sizeof name);
		*link = kept;
		link = &kept->next;
	}
	term.test = term_compile_number(compiler, value);
	return term.test && term.text && is_plain_text(term.text) ? keep(compiler, term) : NULL;
}

const struct term *term_compile_text(struct term_compiler *compiler,
				     const struct tep_print_arg *argument)
{
	const struct tracepoint_field *field = field_of(compiler, argument);
	switch (argument->type) {
	case TEP_PRINT_ATOM:
		if (!argument->atom.atom || !is_plain_text(argument->atom.atom))
			return NULL;
		return keep(compiler, (struct term){ TERM_LITERAL, .text = argument->atom.atom });
	case TEP_PRINT_FIELD:
	case TEP_PRINT_STRING:
		if (!field || field->kind != FIELD_TEXT ||
		    field->is_dynamic != (argument->type == TEP_PRINT_STRING))
			return NULL;
		return keep(compiler, (struct term){ TERM_TEXT_FIELD, .field = field });
	case TEP_PRINT_FLAGS:
		return compile_names(compiler,
				     (struct term){ TERM_FLAGS, .text = argument->flags.delim },
				     argument->flags.field, argument->flags.flags);
	case TEP_PRINT_SYMBOL:
		return compile_names(compiler, (struct term){ TERM_SYMBOL, .text = "" },
				     argument->symbol.field, argument->symbol.symbols);
	case TEP_PRINT_OP:
		return text_equal(argument->op.op, "?") ?
			       compile_choice(compiler, &argument->op, term_compile_text) :
			       NULL;
	default:
		return NULL;
	}
}
