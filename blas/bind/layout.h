/* What the assembly knows of the C side, which asserts it. */
#pragma once

#define BINDING_TARGET 8
#define BINDING_GATE 16
#define BINDING_PLACES 45
#define BINDING_BYTES 64

#define THUNK_COUNT 8192
#define THUNK_BYTES 16

#define CALLER_GATES 0
#define CALLER_PASSED 8
#define CALLER_DECLINED 16
#define CALLER_COUNTERS 24

#define COUNTER_ROW 0
#define COUNTER_UNTIMED 8
#define COUNTER_FLOPS 16
#define ROW_CALLS 56
#define ROW_FLOPS 88
