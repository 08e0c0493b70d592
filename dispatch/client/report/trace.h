/* The timeline of BLASMUX_TRACE, in the Chrome trace format. */
#pragma once

#include <stdio.h>

#include "protocol/wire.h"
#include "routines/names.h"

enum stage {
    STAGE_CALL,
    STAGE_PACK,
    STAGE_UPLOAD,
    STAGE_KERNEL,
    STAGE_DOWNLOAD,
    STAGE_UNPACK,
    STAGE_COUNT
};

enum { TRACE_HOST_ROWS = 32 };

/* One call's spans, until they are added to the file. */
struct trace {
    FILE *out; /* NULL when tracing is off */
    char *text;
    size_t bytes;
    char routine[ROUTINE_NAME_BYTES];
    int64_t start_ns;
    int64_t row_free_ns[TRACE_HOST_ROWS]; /* when each row's last span on the host ended */
    bool named[STAGE_COUNT][128];         /* whether the event that names a row has been written */
};

void trace_begin(struct trace *trace, const struct call *call);

/* A span on the host ignores `stream`. */
void trace_span(struct trace *trace, enum stage stage, struct span span);

void trace_end(struct trace *trace);
