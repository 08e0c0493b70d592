/* Keeps the counts in a file, by mapping it where that is safe. A write to a mapping raises SIGBUS
 * if the file system cannot take it, as when a quota on Lustre runs out or another NFS client
 * removes the file. So on such systems the counts stay in `in_memory`, and are copied to the file
 * after calls. */
#include "client/report/counts_file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/sizes.h"
#include "client/host/kept_fd.h"
#include "client/host/memory.h"
#include "client/host/state.h"
#include "client/report/timer.h"
#include "settings/settings.h"

/* If the file is not mapped: copying COPIED_BYTES takes some microseconds. So the counts are copied
 * after each call that took COPIED_CALL_NS for each COPIED_BYTES of the file, and after shorter
 * calls once in COPY_INTERVAL_NS. */
#define COPIED_BYTES (64 * KIB)
#define COPIED_CALL_NS MILLISECOND
#define COPY_INTERVAL_NS (100 * MILLISECOND)

static struct counts in_memory;
static struct counts *_Atomic counts; /* the mapping or &in_memory; NULL until first use */
static pthread_once_t once = PTHREAD_ONCE_INIT;
static int64_t process_start_ns;
static bool is_disabled;
static char file_path[REPORT_PATH_BYTES];

static int64_t mapped_file_bytes; /* 0 unless the file is mapped, and can still grow */
static pthread_mutex_t rows_lock = PTHREAD_MUTEX_INITIALIZER;

static struct kept_fd copy_file;  /* the counts file, if it is written and not mapped */
static _Atomic int64_t copied_ns; /* when it was last written */
static atomic_bool is_copying;

bool report_directory_is_temporary(void)
{
    return strncmp(basename(settings_get()->report), RUN_DIRECTORY_PREFIX,
                   strlen(RUN_DIRECTORY_PREFIX)) == 0;
}

int report_file_create(const char *prefix, const char *suffix, char path[REPORT_PATH_BYTES])
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    snprintf(path, REPORT_PATH_BYTES, "%s/%s%.*s-%d-XXXXXX%s", settings_get()->report, prefix,
             (int)strcspn(host, "/"), host, getpid(), suffix);
    for (char *slash = path;
         !report_directory_is_temporary() && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    int fd = mkostemps(path, (int)strlen(suffix), O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

/* Whether this file system can always take a write to blocks that the file has already. */
static bool file_is_overwritten_in_place(int fd)
{
    enum { EXT4 = 0xef53, XFS = 0x58465342, TMPFS = 0x01021994, OVERLAY = 0x794c7630 };
    struct statfs system;
    return fstatfs(fd, &system) == 0 && (system.f_type == EXT4 || system.f_type == XFS ||
                                         system.f_type == TMPFS || system.f_type == OVERLAY);
}

/* The file's length for so many rows. It is kept short, since a program may fork thousands of
 * children that end by _exit, and each leaves its file. */
static int64_t file_bytes_for(int64_t rows)
{
    int64_t bytes =
        (int64_t)offsetof(struct counts, rows) + rows * (int64_t)sizeof(struct counts_row);
    return min64(round_up(bytes, max64(COUNTS_PIECE_BYTES, getpagesize())), sizeof(struct counts));
}

/* Makes the file, and returns its mapping, or else &in_memory. The file is written and not just
 * truncated to its length, so that its blocks are allocated. It is hidden, so that a script which
 * reads all of the directory finds only JSON. */
static struct counts *file_make(void)
{
    int fd = report_file_create(".", COUNTS_SUFFIX, file_path);
    int error = fd < 0 ? fd : log_put(fd, (const char *)&in_memory, (size_t)file_bytes_for(0));
    void *mapping = !error && file_is_overwritten_in_place(fd)
                        ? mmap(NULL, sizeof in_memory, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                        : MAP_FAILED;
    if (error) {
        log_write(LOG_INFO, "the counts will not outlast a signal: %s: %s", file_path,
                  strerror(-error));
        if (fd >= 0)
            unlink(file_path);
        *file_path = '\0';
    } else if (mapping == MAP_FAILED) {
        /* Above the standard streams, which the program may have started without. */
        copy_file = kept_fd_make(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    }
    if (fd >= 0)
        close(fd);
    mapped_file_bytes = mapping == MAP_FAILED ? 0 : file_bytes_for(0);
    return mapping == MAP_FAILED ? &in_memory : mapping;
}

/* Extends the mapped file with zeros, taken from the unused rows of `in_memory`. If the file cannot
 * grow, anonymous memory is mapped over the rest of the counts, so that writes there cannot raise
 * SIGBUS. */
static void file_grow(int64_t bytes)
{
    struct host_state saved = host_state_save();
    int fd = open(file_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    bool has_grown = fd >= 0 && log_put(fd, (const char *)in_memory.rows,
                                        (size_t)(bytes - mapped_file_bytes)) == 0;
    if (fd >= 0 && !has_grown && ftruncate(fd, mapped_file_bytes) != 0)
        log_write(LOG_INFO, "the counts will not outlast a signal: %s", file_path);
    if (fd >= 0)
        close(fd);
    if (!has_grown)
        (void)mmap((char *)counts + mapped_file_bytes, sizeof in_memory - (size_t)mapped_file_bytes,
                   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    mapped_file_bytes = has_grown ? bytes : 0;
    host_state_restore(saved);
}

int64_t counts_file_add_rows(int count)
{
    struct counts *own = counts_file_get();
    pthread_mutex_lock(&rows_lock);
    int64_t bytes = file_bytes_for(own->row_count + count);
    if (mapped_file_bytes && bytes > mapped_file_bytes)
        file_grow(bytes);
    int64_t number = (own->row_count += count) - 1;
    pthread_mutex_unlock(&rows_lock);
    return number;
}

static bool mapping_is_scalapack(uintptr_t start, uintptr_t end, const char *path)
{
    (void)start;
    (void)end;
    const char *name = strrchr(path, '/');
    return strncmp(name, "/lib", strlen("/lib")) == 0 && strstr(name, "scalapack") &&
           !strstr(name, "blasmux");
}

static bool mapping_is_pooling(uintptr_t start, uintptr_t end, const char *path)
{
    (void)start;
    (void)end;
    return strstr(path, "/libblasmux_scalapack.so") != NULL;
}

static void process_describe(struct counts *described)
{
    described->can_pool |= host_find_mapping(mapping_is_pooling);
    described->wall_ns = clock_now_ns() - process_start_ns;
    described->has_scalapack |= host_find_mapping(mapping_is_scalapack);
}

static void counts_open(void)
{
    struct host_state saved = host_state_save();
    const struct settings *settings = settings_get();
    counts_file_begin(false); /* another library's constructor may call before ours has run */
    memcpy(in_memory.magic, COUNTS_MAGIC, sizeof in_memory.magic);
    in_memory.pid = getpid();
    in_memory.rank = settings->job.rank;
    in_memory.ranks = settings->job.ranks;
    in_memory.start_ns = timer_calendar_ns(process_start_ns);
    in_memory.tf32 = (int32_t)settings->tf32;
    process_describe(&in_memory);
    counts = *settings->report == '/' && !is_disabled ? file_make() : &in_memory;
    host_state_restore(saved);
}

void counts_file_begin(bool is_child)
{
    if (is_child || !process_start_ns)
        process_start_ns = clock_now_ns();
    if (!is_child || !in_memory.pid)
        return;
    if (counts && counts != &in_memory)
        munmap(counts, sizeof in_memory);
    kept_fd_close(&copy_file);
    memset(&in_memory, 0, (size_t)file_bytes_for(in_memory.row_count));
    counts = NULL;
    once = (pthread_once_t)PTHREAD_ONCE_INIT;
    *file_path = '\0';
    mapped_file_bytes = 0;
    rows_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    copied_ns = 0;
    is_copying = false;
}

int64_t counts_file_process_start_ns(void)
{
    return process_start_ns;
}

struct counts *counts_file_get(void)
{
    if (!counts)
        pthread_once(&once, counts_open);
    return counts;
}

bool counts_file_is_open(void)
{
    return counts != NULL;
}

/* Writes the counts to their file, unless another thread is doing so. */
static void copy_write(int64_t now_ns)
{
    if (atomic_exchange(&is_copying, true))
        return;
    copied_ns = now_ns;
    struct host_state saved = host_state_save();
    if (kept_fd_is_ours(&copy_file) && lseek(copy_file.fd, 0, SEEK_SET) == 0)
        log_put(copy_file.fd, (const char *)&in_memory,
                (size_t)file_bytes_for(in_memory.row_count));
    host_state_restore(saved);
    is_copying = false;
}

void counts_file_note_call(int64_t start_ns, int64_t end_ns)
{
    atomic_store_explicit(&counts_file_get()->wall_ns, end_ns - process_start_ns,
                          memory_order_relaxed);
    if (!copy_file.inode)
        return;
    int64_t long_ns = COPIED_CALL_NS * divide_up(file_bytes_for(in_memory.row_count), COPIED_BYTES);
    if (end_ns - start_ns >= long_ns || end_ns - copied_ns >= COPY_INTERVAL_NS)
        copy_write(end_ns);
}

void counts_file_flush(void)
{
    if (counts && copy_file.inode)
        copy_write(clock_now_ns());
}

void counts_file_refresh(void)
{
    process_describe(counts_file_get());
}

/* The file is closed first, since NFS renames an open file instead of removing it. `is_copying`
 * stays set, so that no thread writes to the closed descriptor. */
void counts_file_remove(void)
{
    if (!atomic_exchange(&is_copying, true) && kept_fd_is_ours(&copy_file))
        close(copy_file.fd);
    if (*file_path)
        unlink(file_path);
}

void counts_file_disable(void)
{
    is_disabled = true;
}
