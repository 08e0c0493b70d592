/* Each solver has a bounce buffer in pinned memory, which only its thread touches. */
#include "server/device/transfers.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"

/* Most waits are for a few short kernels, and a nap would take longer than they do. */
#define SPIN_NS (500 * MICROSECOND)

enum { RANDOM_COUNT = RANDOM_ROWS * RANDOM_COLUMNS };

static struct random_table {
    float singles[RANDOM_COUNT];
    double doubles[RANDOM_COUNT];
    float complex_singles[2 * RANDOM_COUNT];
    double complex_doubles[2 * RANDOM_COUNT];
} * table;

static char *table_on_device;

static struct bounce_buffer {
    struct {
        char downloads[DOWNLOAD_BUFFER_BYTES];
        char uploads[UPLOAD_BUFFER_BYTES];
    } * pinned;
    int64_t uploaded_bytes; /* of `uploads` that are in use until the next wait */
    uint32_t marks;
} buffers[SOLVERS];

static struct bounce_buffer *buffer_of(int stream)
{
    return &buffers[stream - STREAM_SOLVER];
}

static void *pinned_make(int64_t bytes, char **on_device)
{
    void *memory =
        mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    if ((*on_device = device->pin(memory, bytes)))
        return memory;
    munmap(memory, (size_t)bytes);
    return NULL;
}

int transfers_start(void)
{
    table = pinned_make(sizeof *table, &table_on_device);
    return table ? 0 : -ENOMEM;
}

int transfers_open(int stream)
{
    struct bounce_buffer *buffer = buffer_of(stream);
    if (!buffer->pinned)
        buffer->pinned = pinned_make(sizeof *buffer->pinned, &(char *){NULL});
    return buffer->pinned ? 0 : -ENOMEM;
}

/* Waits for all work on the stream. It needs no timeout: if the device hangs, the engine ends the
 * process. */
static int stream_await(int stream)
{
    uint32_t mark = ++buffer_of(stream)->marks;
    int error = device->mark(stream, mark);
    for (int64_t start_ns = clock_now_ns(); !error && device->marked(stream) != mark;) {
        int64_t waited_ns = clock_now_ns() - start_ns;
        if (waited_ns < SPIN_NS)
            spin_or_yield(waited_ns);
        else
            clock_nap(10 * MICROSECOND);
    }
    return error;
}

bool transfers_await(struct sequence *sequence)
{
    if (sequence->has_queued) {
        int error = stream_await(sequence->stream);
        sequence->error = error ? error : sequence->error;
        sequence->has_queued = false;
        buffer_of(sequence->stream)->uploaded_bytes = 0;
    }
    return sequence_is_live(sequence);
}

static void view_transfer(struct sequence *sequence, struct view view, char *host,
                          int64_t host_rows, bool upload)
{
    int64_t bytes = type_bytes(view.type);
    if (!sequence_is_live(sequence) || !view.rows || !view.cols)
        return;
    sequence->has_queued = true;
    sequence->error =
        device->copy(sequence->stream, &(struct transfer){host, view.matrix.data, host_rows * bytes,
                                                          view.matrix.ld * bytes, view.rows * bytes,
                                                          view.cols, upload});
}

const char *view_download(struct sequence *sequence, struct view view, int64_t offset)
{
    char *place = buffer_of(sequence->stream)->pinned->downloads + offset;
    view_transfer(sequence, view, place, view.rows, false);
    return place;
}

void bytes_download(struct sequence *sequence, void *host, char *on_device, int64_t bytes)
{
    int64_t words = bytes / type_bytes(F32);
    const char *arrived =
        view_download(sequence, (struct view){F32, words, 1, {on_device, words}}, 0);
    if (transfers_await(sequence))
        memcpy(host, arrived, (size_t)bytes);
}

char *upload_buffer_reserve(struct sequence *sequence, struct view view)
{
    int64_t bytes = round_up(view.rows * view.cols * type_bytes(view.type), 64);
    struct bounce_buffer *buffer = buffer_of(sequence->stream);
    if (!sequence_is_live(sequence) ||
        (buffer->uploaded_bytes + bytes > UPLOAD_BUFFER_BYTES && !transfers_await(sequence)))
        return NULL;
    buffer->uploaded_bytes += bytes;
    return buffer->pinned->uploads + buffer->uploaded_bytes - bytes;
}

void view_upload(struct sequence *sequence, struct view view, char *buffer)
{
    view_transfer(sequence, view, buffer, view.rows, true);
}

/* A counter-based generator: a hash of the position, scaled to (-sqrt(3), sqrt(3)) for variance
 * 1. */
static double random_at(int64_t row, int64_t col)
{
    uint64_t bits = (uint64_t)(row * RANDOM_COLUMNS + col + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return ((double)(bits >> 40) + 0.5 - 0x1p23) * 0x1p-23 * 1.7320508;
}

static void table_fill(void)
{
    for (int i = 0; i < RANDOM_COUNT; i++) {
        double value = random_at(i % RANDOM_ROWS, i / RANDOM_ROWS);
        table->doubles[i] = table->complex_doubles[2 * (size_t)i] = value;
        table->singles[i] = table->complex_singles[2 * (size_t)i] = (float)value;
    }
}

static char *random_of(enum type type)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, table_fill);
    void *const arrays[] = {[F32] = table->singles,
                            [F64] = table->doubles,
                            [C32] = table->complex_singles,
                            [C64] = table->complex_doubles};
    return arrays[type];
}

void view_upload_random(struct sequence *sequence, struct view view)
{
    view_transfer(sequence, view, random_of(view.type), RANDOM_ROWS, true);
}

struct view random_numbers(enum type type)
{
    char *on_device = table_on_device + (random_of(type) - (char *)table);
    return (struct view){type, RANDOM_COUNT, 1, {on_device, RANDOM_COUNT}};
}
