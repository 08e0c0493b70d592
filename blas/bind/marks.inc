/* Every assembly file includes this. Its notes tell the linker that the file needs no executable
 * stack and supports branch protection. One object without them would take those protections from
 * the whole library. */

#if defined(__x86_64__)
#define LANDING_PAD endbr64
#define FEATURE_PROPERTY 0xc0000002 /* GNU_PROPERTY_X86_FEATURE_1_AND */
#elif defined(__aarch64__)
#define LANDING_PAD hint 34         /* bti c */
#define FEATURE_PROPERTY 0xc0000000 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND */
#else
#error "blasmux runs on x86-64 and aarch64"
#endif

/* These go around a function that other files of the library use, and that is not exported. */
.macro function_begin name, alignment=64
    .text
    .balign \alignment
    .globl \name
    .hidden \name
    .type \name, %function
\name:
    .cfi_startproc
.endm

.macro function_end name
    .cfi_endproc
    .size \name, . - \name
.endm

    .section .note.GNU-stack, "", %progbits

    .section .note.gnu.property, "a", %note
    .balign 8
    .long 4, 16, 5 /* the lengths of the name and of the rest, and NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .long FEATURE_PROPERTY, 4, 3, 0 /* IBT and SHSTK, or BTI and PAC */
