/* What every exported BLAS and LAPACK name shares. Each name is a stub that jumps to the `code` of
 * its binding. So no signature is needed, and a forwarded call reaches the CPU library with every
 * argument as it was. */
#pragma once

#include <stdatomic.h>

#include "blas/bind/layout.h"
#include "cpu/abi.h"
#include "routines/fortran.h"
#include "routines/names.h"
#include "routines/untaken.h"

#define EXPORT __attribute__((visibility("default")))

enum convention { FORTRAN, CBLAS };

#ifdef __x86_64__
enum { REGISTER_WORDS = 6 };
#else
enum { REGISTER_WORDS = 8 };
#endif

/* A call's arguments. binding_trampoline saves the argument registers here, directly below the
 * arguments that the caller passed on the stack. */
struct frame {
    void *words[REGISTER_WORDS]; /* pointers and integers */
    double reals[8];             /* a float is in the low half */
    void *spare;                 /* rax or x8, which the trampoline also preserves */
    const void *return_address;
    void *stacked_words[];
};

/* The address of the call's pointer or integer argument at `index`, in a register or on the
 * stack. */
static inline void *const *frame_word(const struct frame *frame, int index)
{
    return index < REGISTER_WORDS ? &frame->words[index]
                                  : &frame->stacked_words[index - REGISTER_WORDS];
}

/* Ties one name to one CPU library. The other fields are written once, before `code` changes and
 * `is_complete` is set. Those two stores publish them: a thread that reads either with acquire sees
 * the rest. */
struct binding {
    /* Where the stub jumps: binding_trampoline, a gate in assembly, or `target` itself. */
    _Alignas(BINDING_BYTES) _Atomic cpu_function code;
    cpu_function target; /* the library's routine; NULL if blasmux computes it instead */
    /* Level 3: the byte offset of the routine's gate in a gate_table. An untaken routine: the least
     * m * n that is timed. ?copy: the least n that is shared among threads. */
    int64_t gate;
    struct entry *entry;
    struct provider *provider; /* the library that serves the calls; may be NULL */
    atomic_bool is_complete;
    bool wide;           /* the caller's integers have 64 bits */
    bool width_is_known; /* false if no probe could tell the width, so that `wide` is a guess */
    /* Level 3 only: `target` never re-enters blasmux with the same call, so a tail call to it needs
     * no re-entry guard. */
    bool may_jump;
    bool is_triangular; /* level 3 only: the routine does half of m * n * k multiply-adds */
    uint8_t places[5];  /* frame_word's indexes of the arguments that a small call reads */
    /* LAPACK only. Bit i of dimension_mask is set if argument i is m, n or k, and bit i of
     * flag_mask if it is a flag letter. */
    uint32_t dimension_mask, flag_mask;
};

/* How calls are handled for a name that is not only forwarded: one that blasmux can offload, time,
 * or share among threads. */
struct entry_kind {
    /* Fills in the rest of a binding that has its target, provider and width. Returns the value for
     * its `code`. */
    cpu_function (*prepare)(struct binding *binding);
    /* Handles one call. Returns the routine that the trampoline is to jump to with the same
     * arguments, or NULL if the call is finished. */
    cpu_function (*enter)(const struct binding *binding, const struct frame *frame);
    bool computes; /* blasmux can compute the routine itself, so `target` may be NULL */
};

/* One exported name. */
struct entry {
    struct binding binding; /* completed only if one library serves every caller for good */
    const char *name;
    cpu_function stub;             /* the address of the name's own stub */
    const struct entry_kind *kind; /* NULL if the name is only forwarded */
    enum convention convention;
    enum routine routine;
    enum type type;
    enum abi abi;
    const struct adapter *adapter; /* LAPACK only; may be NULL */
    int32_t count;                 /* LAPACK only: the number of arguments */
    /* The heads of the name's lists in `imports` (bind/resolve.c) and `thunks` (bind/thunks.c).
     * Each is an index + 1, or 0 for an empty list. */
    int16_t first_import, first_thunk;
    enum untaken untaken; /* replaces `routine`, for a name that is only timed */
};

/* The `code` of a binding that is not complete, or whose calls all go to its kind's `enter`. */
void binding_trampoline(void);

/* A stub: a landing pad, and a jump to the `code` of the binding at `record`, whose address is left
 * in r11 or x16. */
#ifdef __x86_64__
#define STUB_CODE(record) "endbr64; leaq " record "(%rip), %r11; jmp *(%r11)"
#else
#define STUB_CODE(record) \
    "hint 34; adrp x16, " record "; add x16, x16, :lo12:" record "; ldar x17, [x16]; br x17"
#endif

/* Defines one exported name: its stub and its entry. The other arguments initialise the entry's
 * fields from `kind` on. All entries go into the section blasmux_entries, which is thus an array of
 * all names. */
#define ENTRY(symbol, ...)                                                                    \
    __attribute__((visibility("hidden"))) void symbol##_stub(void);                           \
    __attribute__((visibility("hidden"))) extern struct entry symbol##_entry;                 \
    __attribute__((section("blasmux_entries"), used,                                          \
                   aligned(BINDING_BYTES))) struct entry symbol##_entry = {                   \
        {binding_trampoline, .entry = &symbol##_entry}, #symbol, symbol##_stub, __VA_ARGS__}; \
    __asm__(".pushsection .text; .balign 16; .globl " #symbol ", " #symbol "_stub; "          \
            ".hidden " #symbol "_stub; .type " #symbol ", %function; " #symbol ": " #symbol   \
            "_stub: " STUB_CODE(#symbol "_entry") "; .size " #symbol ", . - " #symbol         \
                                                  "; .popsection");

/* Defines one routine under its name in each of the four families. The other arguments are as for
 * ENTRY, without `abi`. */
#define ENTRIES(plain, wide, wheel, wide_wheel, ...) \
    ENTRY(plain, __VA_ARGS__, .abi = ABI_LP64)       \
    ENTRY(wide, __VA_ARGS__, .abi = ABI_ILP64)       \
    ENTRY(wheel, __VA_ARGS__, .abi = ABI_WHEEL)      \
    ENTRY(wide_wheel, __VA_ARGS__, .abi = ABI_WHEEL64)

/* The integer argument at index `place`. Fortran passes it by address, and CBLAS by value. */
static inline int64_t frame_integer(const struct binding *binding, const struct frame *frame,
                                    int place)
{
    void *const *word = frame_word(frame, place);
    return fortran_integer(binding->entry->convention == FORTRAN ? *word : word, binding->wide);
}

/* m * n * k. The product overflows only for matrices that no machine can hold. */
static inline uint64_t volume_of(int64_t m, int64_t n, int64_t k)
{
    return (uint64_t)m * (uint64_t)n * (uint64_t)k;
}
