/* Where a routine that is not taken is entered, when a report is kept. A call whose m * n is below
 * the binding's gate jumps to the CPU library, and any other to the trampoline.
 *
 * Only the low 32 bits of m and n are read, as unsigned, which serves both integer widths. m and n
 * are among the first five arguments, so those five registers are stored on the stack, and indexed
 * by the binding's `places`. */
#include "blas/bind/layout.h"
#include "blas/bind/marks.inc"

#if defined(__x86_64__)

.macro dimension_load index, whole, low, by_address
    movzbl BINDING_PLACES+\index(%r11), %\low
    .if \by_address
    movq -40(%rsp, %\whole, 8), %\whole
    movl (%\whole), %\low
    .else
    movl -40(%rsp, %\whole, 8), %\low
    .endif
.endm

/* It changes only rax, r10 and the red zone. */
.macro gate_body by_address
    movq %rdi, -40(%rsp)
    movq %rsi, -32(%rsp)
    movq %rdx, -24(%rsp)
    movq %rcx, -16(%rsp)
    movq %r8, -8(%rsp)
    dimension_load 0, rax, eax, \by_address
    dimension_load 1, r10, r10d, \by_address
    imulq %rax, %r10
    cmpq BINDING_GATE(%r11), %r10
    jae binding_trampoline
    jmp *BINDING_TARGET(%r11)
.endm

#else

.macro dimension_load index, number, by_address
    ldrb w\number, [x16, BINDING_PLACES+\index]
    ldr x\number, [sp, x\number, lsl 3]
    .if \by_address
    ldr w\number, [x\number]
    .endif
.endm

/* It changes only x9, x10 and x17. */
.macro gate_body by_address
    stp x0, x1, [sp, -48]!
    .cfi_adjust_cfa_offset 48
    stp x2, x3, [sp, 16]
    str x4, [sp, 32]
    dimension_load 0, 9, \by_address
    dimension_load 1, 10, \by_address
    add sp, sp, 48
    .cfi_adjust_cfa_offset -48
    umull x9, w9, w10
    ldr x10, [x16, BINDING_GATE]
    cmp x9, x10
    b.lo 1f
    b binding_trampoline
1:  ldr x17, [x16, BINDING_TARGET]
    br x17
.endm

#endif

.macro gate name, by_address
    .hidden binding_trampoline
    function_begin \name
    LANDING_PAD
    gate_body \by_address
    function_end \name
.endm

gate size_gate_fortran, 1
gate size_gate_cblas, 0
