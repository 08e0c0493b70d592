/* Turns a summary into advice. The figure given with each change is an upper bound on its saving:
 * the time of the calls that the change would move to a GPU. */
#include "client/report/advice.h"

#include <stdlib.h>

#include "base/parse.h"
#include "base/sizes.h"
#include "routines/untaken.h"

enum { MOST_ADVICE = 3 };
/* Even a healthy run has some calls that are small, or find the server starting or busy. Advice on
 * those, and on routines that are not taken, needs at least this share of the run. */
#define NOTABLE_PERCENT 1.0

struct advice {
    enum reason reason; /* REASON_NONE for ScaLAPACK that blasmux did not see */
    double ns;          /* the most that it could save, by the clock */
    /* Set if the advice is about a routine that is not taken. `reason` is then REASON_NONE. */
    const struct untaken_row *untaken;
};

/* Whether the GPU was out of reach for good, so that no server would have helped. */
static bool gpu_was_unusable(const struct summary *summary)
{
    bool is_unusable = false;
    for (enum reason reason = 0; reason < REASON_COUNT; reason++)
        is_unusable |= reason_rows[reason].lacks_gpu && reason != REASON_STARTING &&
                       reason != REASON_DISABLED && summary_reason_calls(summary, reason) > 0;
    return is_unusable && summary_calls(summary, PART_GPU) == 0;
}

/* The row's time that a change could move to a GPU, summed over the processes. Only large calls
 * count. Pooled calls that were too small do not, since no setting lowers their gate. */
static double row_movable_ns(const struct summary_row *row)
{
    bool is_gated = row->reason == REASON_SMALL && summary_row_is_collective(row);
    return row->size >= SUMMARY_LARGE_SIZE && !is_gated ? row->reason_ns : 0;
}

/* The row with this reason that has the most movable time, or NULL if none has any. */
static const struct summary_row *row_heaviest(const struct summary *summary, enum reason reason)
{
    const struct summary_row *heaviest = NULL;
    for (const struct summary_row *row = summary->rows; row < summary->rows + summary->row_count;
         row++)
        if (row->reason == reason &&
            row_movable_ns(row) > (heaviest ? row_movable_ns(heaviest) : 0))
            heaviest = row;
    return heaviest;
}

const char *advice_remedy(const struct summary *summary, enum reason reason,
                          char text[ADVICE_BYTES])
{
    const char *remedy = reason_rows[reason].remedy;
    bool needs_gpu = reason == REASON_SMALL || reason == REASON_SLOWER || reason == REASON_BUSY ||
                     reason == REASON_STARTING || reason == REASON_DISABLED ||
                     reason == REASON_UNCONFIRMED;
    const struct summary_row *row = reason == REASON_SMALL ? row_heaviest(summary, reason) : NULL;
    if ((reason == REASON_SMALL && !row) || (needs_gpu && gpu_was_unusable(summary)))
        return "";
    if (reason == REASON_STARTING && !summary->gpu_found)
        return "see whether blasmux doctor finds a GPU: the run ended before that was known";
    const char *condition = needs_gpu && !summary->gpu_found ? ", on a node with a GPU" : "";
    if (row)
        snprintf(text, ADVICE_BYTES, "try BLASMUX_MIN_SIZE=%s=%d%s", row->routine, (int)row->size,
                 condition);
    else
        snprintf(text, ADVICE_BYTES, "%s%s", remedy, condition);
    return text;
}

/* The time by the clock that the reason's remedy could save, or 0 if it is not worth advising.
 * REASON_SLOWER gets 0: forcing calls for which the CPU was the faster side would save nothing. */
static double reason_movable_ns(const struct summary *summary, enum reason reason)
{
    char remedy[ADVICE_BYTES];
    if (reason == REASON_SLOWER || !*advice_remedy(summary, reason, remedy))
        return 0;
    /* Calls below SUMMARY_LARGE_SIZE may be nested in the large ones. So large_ns and passed_ns
     * overlap, and the greater of the two is taken instead of their sum. */
    double large_ns = 0;
    double passed_ns = 0; /* in calls that had passed the gate */
    for (const struct summary_row *row = summary->rows; row < summary->rows + summary->row_count;
         row++) {
        if (row->reason != reason)
            continue;
        large_ns += row_movable_ns(row);
        passed_ns += reason == REASON_SMALL || reason == REASON_DISABLED ? 0 : row->own_ns;
    }
    double ns = summary_clock_ns(summary, greater(large_ns, passed_ns));
    bool is_usual = reason == REASON_SMALL || reason == REASON_STARTING || reason == REASON_BUSY;
    return is_usual && summary_percent(summary, ns) < NOTABLE_PERCENT ? 0 : ns;
}

/* If no call used a GPU, the summary's headline says what a GPU could save. The advice must give
 * the same figure. So the pieces for all the reasons for having no GPU become one, under the reason
 * with the most time among those that have a remedy. */
static void no_gpu_advice_merge(const struct summary *summary, struct advice pieces[REASON_COUNT])
{
    struct advice heaviest = {REASON_NONE};
    for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
        if (!reason_rows[reason].lacks_gpu)
            continue;
        heaviest = pieces[reason].ns > heaviest.ns ? pieces[reason] : heaviest;
        pieces[reason].ns = 0;
    }
    if (heaviest.reason)
        pieces[heaviest.reason].ns = summary_clock_ns(summary, summary_offloadable_ns(summary));
}

/* If the program has a ScaLAPACK whose calls blasmux did not see, returns the time by which that
 * advice is ranked; else 0. ScaLAPACK's own time is not known, so all counted calls, which it may
 * have made, stand in for it. */
static double scalapack_bound_ns(const struct summary *summary)
{
    bool is_seen = summary->can_pool;
    for (int i = 0; i < summary->row_count; i++)
        is_seen |= summary_row_is_collective(&summary->rows[i]);
    if (!summary->has_scalapack || is_seen || gpu_was_unusable(summary))
        return 0;
    double own_ns = 0;
    for (enum summary_part part = 0; part < PART_COUNT; part++)
        own_ns += summary_own_ns(summary, part);
    return summary_clock_ns(summary, own_ns);
}

/* The time by the clock in the routine's calls on large matrices, or 0 if it is negligible. */
static double untaken_large_ns(const struct summary *summary, enum untaken routine)
{
    double own_ns = 0;
    for (const struct summary_row *row = summary->rows; row < summary->rows + summary->row_count;
         row++)
        if (row->order >= SUMMARY_LARGE_ORDER && untaken_find(row->routine) == routine)
            own_ns += row->own_ns;
    double ns = summary_clock_ns(summary, own_ns);
    return summary_percent(summary, ns) < NOTABLE_PERCENT ? 0 : ns;
}

static int advice_compare(const void *one, const void *other)
{
    const struct advice *a = one;
    const struct advice *b = other;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

static void piece_print(const struct summary *summary, struct advice advice, FILE *out)
{
    char time[QUANTITY_TEXT_BYTES];
    char remedy[ADVICE_BYTES];
    if (advice.untaken) {
        fprintf(out,
                "- %s is not taken, and its calls on matrices at least as large as %dx%d took %s "
                "(%.0f%%).\n  To change it, %s.\n",
                advice.untaken->name, SUMMARY_LARGE_ORDER, SUMMARY_LARGE_ORDER,
                format_elapsed(advice.ns, time), summary_percent(summary, advice.ns),
                advice.untaken->remedy);
        return;
    }
    if (!advice.reason) {
        fputs("- The program has ScaLAPACK, whose calls blasmux did not see. If it makes any, "
              "start the\n"
              "  job with `blasmux run --scalapack -- mpirun ...`, or link -lblasmux_scalapack "
              "first.\n",
              out);
        return;
    }
    fprintf(out, "- Up to %s (%.0f%%), %s: %s.\n  To change it, %s.\n",
            format_elapsed(advice.ns, time), summary_percent(summary, advice.ns),
            reason_rows[advice.reason].name, reason_rows[advice.reason].meaning,
            advice_remedy(summary, advice.reason, remedy));
}

void advice_print(const struct summary *summary, FILE *out)
{
    struct advice pieces[REASON_COUNT + UNTAKEN_COUNT] = {
        {REASON_NONE, scalapack_bound_ns(summary)}};
    for (enum reason reason = REASON_NONE + 1; reason < REASON_COUNT; reason++)
        pieces[reason] = (struct advice){reason, reason_movable_ns(summary, reason)};
    if (summary_calls(summary, PART_GPU) == 0)
        no_gpu_advice_merge(summary, pieces);
    for (enum untaken routine = 0; routine < UNTAKEN_COUNT; routine++)
        pieces[REASON_COUNT + routine] = (struct advice){
            REASON_NONE, untaken_large_ns(summary, routine), &untaken_rows[routine]};
    qsort(pieces, LENGTH(pieces), sizeof *pieces, advice_compare);
    for (int i = 0; i < MOST_ADVICE && pieces[i].ns > 0; i++) {
        fputs(i ? "" : "\nWhat could save time:\n", out);
        piece_print(summary, pieces[i], out);
    }
}
