/* Every stub jumps to the `code` of a binding, and leaves the binding's address in r11 or x16. The
 * trampoline is the `code` of a binding that needs C to handle its calls. It saves the argument
 * registers as a struct frame, and calls binding_enter. If that returns NULL, the trampoline
 * returns to the caller. Otherwise it restores the registers and jumps to the routine that was
 * returned. */
#include "blas/bind/layout.h"
#include "blas/bind/marks.inc"

    .hidden binding_enter, thunk_bindings
    function_begin binding_trampoline

#if defined(__x86_64__)

.macro save register, at
    movq %\register, \at(%rsp)
.endm
.macro load register, at
    movq \at(%rsp), %\register
.endm
.macro move_all move
    .set at, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7, rax
    \move \register, at
    .set at, at + 8
    .endr
.endm

    LANDING_PAD
    subq $120, %rsp
    .cfi_adjust_cfa_offset 120
    move_all save
    movq %r11, %rdi
    movq %rsp, %rsi
    call binding_enter
    movq %rax, %r11
    move_all load
    addq $120, %rsp
    .cfi_adjust_cfa_offset -120
    testq %r11, %r11
    jz 1f
    jmp *%r11
1:  ret

.macro jump_through binding
    leaq \binding(%rip), %r11
    jmp *(%r11)
.endm

#else

.macro move_all move_pair
    \move_pair x0, x1, [sp, 16]
    \move_pair x2, x3, [sp, 32]
    \move_pair x4, x5, [sp, 48]
    \move_pair x6, x7, [sp, 64]
    \move_pair d0, d1, [sp, 80]
    \move_pair d2, d3, [sp, 96]
    \move_pair d4, d5, [sp, 112]
    \move_pair d6, d7, [sp, 128]
    \move_pair x8, x30, [sp, 144]
.endm

    LANDING_PAD
    hint 25 /* paciasp */
    .cfi_window_save
    stp x29, x30, [sp, -160]!
    .cfi_def_cfa_offset 160
    .cfi_offset x29, -160
    .cfi_offset x30, -152
    mov x29, sp
    hint 7 /* xpaclri: the frame holds the plain return address */
    move_all stp
    mov x0, x16
    add x1, sp, 16
    bl binding_enter
    mov x17, x0
    move_all ldp
    ldp x29, x30, [sp], 160
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    hint 29 /* autiasp */
    .cfi_window_save
    cbz x17, 1f
    br x17
1:  ret

/* Loads `code` with acquire, which pairs with the store in draft_publish and so makes the binding's
 * other fields visible. */
binding_follow:
    ldar x17, [x16]
    br x17

.macro jump_through binding
    adrp x16, \binding
    add x16, x16, :lo12:\binding
    b binding_follow
.endm

#endif

    function_end binding_trampoline

/* The thunks: stubs without a name, one for each element of thunk_bindings. */
    function_begin binding_thunks, THUNK_BYTES
    .set offset, 0
    .rept THUNK_COUNT
    LANDING_PAD
    jump_through (thunk_bindings+offset)
    .balign THUNK_BYTES
    .set offset, offset + BINDING_BYTES
    .endr
    function_end binding_thunks
