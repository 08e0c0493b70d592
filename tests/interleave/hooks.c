/* Stops a thread just before one of its accesses to shared memory.
 *
 * The product's code is compiled for ThreadSanitizer, which instruments every load, store and
 * atomic operation with a function call. This file replaces ThreadSanitizer's runtime, so no access
 * has to be annotated and none is missed. The linker's --wrap sends mmap, munmap, memcpy and memset
 * here too. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "settings/settings.h"
#include "tests/interleave/control.h"

#define PAUSE_NS (10 * MILLISECOND)
/* Declares a function under the name that the compiler or the linker calls it by. */
#define HOOK(name, symbol, result, ...)        \
    result name(__VA_ARGS__) __asm__(#symbol); \
    result name(__VA_ARGS__)
#define ACCESS(address) access_note((uintptr_t)(address), __builtin_return_address(0))

enum { MAX_MAPPINGS = 64 };

extern const char file_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
void *real_mmap(void *, size_t, int, int, int, off_t) __asm__("__real_mmap");
int real_munmap(void *, size_t) __asm__("__real_munmap");
void *real_memcpy(void *, const void *, size_t) __asm__("__real_memcpy");
void *real_memset(void *, int, size_t) __asm__("__real_memset");

static struct control *control;
static enum party party;
static struct mapping {
    _Atomic uintptr_t start, end;
} mappings[MAX_MAPPINGS];
static _Atomic int mappings_used;

HOOK(hooks_start, __tsan_init, void, void)
{
    if (control)
        return;
    const char *path = getenv("INTERLEAVE_CONTROL");
    if (!path)
        abort();
    int fd = open(path, O_RDWR);
    control = real_mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    party = strcmp(program_invocation_short_name, "blasmuxd") == 0 ? PARTY_SERVER : PARTY_CLIENT;
}

HOOK(mapping_add, __wrap_mmap, void *, void *at, size_t bytes, int protection, int flags, int fd,
     off_t offset)
{
    void *memory = real_mmap(at, bytes, protection, flags, fd, offset);
    if (memory == MAP_FAILED || !(flags & MAP_SHARED))
        return memory;
    for (int i = 0; i < MAX_MAPPINGS; i++) {
        int used = i;
        uintptr_t none = 0;
        atomic_compare_exchange_strong(&mappings_used, &used, i + 1);
        if (atomic_compare_exchange_strong(&mappings[i].start, &none, (uintptr_t)memory)) {
            mappings[i].end = (uintptr_t)memory + bytes;
            return memory;
        }
    }
    abort();
}

HOOK(mapping_remove, __wrap_munmap, int, void *at, size_t bytes)
{
    for (int i = 0; i < mappings_used; i++)
        if (mappings[i].start == (uintptr_t)at)
            mappings[i].start = mappings[i].end = 0;
    return real_munmap(at, bytes);
}

static bool address_is_shared(uintptr_t address)
{
    for (int i = 0; i < mappings_used; i++)
        if (address >= mappings[i].start && address < mappings[i].end)
            return true;
    return false;
}

/* Counts a visit in `sites`, a hash table with linear probing. */
static void site_count(uint32_t offset)
{
    for (uint32_t i = offset;; i++) {
        struct site *site = &control->sites[party][i % MAX_SITES];
        uint32_t found = 0;
        if (atomic_compare_exchange_strong(&site->offset, &found, offset) || found == offset) {
            site->visits++;
            return;
        }
    }
}

/* Takes the trial's action. A stop also ends when the client's call does, so a server that has
 * outlasted one call resumes during the next. */
static void thread_stop(void)
{
    uint32_t calls = control->calls_ended;
    control->server_is_held = control->rival_is_held = false;
    if (control->action == ACTION_DIE)
        kill(getpid(), SIGKILL);
    int64_t end_ns = clock_now_ns() +
                     (control->action == ACTION_PAUSE ? PAUSE_NS : 2 * settings_get()->timeout_ns);
    while (clock_now_ns() < end_ns && control->calls_ended == calls)
        clock_nap(MILLISECOND / 4);
}

static void access_note(uintptr_t address, const char *caller)
{
    if (!control || !control->armed || !address_is_shared(address) ||
        (control->rival_pid && control->rival_pid == getpid()))
        return;
    int error = errno;
    while (party == PARTY_SERVER && control->server_is_held)
        clock_nap(MILLISECOND / 4);
    uint32_t offset = (uint32_t)(caller - file_start);
    if (!control->offset)
        site_count(offset);
    else if (control->party == party && control->offset == offset && --control->visits_left == 0)
        thread_stop();
    errno = error;
}

HOOK(bytes_copy, __wrap_memcpy, void *, void *to, const void *from, size_t bytes)
{
    ACCESS(address_is_shared((uintptr_t)to) ? to : from);
    return real_memcpy(to, from, bytes);
}

HOOK(bytes_set, __wrap_memset, void *, void *to, int value, size_t bytes)
{
    ACCESS(to);
    return real_memset(to, value, bytes);
}

HOOK(fence, __tsan_atomic_thread_fence, void, void)
{
    atomic_thread_fence(memory_order_seq_cst);
}

/* The hooks omit trailing arguments that they do not need, such as a length or a memory order. */
#define PLAIN(size)                                                   \
    HOOK(read_##size, __tsan_read##size, void, const void *address)   \
    {                                                                 \
        ACCESS(address);                                              \
    }                                                                 \
    HOOK(write_##size, __tsan_write##size, void, const void *address) \
    {                                                                 \
        ACCESS(address);                                              \
    }

#define CHANGE(bits, verb)                                            \
    HOOK(verb##_##bits, __tsan_atomic##bits##_##verb, uint##bits##_t, \
         _Atomic uint##bits##_t *word, uint##bits##_t value)          \
    {                                                                 \
        ACCESS(word);                                                 \
        return atomic_##verb(word, value);                            \
    }

#define SWAP(bits, strength)                                                           \
    HOOK(strength##_##bits, __tsan_atomic##bits##_compare_exchange_##strength, bool,   \
         _Atomic uint##bits##_t *word, uint##bits##_t *expected, uint##bits##_t value) \
    {                                                                                  \
        ACCESS(word);                                                                  \
        return atomic_compare_exchange_strong(word, expected, value);                  \
    }

#define ATOMIC(bits)                                                                            \
    HOOK(load_##bits, __tsan_atomic##bits##_load, uint##bits##_t, _Atomic uint##bits##_t *word) \
    {                                                                                           \
        ACCESS(word);                                                                           \
        return *word;                                                                           \
    }                                                                                           \
    HOOK(store_##bits, __tsan_atomic##bits##_store, void, _Atomic uint##bits##_t *word,         \
         uint##bits##_t value)                                                                  \
    {                                                                                           \
        ACCESS(word);                                                                           \
        *word = value;                                                                          \
    }                                                                                           \
    CHANGE(bits, exchange)                                                                      \
    CHANGE(bits, fetch_add)                                                                     \
    CHANGE(bits, fetch_sub)                                                                     \
    CHANGE(bits, fetch_or)                                                                      \
    CHANGE(bits, fetch_and)                                                                     \
    SWAP(bits, strong)                                                                          \
    SWAP(bits, weak)

PLAIN(1)
PLAIN(2)
PLAIN(4)
PLAIN(8)
PLAIN(16)
PLAIN(_range)
ATOMIC(8)
ATOMIC(16)
ATOMIC(32)
ATOMIC(64)
