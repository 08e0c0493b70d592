/* Words the cause of a route for `blasmux explain`. One reason can have several causes, which are
 * tested in the same order as in the router. */
#include "cli/cause.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/parse.h"
#include "cli/commands.h"
#include "client/plan/planner.h"
#include "client/route/caller.h"
#include "routines/names.h"

static struct cause cause_make(char *text, const char *remedy)
{
    return (struct cause){text, text_make("%s", remedy)};
}

/* By binary search, which is exact where cbrt may fall just short of a whole root. */
int size_of(double multiply_adds)
{
    int edge = 0;
    for (int bit = 1 << 30; bit; bit /= 2) {
        double longer = edge + bit;
        edge += longer * longer * longer <= multiply_adds ? bit : 0;
    }
    return edge;
}

static const char *threshold_source(const struct call *call, enum mode mode)
{
    if (call_size_is_given(call))
        return "that BLASMUX_MIN_SIZE sets";
    return mode == MODE_REPEATABLE ? "of repeatable mode" : "from which calls are estimated at all";
}

static struct cause small_cause(const struct call *call, enum mode mode)
{
    char name[ROUTINE_NAME_BYTES];
    routine_name(call->routine, call->type, name);
    double threshold = caller_threshold(mode, call->routine, call->type);
    int size = size_of(call_multiply_adds(call));
    char *remedy = text_make("set BLASMUX_MIN_SIZE=%s=%d", name, size);
    if (call_multiply_adds(call) >= threshold)
        return (struct cause){
            text_make("repeatable mode asks for %d flops for each byte moved, and it has %.1f",
                      REPEATABLE_INTENSITY, call_flops(call) / call_total_bytes(call)),
            remedy};
    return (struct cause){text_make("its size, %d, is below the threshold of %d %s", size,
                                    size_of(threshold), threshold_source(call, mode)),
                          remedy};
}

/* Returns a copy of the text, which compares CPU and GPU. It gets a preface if the rule made that
 * comparison, and not the estimates. */
static char *comparison_text(const struct decision *decision, const char *text)
{
    if (decision->method != METHOD_RULE)
        return text_make("%s", text);
    return text_make("by the rule, which goes by nominal rates and never by the load, %s", text);
}

static struct cause slower_cause(const struct decision *decision)
{
    const struct estimate *estimate = &decision->estimate;
    char text[80] = "the GPU is expected to gain under a millisecond";
    if (estimate->total_ns[SIDE_GPU] >= ROUTER_MARGIN * estimate->total_ns[SIDE_CPU])
        snprintf(text, sizeof text,
                 "the GPU is not expected to take under %.0f%% of the CPU's time",
                 100 * ROUTER_MARGIN);
    return cause_make(comparison_text(decision, text), reason_rows[REASON_SLOWER].remedy);
}

static struct cause gpu_cause(const struct decision *decision)
{
    const struct call *call = decision->call;
    enum mode mode = decision->mode;
    if (mode == MODE_GPU)
        return cause_make(text_make("BLASMUX_MODE is gpu, so the estimates play no part"), "");
    if (decision->method != METHOD_FORCED)
        return cause_make(comparison_text(decision, "the GPU is expected to finish first"), "");
    return cause_make(
        text_make("its size, %d, reaches the threshold of %d %s. The estimates play no part",
                  size_of(call_multiply_adds(call)),
                  size_of(caller_threshold(mode, call->routine, call->type)),
                  threshold_source(call, mode)),
        "");
}

static struct cause too_large_cause(const struct call *call, int64_t limit_bytes)
{
    struct plan plan;
    char limit[QUANTITY_TEXT_BYTES];
    char needed[QUANTITY_TEXT_BYTES];
    if (plan_tile(&plan, call, FOREVER))
        return cause_make(
            call_is_whole(call) ? text_make("its operands take %s, and the server lends %s",
                                            format_bytes(plan.device_bytes, needed),
                                            format_bytes(limit_bytes, limit))
                                : text_make("it cannot be cut to fit the %s that the server lends",
                                            format_bytes(limit_bytes, limit)),
            "raise BLASMUX_GPU_MEMORY, as far as the GPU's memory goes, and run blasmux stop");
    return cause_make(
        call_is_whole(call)
            ? text_make(
                  "it passes the fixed limit of %.0f elements in a matrix, or of %s in a column",
                  (double)SOLVER_MAX_ELEMENTS, format_bytes(STEP_MAX_PITCH + INT64_C(1), limit))
            : text_make("it passes the fixed limit of %s in a column of B",
                        format_bytes(PLAN_MAX_LINE_BYTES, limit)),
        "");
}

struct cause cause_find(const struct decision *decision, enum reason reason,
                        const struct status_page *status_page)
{
    const struct call *call = decision->call;
    enum mode mode = decision->mode;
    const struct settings *settings = settings_get();
    if (reason == REASON_NONE)
        return gpu_cause(decision);
    if (reason == REASON_SMALL)
        return small_cause(call, mode);
    if (reason == REASON_TOO_LARGE && status_page)
        return too_large_cause(call, status_page->memory_limit_bytes);
    if (reason == REASON_DISABLED)
        return cause_make(
            text_make("%s", mode == MODE_CPU ? "BLASMUX_MODE is cpu" : "BLASMUX_LAPACK is off"),
            "unset it");
    if (reason == REASON_SLOWER)
        return slower_cause(decision);
    if (reason == REASON_BUSY && settings->max_wait_ns != AUTO)
        return cause_make(text_make("the wait for the GPU is longer than BLASMUX_MAX_WAIT"),
                          "raise it");
    if (reason == REASON_NO_SERVER && !settings->autostart)
        return cause_make(text_make("no server runs, and BLASMUX_AUTOSTART is off"),
                          "start blasmuxd");
    return cause_make(text_make("%s", reason_rows[reason].meaning), reason_rows[reason].remedy);
}
