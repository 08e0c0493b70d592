/* blasmux explain: asks the router's own functions about a call, without making it. It times the
 * CPU library on a sample product, and takes the GPU's rates from the server, which it starts if
 * need be. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/parse.h"
#include "cli/cause.h"
#include "cli/commands.h"
#include "cli/sample.h"
#include "client/offload/context_wait.h"
#include "client/plan/planner.h"
#include "client/route/caller.h"
#include "client/scalapack/names.h"
#include "cpu/run.h"
#include "routines/validate.h"

static int dimensions_read(const struct options *options, struct call *call)
{
    int64_t *dimensions[3];
    int count = 0;
    enum argument arguments[ROUTINE_MAX_ARGUMENTS];
    for (int i = 0, end = routine_arguments(call->routine, call->type, arguments); i < end; i++)
        if (argument_dimension(call, arguments[i]))
            dimensions[count++] = argument_dimension(call, arguments[i]);
    int given = options->count - 1;
    if (given != 1 && given != count)
        return complain(EXIT_USAGE, "%s takes %d dimension%s", options->arguments[0], count,
                        count > 1 ? "s, or one for all" : "");
    for (int i = 0; i < count; i++) {
        const char *text = text_lower(options->arguments[given == 1 ? 1 : i + 1]);
        if (!parse_size(text, dimensions[i]) || *dimensions[i] > INT32_MAX)
            return complain(EXIT_USAGE, "\"%s\" is not a dimension from 0 to %d", text, INT32_MAX);
    }
    return 0;
}

/* Builds the call from the command line, with default flags. Its matrices have distinct addresses,
 * but no elements. Returns 0 or the exit status. */
static int call_read(const struct options *options, struct call *call)
{
    static char distinct[OPERAND_COUNT];
    *call = (struct call){.side = 'L',
                          .uplo = 'L',
                          .trans_a = 'N',
                          .trans_b = 'N',
                          .diag = 'N',
                          .job = 'V',
                          .alpha = {1, 0}};
    unsigned types = routine_find(text_lower(options->arguments[0]), &call->routine);
    if (pooled_name_is_known(options->arguments[0]))
        return complain(EXIT_USAGE,
                        "%s is pooled, but its route depends on the job's grid, so only "
                        "blasmux run can tell it",
                        options->arguments[0]);
    if (__builtin_popcount(types) != 1)
        return complain(EXIT_USAGE,
                        "\"%s\" is not a routine that blasmux offloads, such as dgemm or ztrsm",
                        options->arguments[0]);
    call->op = routines[call->routine].op;
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        const char *letters = call_operation(call)->letters[flag];
        if (letters && !(call->flags[flag] && strchr(letters, call->flags[flag])))
            call->flags[flag] = *letters;
    }
    call->type = (enum type)__builtin_ctz(types);
    int status = dimensions_read(options, call);
    call_complete_dimensions(call);
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++)
        call->matrix[operand] =
            (struct matrix){&distinct[operand], max64(call_shape(call, operand).rows, 1)};
    return status;
}

/* Teaches the router the CPU library's rate. The first run only warms the library up. */
static void cpu_measure(void)
{
    struct call sample = sample_make();
    cpu_run(ABI_LP64, &sample);
    for (int i = 0; i < 3; i++) {
        struct decision decision = {&sample, MODE_AUTO, cpu_provider(ABI_LP64),
                                    .method = METHOD_ESTIMATES};
        decision.estimate = decision_estimate(&decision, NULL);
        int64_t start_ns = clock_now_ns();
        cpu_run(ABI_LP64, &sample);
        decision_learn(&decision, SIDE_CPU, clock_now_ns() - start_ns);
    }
    free(sample.matrix[OPERAND_A].data);
}

static void explanation_print(const struct decision *decision, enum reason reason,
                              struct cause cause, const char *gpu, bool json)
{
    const struct estimate *e = &decision->estimate;
    int size = size_of(call_multiply_adds(decision->call));
    const struct {
        const char *key, *label;
        double ns;
    } lines[] = {{"cpu_ns", "On the CPU", e->total_ns[SIDE_CPU]},
                 {"gpu_ns", "On the GPU", e->total_ns[SIDE_GPU]},
                 {"copy_ns", "  packing and unpacking", e->copy_ns},
                 {"link_ns", "  crossing the link", e->link_ns},
                 {"kernel_ns", "  kernels", e->kernel_ns},
                 {"wait_ns", "  waiting for others", e->wait_ns}};
    char text[QUANTITY_TEXT_BYTES];
    fputs(json ? "{" : "", stdout);
    for (int i = 0; i < LENGTH(lines); i++) {
        if (json)
            printf("\"%s\": %.0f, ", lines[i].key, lines[i].ns);
        else
            printf("%-24s %10s\n", lines[i].label,
                   format_duration((int64_t)(lines[i].ns < 1e18 ? lines[i].ns : 1e18), text));
    }
    const struct reason_row *why = &reason_rows[reason];
    if (json) {
        printf("\"size\": %d, ", size);
        printf("\"cpu_threads\": %d, \"copy_threads\": %d, \"route\": \"%s\", \"reason\": \"%s\", "
               "\"gpu\": ",
               e->cpu_threads, e->copy_threads, reason ? "cpu" : "gpu", reason ? why->name : "");
        json_string(stdout, gpu);
        fputs(", \"cause\": ", stdout);
        json_string(stdout, cause.text);
        puts("}");
        return;
    }
    printf("\nCPU: %s, on %d thread%s\nGPU: %s, fed by %d copy thread%s\n", cpu_library_in_use(),
           e->cpu_threads, e->cpu_threads == 1 ? "" : "s",
           *gpu ? gpu : "none was asked; the figures are a typical one's", e->copy_threads,
           e->copy_threads == 1 ? "" : "s");
    printf("Its size is %d: it has as many multiply-adds as a %dx%dx%d product.\n", size, size,
           size, size);
    printf("It would run on the %s: %s.\n", reason ? "CPU" : "GPU", cause.text);
    if (*cause.remedy)
        printf("To change it, %s.\n", cause.remedy);
}

int command_explain(const struct options *options)
{
    struct call call;
    int status = call_read(options, &call);
    if (status)
        return status;
    cpu_measure();
    struct decision decision = {&call, caller_prepare(), cpu_provider(ABI_LP64)};
    struct client_context *context = NULL;
    enum reason reason = decision_screen(&call, decision.mode);
    reason = reason ? reason : context_acquire(&context);
    enum reason verdict = decision_explain(&decision, context);
    reason = reason ? reason : verdict;
    const struct status_page *status_page = context ? context->connection.status_page : NULL;
    struct plan plan;
    if (context && !reason && !plan_tile(&plan, &call, status_page->memory_limit_bytes))
        reason = REASON_TOO_LARGE;
    struct cause cause = cause_find(&decision, reason, status_page);
    explanation_print(&decision, reason, cause, context ? context_gpu(context)->name : "",
                      options->json);
    free(cause.text);
    free(cause.remedy);
    return 0;
}
