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

/* `bit_names` has a word for each bit, from the lowest up. */
static void write_bits(struct field_writer *writer, const char *name, u64 value,
		       const char *bit_names)
{
	start_field(writer, name, value);
	for (u64 bit = 1; value && *bit_names; bit <<= 1) {
		size_t length = strcspn(bit_names, " ");
		if (value & bit) {
			value &= ~bit;
			output_format(writer->out, "%.*s%s", (int)length, bit_names,
				      value ? "|" : "");
		}
		bit_names += length + (bit_names[length] == ' ');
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
	write_bits(
		writer, "sample_type", attr->sample_type,
		"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK "
		"REGS_USER STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR "
		"AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT");
	write_bits(writer, "read_format", attr->read_format,
		   "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST");
	write_flags(writer, attr);
	write_number(writer, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events);
	NUMBER(bp_type);
	write_hex(writer, "{ bp_addr, config1 }", attr->config1);
	write_hex(writer, "{ bp_len, config2 }", attr->config2);
	write_bits(
		writer, "branch_sample_type", attr->branch_sample_type,
		"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND "
		"CALL_STACK IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS");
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
