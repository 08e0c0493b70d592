/* The job's table, its shared memory, and the fingerprints that it is keyed by. */
#include <sched.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "base/sizes.h"
#include "client/job/fingerprint.h"
#include "client/job/segment.h"
#include "client/job/table.h"
#include "tests/support/fixture.h"

TestSuite(job_table, .timeout = 300);

enum { PROCESSES = 4 };

static uint64_t fingerprint_numbered(uint64_t number)
{
    return (number + 1) * UINT64_C(0x9e3779b97f4a7c15) ^ number >> 3;
}

static struct table_entry propose(struct job_table *table, uint64_t number, enum side_state state)
{
    return job_table_update(table, fingerprint_numbered(number),
                            (struct table_entry){state, (uint8_t)number});
}

static void *shared_make(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(memory, MAP_FAILED);
    return memory;
}

Test(job_table, the_first_to_settle_a_side_decides)
{
    static struct job_table table;
    cr_assert_eq(propose(&table, 1, STATE_UNKNOWN).state, STATE_UNKNOWN);
    cr_assert_eq(propose(&table, 1, STATE_TRYING).state, STATE_TRYING);
    cr_assert_eq(propose(&table, 1, STATE_ON_CPU).state, STATE_ON_CPU);
    cr_assert_eq(propose(&table, 1, STATE_ON_GPU).state, STATE_ON_CPU);
    cr_assert_eq(propose(&table, 2, STATE_ON_GPU).state, STATE_ON_GPU);
    cr_assert_eq(propose(&table, 2, STATE_ON_CPU).state, STATE_ON_GPU);
    cr_assert_eq(propose(&table, 2, STATE_TRYING).detail, 2);
}

Test(job_table, a_table_that_has_wrapped_keeps_recent_and_repeated_calls)
{
    static struct job_table table;
    const uint64_t repeated = UINT64_C(1) << 40;
    propose(&table, repeated, STATE_ON_GPU);
    int lost = 0;
    for (uint64_t number = 0; number < UINT64_C(7) * TABLE_KEPT; number++) {
        propose(&table, number, STATE_ON_CPU);
        /* A look-up copies the entry to the current generation, which counts as making one. */
        if (number % 1000 == 0 && number > TABLE_KEPT)
            lost += propose(&table, number - TABLE_KEPT + 300, STATE_UNKNOWN).state != STATE_ON_CPU;
        if (number % (TABLE_KEPT - 300) == 0)
            lost += propose(&table, repeated, STATE_ON_CPU).state != STATE_ON_GPU;
    }
    cr_assert_eq(lost, 0);
    cr_assert_eq(propose(&table, 1, STATE_UNKNOWN).state, STATE_UNKNOWN);
}

/* The processes meet at a barrier every STRIDE calls, so that none lags by TABLE_KEPT entries. */
Test(job_table, processes_that_race_through_many_generations_agree)
{
    enum { CALLS = 6 * TABLE_KEPT, STRIDE = TABLE_KEPT / 8 };
    struct job_table *table = shared_make(sizeof *table);
    uint8_t(*sides)[CALLS] = shared_make(PROCESSES * sizeof *sides);
    _Atomic int *arrivals = shared_make(sizeof *arrivals);
    pid_t children[PROCESSES];
    for (int own = 0; own < PROCESSES; own++) {
        if ((children[own] = fork()))
            continue;
        for (int number = 0; number < CALLS; number++) {
            if (number % STRIDE == 0)
                for (++*arrivals; *arrivals < PROCESSES * (number / STRIDE + 1);)
                    sched_yield();
            sides[own][number] =
                (uint8_t)propose(table, (uint64_t)number, own % 2 ? STATE_ON_GPU : STATE_ON_CPU)
                    .state;
        }
        _exit(0);
    }
    for (int own = 0; own < PROCESSES; own++)
        spawned_must_succeed(children[own]);
    for (int own = 1; own < PROCESSES; own++)
        cr_assert_arr_eq(sides[own], sides[0], CALLS);
    cr_assert(memchr(sides[0], STATE_ON_GPU, CALLS) && memchr(sides[0], STATE_ON_CPU, CALLS));
}

Test(job_table, processes_that_arrive_at_once_get_one_segment)
{
    enum { ROUNDS = 200, BYTES = 12345 };
    uint64_t id = (uint64_t)getpid() << 32;
    _Atomic int *arrivals = shared_make(sizeof *arrivals);
    pid_t children[PROCESSES];
    for (int own = 0; own < PROCESSES; own++) {
        if ((children[own] = fork()))
            continue;
        bool were_apart = false;
        for (int round = 1; round <= ROUNDS; round++) {
            _Atomic uint64_t *words = segment_attach(id + (uint64_t)round, BYTES);
            words[1]++;
            for (++*arrivals; *arrivals < PROCESSES * round;)
                sched_yield();
            were_apart |= words[1] != PROCESSES;
            shmdt((void *)words);
        }
        _exit(were_apart);
    }
    for (int own = 0; own < PROCESSES; own++)
        spawned_must_succeed(children[own]);
}

enum { ORDER = 40 };

/* All that zhemm may not read holds `junk`. */
static uint64_t hermitian_fingerprint(int64_t ld, double junk, double scale)
{
    static double complex a[2 * ORDER * ORDER], b[2 * ORDER * ORDER], c[2 * ORDER * ORDER];
    for (int i = 0; i < LENGTH(a); i++)
        a[i] = b[i] = c[i] = junk + junk * I;
    for (int col = 0; col < ORDER; col++) {
        for (int row = 0; row < ORDER; row++) {
            b[row + col * ld] = row - col;
            if (row >= col)
                a[row + col * ld] = scale * (row + col) + (row == col ? junk : 1) * I;
        }
    }
    return fingerprint_of(&(struct call){
        OP_HEMM, C64, .side = 'L', .uplo = 'L', .m = ORDER, .n = ORDER, .k = ORDER, .alpha = {1, 0},
        .matrix = {{(char *)a, ld}, {(char *)b, ld}, {(char *)c, ld}}});
}

Test(job_table, a_fingerprint_has_only_what_the_routine_reads)
{
    cr_assert_eq(hermitian_fingerprint(ORDER, 7, 1), hermitian_fingerprint(ORDER + 9, 8, 1));
    cr_assert_neq(hermitian_fingerprint(ORDER, 7, 1), hermitian_fingerprint(ORDER, 7, 2));
}
