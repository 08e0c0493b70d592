/* Makes the probing calls. Every integer is passed in 64 bits. On a little-endian machine a library
 * with 32-bit integers reads only the low half, so a value with other bits in its high half tells
 * the two widths apart. */
#include "cpu/probe.h"

#include <string.h>

#include "base/sizes.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an integer's low half comes first");

typedef const void *in;

static const int64_t zero = 0;
static const int64_t one = 1;
/* A length that reads as 2 in 32 bits, and as negative in 64. For a negative length, level 1
 * returns 0 and reports no error. */
static const int64_t two_or_negative = -(INT64_C(1) << 32) + 2;
static const float singles[] = {1, 2};
static const double doubles[] = {1, 2};

/* The probe that this thread is making. `seeks_loop` is set during probe_loops, and `looped` once
 * the library has called back. */
static _Thread_local struct {
    struct provider *provider;
    bool seeks_loop, looped;
} probe;

static enum width width_by_isamax(cpu_function isamax)
{
    return ((int32_t(*)(in, in, in))isamax)(&two_or_negative, singles, &one) ? WIDTH_32 : WIDTH_64;
}

static enum width width_by_idamax(cpu_function idamax)
{
    return ((int32_t(*)(in, in, in))idamax)(&two_or_negative, doubles, &one) ? WIDTH_32 : WIDTH_64;
}

static enum width width_by_ddot(cpu_function ddot)
{
    double dot =
        ((double (*)(in, in, in, in, in))ddot)(&two_or_negative, doubles, &one, doubles, &one);
    return dot != 0 ? WIDTH_32 : WIDTH_64;
}

static enum width width_by_cblas_ddot(cpu_function ddot)
{
    double dot = ((double (*)(int64_t, in, int64_t, in, int64_t))ddot)(two_or_negative, doubles, 1,
                                                                       doubles, 1);
    return dot != 0 ? WIDTH_32 : WIDTH_64;
}

/* `word` was -1 before the library stored a small integer in it. A 32-bit store leaves the high
 * half set, and so the word negative. */
static enum width width_of_store(int64_t word)
{
    return word == -1 ? WIDTH_UNKNOWN : word < 0 ? WIDTH_32 : WIDTH_64;
}

static enum width width_by_ilaver(cpu_function ilaver)
{
    int64_t version[] = {-1, -1, -1};
    ((void (*)(void *, void *, void *))ilaver)(&version[0], &version[1], &version[2]);
    return width_of_store(version[0]);
}

static enum width width_by_dgetrf(cpu_function dgetrf)
{
    double a = 1;
    int64_t pivot = 0;
    int64_t info = -1;
    ((void (*)(in, in, void *, in, void *, void *))dgetrf)(&one, &one, &a, &one, &pivot, &info);
    return width_of_store(info);
}

static const struct {
    const char *name;
    enum width (*run)(cpu_function function);
} width_probes[] = {{"isamax_", width_by_isamax}, {"idamax_", width_by_idamax},
                    {"ddot_", width_by_ddot},     {"cblas_ddot", width_by_cblas_ddot},
                    {"ilaver_", width_by_ilaver}, {"dgetrf_", width_by_dgetrf}};

/* Goes through width_probes twice. The first pass uses only routines that the library itself
 * defines, since a dependency may have another width. */
static enum width width_find(struct provider *provider)
{
    enum width width = WIDTH_UNKNOWN;
    for (int attempt = 0; attempt < 2 * LENGTH(width_probes) && !width; attempt++) {
        int i = attempt % LENGTH(width_probes);
        union pointer found = {.function = provider_find(provider, width_probes[i].name)};
        if (found.function && (attempt > i || provider_at(found.data, ABI_LP64) == provider))
            width = width_probes[i].run(found.function);
    }
    return width;
}

enum width probe_width(struct provider *provider)
{
    if (provider->abi != ABI_LP64)
        return abi_is_wide(provider->abi) ? WIDTH_64 : WIDTH_32;
    if (!provider->was_probed) {
        probe.provider = provider;
        provider->width = width_find(provider);
        probe.provider = NULL;
        provider->was_probed = true;
    }
    return provider->width;
}

/* Reads sdot's result register as a double. If the library returned a float, the register's low
 * half holds the product, 4. */
static enum result_style singles_probe(cpu_function sdot)
{
    double whole =
        ((double (*)(in, in, in, in, in))sdot)(&one, singles + 1, &one, singles + 1, &one);
    float low = 0;
    memcpy(&low, &whole, sizeof low);
    return low == 4 ? RESULT_AS_IN_C : RESULT_F2C;
}

/* Under gfortran's convention `first` is read as n = 0, and is left alone. Under f2c's it receives
 * the result, a sum of no terms, which clears first[1]. */
static enum result_style complexes_probe(cpu_function zdotc)
{
    double first[] = {0, 1};
    ((void (*)(void *, in, in, in, in, in))zdotc)(first, &zero, &one, &one, &one, &one);
    return first[1] == 0 ? RESULT_F2C : RESULT_AS_IN_C;
}

struct conventions probe_conventions(struct provider *provider)
{
    struct conventions conventions = {probe_width(provider)};
    cpu_function sdot = provider_find(provider, "sdot_");
    cpu_function zdotc = provider_find(provider, "zdotc_");
    probe.provider = provider;
    conventions.singles = sdot ? singles_probe(sdot) : RESULT_UNKNOWN;
    conventions.complexes = zdotc ? complexes_probe(zdotc) : RESULT_UNKNOWN;
    probe.provider = NULL;
    return conventions;
}

bool probe_loops(struct provider *provider)
{
    cpu_function dgemm = provider_routine(provider, ROUTINE_GEMM, F64);
    double x = 0;
    probe.provider = provider;
    probe.seeks_loop = true;
    probe.looped = false;
    ((void (*)(in, in, in, in, in, in, in, in, in, in, in, in, in, size_t, size_t))dgemm)(
        "N", "N", &zero, &zero, &zero, &x, &x, &one, &x, &one, &x, &x, &one, 1, 1);
    probe.provider = NULL;
    probe.seeks_loop = false;
    return probe.looped;
}

struct provider *probe_in_progress(void)
{
    return probe.provider;
}

bool probe_note_reentry(void)
{
    probe.looped = probe.seeks_loop;
    return probe.looped;
}
