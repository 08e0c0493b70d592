/* The fast path of ?copy, installed as binding.code. A call jumps to the CPU library if n is below
 * binding.gate, or both increments are 1. Any other call goes to the trampoline. Only the low 32
 * bits of each integer are read, which serves both widths: copy.c reads the integers again in
 * full. */
#include "blas/bind/layout.h"
#include "blas/bind/marks.inc"

#if defined(__x86_64__)

/* r11 points to the binding. Only rax is clobbered. */
.macro gate_body n, incx, incy
    movl \n, %eax
    cmpl BINDING_GATE(%r11), %eax
    jge 2f
1:  jmp *BINDING_TARGET(%r11)
2:  cmpl $1, \incx
    jne binding_trampoline
    cmpl $1, \incy
    jne binding_trampoline
    jmp 1b
.endm

#define FORTRAN_ARGUMENTS (%rdi), (%rdx), (%r8)
#define CBLAS_ARGUMENTS %edi, %edx, %r8d

#else

/* x16 points to the binding. `get` is the instruction that puts an argument in a register. Only x9,
 * x10 and x17 are clobbered. */
.macro gate_body get, n, incx, incy
    \get w9, \n
    ldr w10, [x16, BINDING_GATE]
    cmp w9, w10
    b.lt 1f
    \get w9, \incx
    \get w10, \incy
    cmp w9, 1
    ccmp w10, 1, 0, eq
    b.eq 1f
    b binding_trampoline
1:  ldr x17, [x16, BINDING_TARGET]
    br x17
.endm

#define FORTRAN_ARGUMENTS ldr, [x0], [x2], [x4]
#define CBLAS_ARGUMENTS mov, w0, w2, w4

#endif

.macro gate name, arguments:vararg
    .hidden binding_trampoline
    function_begin \name
    LANDING_PAD
    gate_body \arguments
    function_end \name
.endm

gate copy_gate_fortran, FORTRAN_ARGUMENTS
gate copy_gate_cblas, CBLAS_ARGUMENTS
