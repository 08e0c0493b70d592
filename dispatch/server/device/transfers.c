/* One block of pinned memory, which only the thread that runs drivers touches. */
#include "server/device/transfers.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"

/* Most waits are for a few short kernels, and a nap would take longer than they do. */
#define SPIN_NS (500 * MICROSECOND)

enum { RANDOM_COUNT = RANDOM_ROWS * RANDOM_COLUMNS };

static struct pinned {
    char downloads[DOWNLOAD_ROOM_BYTES];
    char uploads[UPLOAD_ROOM_BYTES];
    float singles[RANDOM_COUNT];
    double doubles[RANDOM_COUNT];
    float complex_singles[2 * RANDOM_COUNT];
    double complex_doubles[2 * RANDOM_COUNT];
} * pinned;

static char *pinned_on_device;
static int64_t uploaded_bytes; /* since the last wait */

int transfers_start(void)
{
    void *memory =
        mmap(NULL, sizeof *pinned, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED || !(pinned_on_device = device->pin(memory, sizeof *pinned)))
        return -ENOMEM;
    pinned = memory;
    return 0;
}

/* If the device hangs, the engine ends the process. */
static int stream_await(void)
{
    static uint32_t marks;
    int error = device->mark(STREAM_SOLVER, ++marks);
    for (int64_t start_ns = clock_now_ns(); !error && device->marked(STREAM_SOLVER) != marks;) {
        int64_t waited_ns = clock_now_ns() - start_ns;
        if (waited_ns < SPIN_NS)
            spin_politely(waited_ns);
        else
            clock_nap(10 * MICROSECOND);
    }
    return error;
}

bool transfers_await(struct sequence *sequence)
{
    if (sequence->has_queued) {
        int error = stream_await();
        sequence->error = error ? error : sequence->error;
        sequence->has_queued = false;
        uploaded_bytes = 0;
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
        device->copy(STREAM_SOLVER, &(struct transfer){host, view.matrix.data, host_rows * bytes,
                                                       view.matrix.ld * bytes, view.rows * bytes,
                                                       view.cols, upload});
}

const char *view_download(struct sequence *sequence, struct view view, int64_t offset)
{
    view_transfer(sequence, view, pinned->downloads + offset, view.rows, false);
    return pinned->downloads + offset;
}

void bytes_download(struct sequence *sequence, void *host, char *on_device, int64_t bytes)
{
    int64_t words = bytes / type_bytes(F32);
    const char *arrived =
        view_download(sequence, (struct view){F32, words, 1, {on_device, words}}, 0);
    if (transfers_await(sequence))
        memcpy(host, arrived, (size_t)bytes);
}

char *upload_room(struct sequence *sequence, struct view view)
{
    int64_t bytes = round_up(view.rows * view.cols * type_bytes(view.type), 64);
    if (!sequence_is_live(sequence) ||
        (uploaded_bytes + bytes > UPLOAD_ROOM_BYTES && !transfers_await(sequence)))
        return NULL;
    uploaded_bytes += bytes;
    return pinned->uploads + uploaded_bytes - bytes;
}

void view_upload(struct sequence *sequence, struct view view, char *room)
{
    view_transfer(sequence, view, room, view.rows, true);
}

/* From a hash of the position. */
static double random_at(int64_t row, int64_t col)
{
    uint64_t bits = (uint64_t)(row * RANDOM_COLUMNS + col + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return ((double)(bits >> 40) + 0.5 - 0x1p23) * 0x1p-23 * 1.7320508;
}

static char *random_of(const struct sequence *sequence, enum type type)
{
    static bool are_made;
    for (int i = 0; sequence_is_live(sequence) && !are_made && i < RANDOM_COUNT; i++) {
        double value = random_at(i % RANDOM_ROWS, i / RANDOM_ROWS);
        pinned->doubles[i] = pinned->complex_doubles[2 * (size_t)i] = value;
        pinned->singles[i] = pinned->complex_singles[2 * (size_t)i] = (float)value;
    }
    if (sequence_is_live(sequence))
        are_made = true;
    void *const arrays[] = {[F32] = pinned->singles,
                            [F64] = pinned->doubles,
                            [C32] = pinned->complex_singles,
                            [C64] = pinned->complex_doubles};
    return arrays[type];
}

void view_upload_random(struct sequence *sequence, struct view view)
{
    view_transfer(sequence, view, random_of(sequence, view.type), RANDOM_ROWS, true);
}

struct view random_numbers(struct sequence *sequence, enum type type)
{
    char *on_device = pinned_on_device + (random_of(sequence, type) - (char *)pinned);
    return (struct view){type, RANDOM_COUNT, 1, {on_device, RANDOM_COUNT}};
}
