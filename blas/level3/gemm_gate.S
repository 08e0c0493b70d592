/* The fast path of gemm on x86-64 with 32-bit integers, installed as binding.code. It does what
 * level3_enter does for a small call, without saving the arguments in a struct frame. On entry r11
 * points to the binding. */
#include "blas/bind/layout.h"
#include "blas/bind/marks.inc"

#if defined(__x86_64__)

/* small_counter_passes in assembly, with m * n * k in r10 and the TLS offset of `caller` in rax. It
 * jumps to label 1 if the call is to be timed, or has no counter. binding.gate is an offset in a
 * table of 8-byte gates, and each gate has 8 counters of 64 bytes. So the counter is at offset
 * (binding.gate + power) * 64, where power is log2(m * n * k) / 3. */
.macro count_for_report
    cmpq $1 << 24, %r10
    jae 1f
    orl $1, %r10d
    bsrl %r10d, %r10d
    imull $43, %r10d, %r10d
    shrl $7, %r10d /* 43 / 128 is a third, to within rounding */
    addq BINDING_GATE(%r11), %r10
    shlq $6, %r10
    addq %fs:CALLER_COUNTERS(%rax), %r10
    decq COUNTER_UNTIMED(%r10)
    js 1f
    movq COUNTER_ROW(%r10), %rax
    movupd ROW_FLOPS(%rax), %xmm15
    addpd COUNTER_FLOPS(%r10), %xmm15 /* adds `bytes` too, which follows `flops` in both */
    movupd %xmm15, ROW_FLOPS(%rax)
    incq ROW_CALLS(%rax)
.endm

/* Only rax, r10 and xmm15 are clobbered. `caller` is found by a TLS descriptor, which works in a
 * library that was opened late, and costs one short call in any other. Before glibc 2.40, a
 * thread's first use of the descriptor may clobber the vector registers. So `has_scalars` saves
 * xmm0 and xmm1, in which CBLAS passes alpha and beta. */
.macro gate name, m, n, k, has_scalars
    .hidden binding_trampoline
    function_begin \name
    LANDING_PAD
    subq $24, %rsp
    .cfi_adjust_cfa_offset 24
    .if \has_scalars
    movq %xmm0, 8(%rsp)
    movq %xmm1, 16(%rsp)
    .endif
    leaq caller@tlsdesc(%rip), %rax
    call *caller@tlscall(%rax)
    .if \has_scalars
    movq 8(%rsp), %xmm0
    movq 16(%rsp), %xmm1
    .endif
    movq %rax, (%rsp)
    movslq \m, %r10
    movslq \n, %rax
    imulq %rax, %r10
    movslq \k, %rax
    imulq %rax, %r10
    movq (%rsp), %rax
    cmpq $0, %fs:CALLER_DECLINED(%rax)
    jne 1f
    movq %fs:CALLER_GATES(%rax), %rax
    addq BINDING_GATE(%r11), %rax
    cmpq (%rax), %r10
    jae 1f
    movq (%rsp), %rax
    cmpq $0, %fs:CALLER_COUNTERS(%rax)
    jne 3f
2:  movq %fs:CALLER_PASSED(%rax), %rax
    incq (%rax)
    .cfi_remember_state
    addq $24, %rsp
    .cfi_adjust_cfa_offset -24
    jmp *BINDING_TARGET(%r11)
    .cfi_restore_state
3:  count_for_report
    movq (%rsp), %rax
    jmp 2b
1:  addq $24, %rsp
    .cfi_adjust_cfa_offset -24
    jmp binding_trampoline
    function_end \name
.endm

gate gemm_gate_fortran, (%rdx), (%rcx), (%r8), 0
gate gemm_gate_cblas, %ecx, %r8d, %r9d, 1

#endif
