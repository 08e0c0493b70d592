/* Byte offsets and sizes of C structures, for the assembly files. The C side checks the offsets
 * with _Static_assert. */
#pragma once

/* struct binding */
#define BINDING_TARGET 8
#define BINDING_GATE 16
#define BINDING_PLACES 45
#define BINDING_BYTES 64

/* The number of thunks in trampoline.S, and the length of the code of each. */
#define THUNK_COUNT 8192
#define THUNK_BYTES 16

/* struct caller */
#define CALLER_GATES 0
#define CALLER_PASSED 8
#define CALLER_DECLINED 16
#define CALLER_COUNTERS 24

/* struct small_counter, and the struct counts_row that it points to */
#define COUNTER_ROW 0
#define COUNTER_UNTIMED 8
#define COUNTER_FLOPS 16
#define ROW_CALLS 56
#define ROW_FLOPS 88
