/* Records a timeline of calls. Every process adds its spans to one file, under a lock, and leaves
 * it a whole JSON array. */
#include "client/report/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/log.h"
#include "settings/settings.h"

#define OPENING "[\n{\"name\":\"blasmux\",\"ph\":\"M\",\"pid\":0,\"args\":{}}"
#define CLOSING "\n]\n"
#define FLUSH_BYTES (4 * MIB)
/* The wait for the file's lock is bounded, since a stopped process may hold it. */
#define LOCK_TIMEOUT_NS SECOND

enum { LONGEST_EVENT_BYTES = 2048 };

static const char *const stage_names[STAGE_COUNT] = {"call",   "pack",     "upload",
                                                     "kernel", "download", "unpack"};
static atomic_bool given_up;

/* Returns the offset at which the last whole event ends, or -1 if none is found. That is just
 * before CLOSING, unless a writer was killed. */
static off_t events_end(int fd, off_t size)
{
    char tail[LONGEST_EVENT_BYTES + 1] = "";
    off_t start = max64(size - LONGEST_EVENT_BYTES, 0);
    ssize_t length = pread(fd, tail, (size_t)(size - start), start);
    /* A line ends only between events, since a string has its line ends escaped. */
    for (ssize_t at = length - 1; at >= 0; at--)
        if (strncmp(tail + at, "}\n", 2) == 0 || strncmp(tail + at, "},\n", 3) == 0)
            return start + at + 1;
    return start == 0 && length > 0 ? (off_t)strlen(OPENING) : -1;
}

/* Replaces the file from `offset` on by the text. Returns 0 or -errno. A duplicate of the
 * descriptor is closed, since NFS reports a full disk only at close. */
static int tail_replace(int fd, off_t offset, const char *text, size_t bytes)
{
    lseek(fd, offset, SEEK_SET);
    int error = log_put(fd, text, bytes);
    if (error || ftruncate(fd, offset + (off_t)bytes) != 0)
        return error ? error : -errno;
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && close(copy) != 0 ? -errno : 0;
}

/* Adds the text's events to the file, under its lock. Returns NULL, or why that failed. A failure
 * restores the file's old ending, which needs no new space on the disk. */
static const char *file_extend(int fd, const char *path, const char *text, size_t bytes)
{
    for (struct stopwatch stopwatch = stopwatch_start(); flock(fd, LOCK_EX | LOCK_NB) != 0;
         clock_nap(100 * MICROSECOND))
        if (errno != EWOULDBLOCK || stopwatch_tick(&stopwatch, clock_now_ns()) > LOCK_TIMEOUT_NS)
            return "it cannot be locked";
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return "it is not a plain file";
    int error = file.st_size ? 0 : tail_replace(fd, 0, OPENING CLOSING, strlen(OPENING CLOSING));
    if (error) {
        unlink(path);
        return strerror(-error);
    }
    char head[sizeof OPENING] = "";
    off_t end = events_end(fd, lseek(fd, 0, SEEK_END));
    if (pread(fd, head, strlen(OPENING), 0) < 0 || strcmp(head, OPENING) != 0 || end < 0)
        return "it holds something other than a blasmux trace";
    error = tail_replace(fd, end, text, bytes);
    if (error && ftruncate(fd, end + (off_t)strlen(CLOSING)) == 0)
        tail_replace(fd, end, CLOSING, strlen(CLOSING));
    return error ? strerror(-error) : NULL;
}

static void trace_flush(struct trace *trace)
{
    const char *path = settings_get()->trace;
    fputs(CLOSING, trace->out);
    fclose(trace->out);
    trace->out = NULL;
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    const char *fault = fd < 0 ? strerror(errno) : file_extend(fd, path, trace->text, trace->bytes);
    if (fd >= 0) {
        flock(fd, LOCK_UN); /* a child of fork may share the descriptor */
        close(fd);
    }
    free(trace->text);
    if (fault && !atomic_exchange(&given_up, true))
        log_write(LOG_WARN, "BLASMUX_TRACE: nothing more is written to %s: %s", path, fault);
}

void trace_begin(struct trace *trace, const struct call *call)
{
    trace->out = NULL;
    if (!*settings_get()->trace || given_up)
        return;
    *trace = (struct trace){.start_ns = clock_now_ns()};
    trace->out = open_memstream(&trace->text, &trace->bytes);
    routine_name(call->routine, call->type, trace->routine);
    if (!trace->out)
        return;
    fprintf(trace->out,
            ",\n{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":%d,\"args\":{\"name\":", getpid());
    json_string(trace->out, program_invocation_short_name);
    fputs("}}", trace->out);
}

/* Returns the first row of the timeline that is free at the span's start. Spans on one row may not
 * overlap, and copy threads work on several pieces at once. */
static int64_t host_row(struct trace *trace, struct span span)
{
    int64_t row = 0;
    while (row < TRACE_HOST_ROWS - 1 && trace->row_free_ns[row] > span.start_ns)
        row++;
    trace->row_free_ns[row] = span.end_ns;
    return row;
}

void trace_span(struct trace *trace, enum stage stage, struct span span)
{
    if (!trace->out)
        return;
    bool on_host = stage == STAGE_PACK || stage == STAGE_UNPACK;
    int64_t row = on_host ? host_row(trace, span) : span.stream & 127;
    int64_t track = (syscall(SYS_gettid) % 10000 * STAGE_COUNT + (int)stage) * 1000L + row;
    if (!trace->named[stage][row])
        fprintf(trace->out,
                ",\n{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":%d,\"tid\":%" PRId64
                ",\"args\":{\"name\":\"%d %s %" PRId64 "\"}}",
                getpid(), track, (int)stage, stage_names[stage], row);
    trace->named[stage][row] = true;
    int64_t start = max64(span.start_ns, 0);
    int64_t length = max64(span.end_ns - start, 0);
    fprintf(trace->out,
            ",\n{\"name\":\"%s\",\"cat\":\"%s\",\"ph\":\"X\",\"pid\":%d,\"tid\":%" PRId64
            ",\"ts\":%" PRId64 ".%03d,\"dur\":%" PRId64 ".%03d}",
            stage_names[stage], trace->routine, getpid(), track, start / 1000, (int)(start % 1000),
            length / 1000, (int)(length % 1000));
    if (ftell(trace->out) > FLUSH_BYTES) {
        trace_flush(trace);
        trace->out = given_up ? NULL : open_memstream(&trace->text, &trace->bytes);
    }
}

void trace_end(struct trace *trace)
{
    if (trace->out)
        trace_span(trace, STAGE_CALL, (struct span){trace->start_ns, clock_now_ns()});
    if (trace->out)
        trace_flush(trace);
}
