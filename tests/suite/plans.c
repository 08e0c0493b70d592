/* The planner, which is a pure function: calls too large to make are checked by their steps. */
#include "client/plan/planner.h"
#include "protocol/cost.h"
#include "routines/validate.h"
#include "server/check.h"
#include "tests/support/fixture.h"

SUITE(plans);

enum { MOST_STEPS = 1 << 20 };

/* The rates that a server measures on an H100, and those of a GPU with very slow kernels. */
static const struct rates h100 = {47, 53, 30, {60000, 60000, 60000, 60000}};
static const struct rates slow_kernels = {25, 25, 20, {500, 500, 500, 500}};

/* A sink that checks each step and adds up what the plan does. */
static struct audit {
    struct sink sink;
    struct bounds bounds;
    const struct plan *plan;
    double elements[QUEUE_COUNT];
    uint64_t kernels; /* the sum of a hash of each run, without its operands' offsets */
    uint32_t chain_start;
    uint32_t last_writers[PLAN_MAX_SLOTS]; /* for each output slot, the last run that wrote it */
} audit;

/* A simulated schedule: when each step would end if the three queues ran in parallel, each in
 * order. Copies go at the link's duplex rate, to which it falls while the host copies too. */
static double ends_ns[QUEUE_COUNT][MOST_STEPS];

static void step_schedule(enum queue queue, uint32_t number, const uint32_t after[QUEUE_COUNT],
                          double taken_ns)
{
    if (number >= MOST_STEPS)
        cr_assert_fail("too many steps");
    double start_ns = ends_ns[queue][number - 1];
    for (enum queue other = 0; other < QUEUE_COUNT; other++) {
        if (after[other] > audit.sink.count[other] || (other == queue && after[other] >= number))
            cr_assert_fail("a step follows one that is yet to come");
        start_ns = greater(start_ns, ends_ns[other][after[other]]);
    }
    ends_ns[queue][number] = start_ns + taken_ns;
}

/* The output slots come last in the grant. */
static uint32_t *last_writer_at(int64_t offset)
{
    return &audit.last_writers[(audit.plan->device_bytes - 1 - offset) /
                               audit.plan->slot_bytes[SLOT_OUTPUT]];
}

static void piece_audit(struct sink *sink, enum queue queue, const struct plan_piece *piece)
{
    double elements = (double)(piece->block.rows * piece->block.cols);
    audit.elements[queue] += elements;
    /* A panel's runs wait for its upload, and so for all that the upload waits for. */
    if (queue == QUEUE_UPLOAD && piece->operand == OPERAND_C &&
        piece->after[QUEUE_RUN] >= *last_writer_at(piece->device_offset))
        *last_writer_at(piece->device_offset) = 0;
    step_schedule(queue, sink->count[queue] + 1, piece->after,
                  elements * (double)type_bytes(audit.plan->call->type) / h100.duplex);
}

static void run_audit(struct sink *sink, const struct step *step)
{
    struct work work;
    const char *fault = check_step(step, QUEUE_RUN, &audit.bounds, &work);
    if (fault)
        cr_assert_fail("%s", fault);
    const struct wire_run *run = &step->run;
    uint64_t hash =
        (uint64_t)audit.plan->express + 2 * (uint64_t)run->op + (run->beta.re != 0 ? 64U : 0);
    const int32_t sizes[] = {run->m, run->n, run->k, run->ld[0], run->ld[1], run->ld[2]};
    for (int i = 0; i < LENGTH(sizes); i++)
        hash = (hash ^ hash >> 29) * 1000003 + (uint64_t)sizes[i];
    audit.kernels += hash;
    uint32_t number = sink->count[QUEUE_RUN];
    step_schedule(QUEUE_RUN, number, step->after, cost_kernel_ns(&h100, &work.call));

    uint32_t *writer = last_writer_at(step->run.offset[OPERAND_C]);
    audit.chain_start = step->begins_chain ? number : audit.chain_start;
    bool follows = *writer >= audit.chain_start || *writer <= step->after[QUEUE_RUN];
    if (!follows)
        cr_assert_fail("run %u may overtake run %u, which has the same output", number, *writer);
    *writer = number;
}

/* Plans the call and audits every step. Returns the number of leading slices, which is 0 if `rates`
 * is NULL. */
static int64_t plan_audit(struct call call, int64_t limit_bytes, int64_t memory_bytes,
                          const struct rates *rates, bool crowded)
{
    static const struct region regions[MAX_REGIONS];
    static char places[OPERAND_COUNT];
    struct plan plan;
    call_complete_dimensions(&call);
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++)
        call.matrix[operand] = (struct matrix){&places[operand], INT32_MAX};
    cr_assert(plan_tile(&plan, &call, limit_bytes));
    plan_arrange(&plan, memory_bytes);
    if (rates)
        plan_add_leading_slices(&plan, rates, memory_bytes, crowded);
    cr_assert_leq(plan.device_bytes, max64(memory_bytes, plan.least_bytes));
    audit = (struct audit){
        {piece_audit, run_audit, 4 * MIB}, {places, plan.device_bytes, regions}, &plan};
    plan_rewind(&plan, &audit.sink);
    while (plan_emit_part(&plan, &audit.sink))
        continue;
    audit.plan = NULL;
    if (!call_shape(&call, OPERAND_C).part)
        cr_assert_eq(audit.elements[QUEUE_DOWNLOAD], (double)(call.m * call.n));
    return plan.leading_slices;
}

static struct call cube(int64_t edge)
{
    return (struct call){OP_GEMM,   F64,       .trans_a = 'N', .trans_b = 'N',
                         .m = edge, .n = edge, .k = edge};
}

static double schedule_ns(void)
{
    return ends_ns[QUEUE_DOWNLOAD][audit.sink.count[QUEUE_DOWNLOAD]];
}

Test(plans, huge_calls_get_valid_plans_with_the_same_kernels_in_any_memory)
{
    unsigned seed = 1;
    int with_leading_slices = 0;
    for (int i = 0; i < 300; i++) {
        struct call call = {random_below(&seed, OP_TRSM + 1), .trans_a = 'N', .diag = 'N'};
        call.side = "LR"[random_below(&seed, 2)];
        call.uplo = "UL"[random_below(&seed, 2)];
        call.trans_b = "NT"[random_below(&seed, 2)];
        int64_t *sizes[] = {&call.m, &call.n, &call.k};
        for (int size = 0; size < 3; size++)
            *sizes[size] = 1 + random_below(&seed, 8U << random_below(&seed, 13));
        call.type = operations[call.op].conjugates ? C64 : random_below(&seed, TYPE_COUNT);
        int64_t limit_bytes = (2 * GIB) << random_below(&seed, 6);
        plan_audit(call, limit_bytes, limit_bytes >> random_below(&seed, 12), NULL, false);
        uint64_t kernels = audit.kernels;
        plan_audit(call, limit_bytes, limit_bytes, NULL, false);
        cr_assert_eq(audit.kernels, kernels, "call %d", i);
        double uploaded = audit.elements[QUEUE_UPLOAD];
        double downloaded = audit.elements[QUEUE_DOWNLOAD];
        with_leading_slices += plan_audit(call, limit_bytes, limit_bytes, &slow_kernels, false) > 0;
        cr_assert(audit.elements[QUEUE_UPLOAD] == uploaded &&
                  audit.elements[QUEUE_DOWNLOAD] == downloaded && audit.kernels == kernels);
    }
    cr_assert_gt(with_leading_slices, 0);
}

Test(plans, a_product_beyond_its_memory_resends_little)
{
    const double matrix = 16384.0 * 16384;
    plan_audit(cube(16384), 2 * GIB, 2 * GIB / 16 * 15, &h100, false);
    cr_assert_leq(audit.elements[QUEUE_UPLOAD], 2.75 * matrix);
}

Test(plans, leading_slices_shorten_the_kernels_wait_and_never_the_reverse)
{
    for (int64_t edge = 2048; edge <= 32768; edge += 2048) {
        double kernels_ns = cost_kernel_ns(&h100, (struct call[]){cube(edge)});
        plan_audit(cube(edge), 60 * GIB, 60 * GIB, NULL, false);
        double plain_idle_ns = schedule_ns() - kernels_ns;
        plan_audit(cube(edge), 60 * GIB, 60 * GIB, &h100, false);
        cr_assert_leq(schedule_ns() - kernels_ns, plain_idle_ns / (edge >= 16384 ? 2 : 1), "%d",
                      (int)edge);
    }
}

Test(plans, no_slice_leads_in_a_crowd_or_without_room_for_all_of_c)
{
    cr_assert_gt(plan_audit(cube(16384), 60 * GIB, 6 * GIB, &h100, false), 0);
    cr_assert_eq(plan_audit(cube(16384), 60 * GIB, 6 * GIB - 1, &h100, false), 0);
    cr_assert_eq(plan_audit(cube(16384), 60 * GIB, 60 * GIB, &h100, true), 0);
}

Test(plans, a_triangle_beyond_its_memory_passes_once_for_many_panels)
{
    struct call call = {OP_TRSM,        F64,         .side = 'L', .uplo = 'L',
                        .trans_a = 'N', .diag = 'N', .m = 24000,  .n = 24000};
    plan_audit(call, 2 * GIB, 2 * GIB / 16 * 15, NULL, false);
    cr_assert_leq(audit.elements[QUEUE_UPLOAD], 4.5 * 24000 * 24000);
}
