#include "event/attr_text.h"

struct field_writer {
	struct output *out;
	bool has_started;
};

static bool start_field(struct field_writer *writer, const char *name, u64 value)
{
	if (value)
		output_format(writer->out, "%s%s: ", writer->has_started ? ", " : "", name);
	writer->has_started |= value != 0;
	return value;
}

static void write_number(struct field_writer *writer, const char *name, u64 value)
{
	if (start_field(writer, name, value))
		output_decimal(writer->out, value, 0);
}

static void write_hex(struct field_writer *writer, const char *name, u64 value)
{
	if (start_field(writer, name, value))
		output_format(writer->out, "0x%" PRIx64, value);
}

struct bit_name {
	u64 bit;
	const char *name;
};

#define SAMPLE(name)                      \
	{                                 \
		PERF_SAMPLE_##name, #name \
	}
#define FORMAT(name)                      \
	{                                 \
		PERF_FORMAT_##name, #name \
	}
#define BRANCH(name)                             \
	{                                        \
		PERF_SAMPLE_BRANCH_##name, #name \
	}

/* In perf's order, which is not quite that of the bits. Each list ends with a zeroed row. */
static const struct bit_name sample_bits[] = {
	SAMPLE(IP),
	SAMPLE(TID),
	SAMPLE(TIME),
	SAMPLE(ADDR),
	SAMPLE(READ),
	SAMPLE(CALLCHAIN),
	SAMPLE(ID),
	SAMPLE(CPU),
	SAMPLE(PERIOD),
	SAMPLE(STREAM_ID),
	SAMPLE(RAW),
	SAMPLE(BRANCH_STACK),
	SAMPLE(REGS_USER),
	SAMPLE(STACK_USER),
	SAMPLE(IDENTIFIER),
	SAMPLE(REGS_INTR),
	SAMPLE(DATA_SRC),
	SAMPLE(WEIGHT),
	SAMPLE(PHYS_ADDR),
	SAMPLE(AUX),
	SAMPLE(CGROUP),
	SAMPLE(DATA_PAGE_SIZE),
	SAMPLE(CODE_PAGE_SIZE),
	SAMPLE(WEIGHT_STRUCT),
	SAMPLE(TRANSACTION),
	{ 0 },
};
static const struct bit_name format_bits[] = {
	FORMAT(TOTAL_TIME_ENABLED),
	FORMAT(TOTAL_TIME_RUNNING),
	FORMAT(ID),
	FORMAT(GROUP),
	FORMAT(LOST),
	{ 0 },
};
static const struct bit_name branch_bits[] = {
	BRANCH(USER),	   BRANCH(KERNEL),     BRANCH(HV),	  BRANCH(ANY),
	BRANCH(ANY_CALL),  BRANCH(ANY_RETURN), BRANCH(IND_CALL),  BRANCH(ABORT_TX),
	BRANCH(IN_TX),	   BRANCH(NO_TX),      BRANCH(COND),	  BRANCH(CALL_STACK),
	BRANCH(IND_JUMP),  BRANCH(CALL),       BRANCH(NO_FLAGS),  BRANCH(NO_CYCLES),
	BRANCH(TYPE_SAVE), BRANCH(HW_INDEX),   BRANCH(PRIV_SAVE), { 0 },
};

static void write_bits(struct field_writer *writer, const char *name, u64 value,
		       const struct bit_name *bits)
{
	start_field(writer, name, value);
	for (; bits->name; bits++) {
		if (value & bits->bit) {
			value &= ~bits->bit;
			output_format(writer->out, "%s%s", bits->name, value ? "|" : "");
		}
	}
	if (value)
		output_format(writer->out, "0x%" PRIx64, value);
}

#define NUMBER(field) write_number(writer, #field, attr->field)
#define HEX(field) write_hex(writer, #field, attr->field)

static void write_flags(struct field_writer *writer, const struct perf_event_attr *attr)
{
	static const char *const names[] = {
		"disabled",
		"inherit",
		"pinned",
		"exclusive",
		"exclude_user",
		"exclude_kernel",
		"exclude_hv",
		"exclude_idle",
		"mmap",
		"comm",
		"freq",
		"inherit_stat",
		"enable_on_exec",
		"task",
		"watermark",
		"precise_ip",
		"mmap_data",
		"sample_id_all",
		"exclude_host",
		"exclude_guest",
		"exclude_callchain_kernel",
		"exclude_callchain_user",
		"mmap2",
		"comm_exec",
		"use_clockid",
		"context_switch",
		"write_backward",
		"namespaces",
		"ksymbol",
		"bpf_event",
		"aux_output",
		"cgroup",
		"text_poke",
		"build_id",
		"inherit_thread",
		"remove_on_exec",
		"sigtrap",
	};
	/* The bit fields fill the word after read_format. */
	u64 flags;
	memcpy(&flags,
	       (const char *)attr + offsetof(struct perf_event_attr, read_format) + sizeof flags,
	       sizeof flags);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		unsigned width = strcmp(names[i], "precise_ip") == 0 ? 2 : 1;
		write_number(writer, names[i], flags & ((1U << width) - 1));
		flags >>= width;
	}
}

void attr_write(const struct perf_event_attr *attr, struct output *out)
{
	struct field_writer *writer = &(struct field_writer){ out };
	NUMBER(type);
	NUMBER(size);
	HEX(config);
	write_number(writer, "{ sample_period, sample_freq }", attr->sample_period);
	write_bits(writer, "sample_type", attr->sample_type, sample_bits);
	write_bits(writer, "read_format", attr->read_format, format_bits);
	write_flags(writer, attr);
	write_number(writer, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events);
	NUMBER(bp_type);
	write_hex(writer, "{ bp_addr, config1 }", attr->config1);
	write_hex(writer, "{ bp_len, config2 }", attr->config2);
	write_bits(writer, "branch_sample_type", attr->branch_sample_type, branch_bits);
	HEX(sample_regs_user);
	NUMBER(sample_stack_user);
	if (start_field(writer, "clockid", (u32)attr->clockid))
		output_format(out, "%d", attr->clockid);
	HEX(sample_regs_intr);
	NUMBER(aux_watermark);
	NUMBER(sample_max_stack);
	NUMBER(aux_sample_size);
	NUMBER(sig_data);
}
