/* The formats that other tools read. docs/export-formats.md says what each one holds. */
#pragma once

#include "base/output.h"
#include "format/export/sample_log.h"

/* Every frame must be named. */
typedef void export_writer(struct output *out, const struct profile *profile,
			   const struct sample_log *log);

/* These hold every event... */
export_writer pprof_write, sample_json_write, sample_csv_write;
/* ...and these the log's chosen one. Chrome's needs samples with times. */
export_writer speedscope_write, firefox_write, chrome_write;
