/* What every exported BLAS and LAPACK name shares. A name is a jump through its binding, so no
 * signature is needed, and a call that we pass on arrives with every argument as it was. */
#pragma once

#include <stdatomic.h>
#include <string.h>

#include "blas/bind/layout.h"
#include "cpu/abi.h"
#include "routines/names.h"
#include "routines/untaken.h"

#define EXPORT __attribute__((visibility("default")))

enum convention { FORTRAN, CBLAS };

#ifdef __x86_64__
enum { REGISTER_WORDS = 6 };
#else
enum { REGISTER_WORDS = 8 };
#endif

/* A call's arguments, as the trampoline lays them out below those on the stack. */
struct frame {
    void *words[REGISTER_WORDS]; /* pointers and integers */
    double reals[8];             /* a float is in the low half */
    void *spare;
    const void *return_address;
    void *stacked_words[];
};

static inline void *const *frame_word(const struct frame *frame, int index)
{
    return index < REGISTER_WORDS ? &frame->words[index]
                                  : &frame->stacked_words[index - REGISTER_WORDS];
}

/* One name's way to one library. Its fields are filled in once, before `code` changes and
 * `is_complete` is set. */
struct binding {
    _Alignas(BINDING_BYTES) _Atomic cpu_function code;
    cpu_function target; /* the library's routine; NULL if it is ours to compute */
    /* Level 3: the offset of the routine's gate in a gate_table.
     * An untaken routine: the least m * n that is timed. */
    int64_t gate;
    struct entry *entry;
    struct provider *provider;
    atomic_bool is_complete;
    bool wide; /* the caller's integers have 64 bits */
    bool width_is_sure;
    bool may_jump;      /* the target never comes back to us with the same call */
    bool is_triangular; /* level 3 only: it has half as many multiply-adds as m n k */
    uint8_t places[5];  /* of the arguments that a small call looks at */
    /* LAPACK only: bit i is set if argument i is m, n or k, or if it is a flag. */
    uint32_t size_mask, flag_mask;
};

/* What becomes of the calls to a name that we can offload, or that we time. */
struct entry_kind {
    /* Fills in the rest of a binding that has its target, provider and width. Returns its code. */
    cpu_function (*prepare)(struct binding *binding);
    /* Returns the routine that is to get the call, or NULL if it is done. */
    cpu_function (*enter)(const struct binding *binding, const struct frame *frame);
    bool computes; /* it can do without a target */
};

struct entry {
    struct binding binding; /* complete only if it serves every caller for good */
    const char *name;
    cpu_function stub;             /* what the name stands for */
    const struct entry_kind *kind; /* NULL if the name is only forwarded */
    enum convention convention;
    enum routine routine;
    enum type type;
    enum abi abi;
    const struct adapter *adapter;
    int32_t count;                     /* of LAPACK's arguments */
    int16_t first_import, first_thunk; /* one more than an index in a table of bind/, or 0 */
    enum untaken untaken; /* in the place of `routine`, for a name that is only timed */
};

/* The code of a binding that calls its kind's `enter`, or is not complete. */
void binding_trampoline(void);

#ifdef __x86_64__
#define STUB_CODE(record) "endbr64; leaq " record "(%rip), %r11; jmp *(%r11)"
#else
#define STUB_CODE(record) \
    "hint 34; adrp x16, " record "; add x16, x16, :lo12:" record "; ldar x17, [x16]; br x17"
#endif

/* Defines one exported name. The rest are the fields of its entry from `kind` on. The entries make
 * up one section, which is thus the list of all names. */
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

/* Defines one routine under its name in each family. The rest are as for ENTRY, without `abi`. */
#define ENTRIES(plain, wide, wheel, wide_wheel, ...) \
    ENTRY(plain, __VA_ARGS__, .abi = ABI_LP64)       \
    ENTRY(wide, __VA_ARGS__, .abi = ABI_ILP64)       \
    ENTRY(wheel, __VA_ARGS__, .abi = ABI_WHEEL)      \
    ENTRY(wide_wheel, __VA_ARGS__, .abi = ABI_WHEEL64)

static inline struct scalar scalar_read(const void *address, enum type type, bool is_real)
{
    size_t parts = type_is_complex(type) && !is_real ? 2 : 1;
    float singles[2] = {0};
    double doubles[2] = {0};
    if (!type_is_single(type)) {
        memcpy(doubles, address, parts * sizeof *doubles);
        return (struct scalar){doubles[0], doubles[1]};
    }
    memcpy(singles, address, parts * sizeof *singles);
    return (struct scalar){singles[0], singles[1]};
}

static inline int64_t integer_read(const void *address, bool wide)
{
    int32_t narrow = 0;
    int64_t whole = 0;
    if (wide)
        memcpy(&whole, address, sizeof whole);
    else
        memcpy(&narrow, address, sizeof narrow);
    return wide ? whole : narrow;
}

static inline int64_t frame_integer(const struct binding *binding, const struct frame *frame,
                                    int place)
{
    void *const *word = frame_word(frame, place);
    return integer_read(binding->entry->convention == FORTRAN ? *word : word, binding->wide);
}

/* A Fortran flag as an upper-case letter. */
static inline char letter_of(const char *flag)
{
    return (char)(*flag >= 'a' && *flag <= 'z' ? *flag - 'a' + 'A' : *flag);
}

/* It wraps around only for sizes that no machine can hold. */
static inline uint64_t volume_of(int64_t m, int64_t n, int64_t k)
{
    return (uint64_t)m * (uint64_t)n * (uint64_t)k;
}
