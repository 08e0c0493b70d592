/* The loops that pack and commit matrix columns. One core's copy rate is set by how many cache
 * misses it has outstanding. So the loops work on a group of columns at once, and prefetch well
 * ahead, on into the next group. */
#include "client/copy/column.h"

#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "base/sizes.h"

/* A line is a cache line in this file. The prefetch distance is shared among a group's columns. */
enum { LINE_BYTES = 64, STRIDE_BYTES = 2 * LINE_BYTES, PREFETCH_BYTES = 2048 };

typedef float singles __attribute__((vector_size(LINE_BYTES), aligned(1), may_alias));
typedef double doubles __attribute__((vector_size(LINE_BYTES), aligned(1), may_alias));
typedef uint64_t words256 __attribute__((vector_size(LINE_BYTES / 2), aligned(1), may_alias));
typedef float loose_single __attribute__((aligned(1), may_alias));
typedef double loose_double __attribute__((aligned(1), may_alias));

#define INLINE static inline __attribute__((always_inline))

/* Returns the offset from a column's start to prefetch while offset `at` is copied. Past the
 * column's end it continues in the same column of the next group. */
INLINE int64_t prefetch_offset(const struct columns *c, int64_t at, int64_t pitch)
{
    at += min64(PREFETCH_BYTES / c->count, c->bytes);
    return at < c->bytes ? at : at - c->bytes + c->count * pitch;
}

/* A test for NaN and infinity in integer arithmetic, which raises no floating-point flag. Their
 * exponents are all ones, so adding 1 to the masked exponent carries into the sign bit. A 64-bit
 * word holds one double or two singles. */
#define EXPONENTS(single) ((single) ? UINT64_C(0x7f8000007f800000) : UINT64_C(0x7ff0000000000000))
#define EXPONENT_ONES(single) \
    ((single) ? UINT64_C(0x0080000000800000) : UINT64_C(0x0010000000000000))
#define SIGNS UINT64_C(0x8000000080000000)

/* Whether the columns are finite from byte offset `start` on. The compiler vectorises the inner
 * loop. */
INLINE bool finite_from(struct columns c, int64_t start)
{
    typedef uint64_t word __attribute__((aligned(1), may_alias));
    uint64_t sums = 0;
    for (int i = 0; i < c.count; i++) {
        const char *from = c.from + i * c.from_pitch;
        for (int64_t at = start / 8; at < c.bytes / 8; at++)
            sums |= (((const word *)from)[at] & EXPONENTS(c.single)) + EXPONENT_ONES(c.single);
        uint64_t last = 0;
        if (c.bytes % 8)
            memcpy(&last, from + c.bytes - 4, 4);
        sums |= (last & EXPONENTS(c.single)) + EXPONENT_ONES(c.single);
    }
    return !(sums & SIGNS);
}

/* Returns the distance in bytes to the next group of columns in `from`, or 0 if this write is not
 * to check that group. See `next_are_finite`. */
INLINE int64_t next_group_offset(const struct columns *c)
{
    return c->next_are_finite ? c->count * c->from_pitch : 0;
}

/* ORs the test for NaN and infinity of `bytes` bytes into *sums. */
INLINE void next_group_check(words256 *sums, const char *from, int bytes, bool single)
{
    for (int at = 0; at < bytes; at += (int)sizeof *sums)
        *sums |= (*(const words256 *)(from + at) & EXPONENTS(single)) + EXPONENT_ONES(single);
}

/* Checks the next group from byte offset `at` on, and sets *next_are_finite. `sums` covers the
 * bytes before `at`. */
INLINE void next_group_check_finish(struct columns c, const words256 *sums, int64_t at)
{
    c.from += next_group_offset(&c);
    if (c.next_are_finite)
        *c.next_are_finite =
            !(((*sums)[0] | (*sums)[1] | (*sums)[2] | (*sums)[3]) & SIGNS) && finite_from(c, at);
}

/* Copies with `line`, which writes one aligned cache line by non-temporal stores. */
INLINE void stream_with(struct columns c, void (*line)(char *to, const char *from))
{
    /* Each column's head, up to its first cache-line boundary in `to`, is copied by memcpy. */
    int64_t heads[COLUMNS_AT_ONCE];
    int64_t longest_head = 0;
    for (int i = 0; i < c.count; i++) {
        heads[i] = min64((int64_t)(-(uintptr_t)(c.to + i * c.to_pitch) % LINE_BYTES), c.bytes);
        longest_head = max64(longest_head, heads[i]);
        memcpy(c.to + i * c.to_pitch, c.from + i * c.from_pitch, (size_t)heads[i]);
    }
    int64_t at = 0;
    int64_t next = next_group_offset(&c);
    words256 sums = {0};
    for (; longest_head + at + STRIDE_BYTES <= c.bytes; at += STRIDE_BYTES) {
        int64_t later = next + prefetch_offset(&c, at, c.from_pitch);
        for (int i = 0; i < c.count; i++) {
            const char *from = c.from + i * c.from_pitch;
            char *to = c.to + i * c.to_pitch + heads[i] + at;
            __builtin_prefetch(from + later, 0, 2);
            __builtin_prefetch(from + later + LINE_BYTES, 0, 2);
            line(to, from + heads[i] + at);
            line(to + LINE_BYTES, from + heads[i] + at + LINE_BYTES);
            if (next)
                next_group_check(&sums, from + next + at, STRIDE_BYTES, c.single);
        }
    }
    next_group_check_finish(c, &sums, at);
    for (int i = 0; i < c.count; i++) {
        int64_t done = heads[i] + at;
        for (; done + LINE_BYTES <= c.bytes; done += LINE_BYTES)
            line(c.to + i * c.to_pitch + done, c.from + i * c.from_pitch + done);
        memcpy(c.to + i * c.to_pitch + done, c.from + i * c.from_pitch + done,
               (size_t)(c.bytes - done));
    }
}

/* to = beta * to + from in real arithmetic. With a Hermitian result's real beta, or a beta of 1, a
 * complex column is treated as a real column of twice the length. */
INLINE void update_real(struct columns c, bool single, double beta)
{
    int64_t at = 0;
    int64_t next = next_group_offset(&c);
    words256 sums = {0};
    for (; at + LINE_BYTES <= c.bytes; at += LINE_BYTES) {
        int64_t from_later = next + prefetch_offset(&c, at, c.from_pitch);
        int64_t to_later = prefetch_offset(&c, at, c.to_pitch);
        for (int i = 0; i < c.count; i++) {
            const char *from = c.from + i * c.from_pitch;
            char *to = c.to + i * c.to_pitch;
            __builtin_prefetch(from + from_later, 0, 2);
            __builtin_prefetch(to + to_later, 0, 2);
            if (next)
                next_group_check(&sums, from + next + at, LINE_BYTES, single);
            if (single)
                *(singles *)(to + at) =
                    (float)beta * *(singles *)(to + at) + *(const singles *)(from + at);
            else
                *(doubles *)(to + at) =
                    beta * *(doubles *)(to + at) + *(const doubles *)(from + at);
        }
    }
    next_group_check_finish(c, &sums, at);
    for (int i = 0; i < c.count; i++) {
        for (int64_t tail = at; tail < c.bytes; tail += single ? 4 : 8) {
            const char *from = c.from + i * c.from_pitch + tail;
            char *to = c.to + i * c.to_pitch + tail;
            if (single)
                *(loose_single *)to =
                    (float)beta * *(loose_single *)to + *(const loose_single *)from;
            else
                *(loose_double *)to = beta * *(loose_double *)to + *(const loose_double *)from;
        }
    }
}

#ifdef __x86_64__
#define AVX512 __attribute__((target("avx512f")))
#define AVX2 __attribute__((target("avx2")))

AVX512 INLINE void line_avx512(char *to, const char *from)
{
    _mm512_stream_si512((void *)to, _mm512_loadu_si512(from));
}

AVX2 INLINE void line_avx2(char *to, const char *from)
{
    _mm256_stream_si256((void *)to, _mm256_loadu_si256((const void *)from));
    _mm256_stream_si256((void *)(to + 32), _mm256_loadu_si256((const void *)(from + 32)));
}

AVX512 static void stream_avx512(const struct columns *columns)
{
    stream_with(*columns, line_avx512);
}

AVX2 static void stream_avx2(const struct columns *columns)
{
    stream_with(*columns, line_avx2);
}

AVX512 static void update_avx512(const struct columns *columns, bool single, double beta)
{
    update_real(*columns, single, beta);
}

AVX2 static void update_avx2(const struct columns *columns, bool single, double beta)
{
    update_real(*columns, single, beta);
}

AVX512 static bool finite_avx512(const struct columns *columns)
{
    return finite_from(*columns, 0);
}

AVX2 static bool finite_avx2(const struct columns *columns)
{
    return finite_from(*columns, 0);
}
#endif

enum vectors column_vectors(void)
{
#ifdef __x86_64__
    /* This may run before the constructor that initialises __builtin_cpu_supports. */
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512f"))
        return VECTORS_AVX512;
    if (__builtin_cpu_supports("avx2"))
        return VECTORS_AVX2;
#endif
    return VECTORS_PLAIN;
}

void columns_copy(const struct columns *columns)
{
    for (int i = 0; i < columns->count; i++)
        memcpy(columns->to + i * columns->to_pitch, columns->from + i * columns->from_pitch,
               (size_t)columns->bytes);
}

void columns_stream(const struct columns *columns)
{
    switch (columns->vectors) {
#ifdef __x86_64__
    case VECTORS_AVX512:
        stream_avx512(columns);
        break;
    case VECTORS_AVX2:
        stream_avx2(columns);
        break;
#endif
    default:
        columns_copy(columns);
    }
}

void column_fence(void)
{
#ifdef __x86_64__
    /* A release store does not order earlier non-temporal stores, but sfence does. */
    _mm_sfence();
#endif
}

static void update_complex_singles(loose_single *restrict to, const loose_single *restrict from,
                                   int64_t count, float re, float im)
{
    for (int64_t i = 0; i < count; i += 2) {
        float real = re * to[i] - im * to[i + 1] + from[i];
        to[i + 1] = re * to[i + 1] + im * to[i] + from[i + 1];
        to[i] = real;
    }
}

static void update_complex_doubles(loose_double *restrict to, const loose_double *restrict from,
                                   int64_t count, double re, double im)
{
    for (int64_t i = 0; i < count; i += 2) {
        double real = re * to[i] - im * to[i + 1] + from[i];
        to[i + 1] = re * to[i + 1] + im * to[i] + from[i + 1];
        to[i] = real;
    }
}

static void update_complex(const struct columns *c, bool single, struct scalar beta)
{
    for (int i = 0; i < c->count; i++) {
        const char *from = c->from + i * c->from_pitch;
        char *to = c->to + i * c->to_pitch;
        if (single)
            update_complex_singles((loose_single *)to, (const loose_single *)from, c->bytes / 4,
                                   (float)beta.re, (float)beta.im);
        else
            update_complex_doubles((loose_double *)to, (const loose_double *)from, c->bytes / 8,
                                   beta.re, beta.im);
    }
}

void columns_update(const struct columns *columns, enum type type, struct scalar beta)
{
    bool single = type_is_single(type);
    if (type_is_complex(type) && !scalar_is(beta, 1))
        update_complex(columns, single, beta);
#ifdef __x86_64__
    else if (columns->vectors == VECTORS_AVX512)
        update_avx512(columns, single, beta.re);
    else if (columns->vectors == VECTORS_AVX2)
        update_avx2(columns, single, beta.re);
#endif
    else
        update_real(*columns, single, beta.re);
}

bool columns_are_finite(const struct columns *columns)
{
#ifdef __x86_64__
    if (columns->vectors == VECTORS_AVX512)
        return finite_avx512(columns);
    if (columns->vectors == VECTORS_AVX2)
        return finite_avx2(columns);
#endif
    return finite_from(*columns, 0);
}

uint32_t column_exponent(const char *from, int64_t bytes, bool single)
{
    typedef int32_t word __attribute__((aligned(1), may_alias));
    const word *words = (const word *)from;
    int32_t largest = 0;
    /* A double's exponent is in its second 32-bit word, on a little-endian processor. */
    for (int64_t i = 0; single && i < bytes / 4; i++)
        largest = (words[i] & INT32_MAX) > largest ? words[i] & INT32_MAX : largest;
    for (int64_t i = 1; !single && i < bytes / 4; i += 2)
        largest = (words[i] & INT32_MAX) > largest ? words[i] & INT32_MAX : largest;
    return (uint32_t)largest >> (single ? 23 : 20);
}

uint32_t column_exponent_of_numbers(const char *from, int64_t bytes, bool single)
{
    const int32_t quiet = single ? 0x7fc00000 : 0x7ff80000;
    int32_t largest = 0;
    for (int64_t at = single ? 0 : 4; at < bytes; at += single ? 4 : 8) {
        int32_t top = 0;
        memcpy(&top, from + at, sizeof top);
        top &= INT32_MAX;
        largest = top > largest && top < quiet ? top : largest;
    }
    return (uint32_t)largest >> (single ? 23 : 20);
}
