/* A lock-free hash table with linear probing, in two generations. A generation lasts for TABLE_KEPT
 * new entries, and generations use the two halves in turn. Each slot is one word, stamped with its
 * generation. A word with an older stamp counts as free, so nothing is ever cleared. An entry that
 * is found in the previous generation is copied to the current one, which approximates LRU.
 * tests/model/table.pml checks the races at a generation's end. */
#include "client/job/table.h"

#include <stdbool.h>

/* From the lowest bit up, a word has the detail, the state, the stamp and the tag, which is the
 * fingerprint's upper bits. The fingerprint's lower bits choose the first slot to probe. */
enum { STATE_SHIFT = 8, STAMP_SHIFT = 10, TAG_SHIFT = 18, SLOTS = 2 * TABLE_KEPT };
_Static_assert(SLOTS == 1 << TAG_SHIFT, "the slot and the tag together use the whole fingerprint");

static uint64_t generation_of(struct job_table *table)
{
    return table->entries_made / TABLE_KEPT;
}

static uint64_t word_make(uint64_t fingerprint, uint64_t generation, struct table_entry entry)
{
    return fingerprint >> TAG_SHIFT << TAG_SHIFT | (generation & 0xff) << STAMP_SHIFT |
           (uint64_t)entry.state << STATE_SHIFT | entry.detail;
}

static struct table_entry entry_of(uint64_t word, uint64_t generation)
{
    if ((word >> STAMP_SHIFT & 0xff) != (generation & 0xff))
        return (struct table_entry){STATE_UNKNOWN};
    return (struct table_entry){(enum side_state)(word >> STATE_SHIFT & 3), (uint8_t)word};
}

/* Returns the fingerprint's slot, or else the free slot where it belongs, and its content in *word.
 * The probing ends because at most half of a generation's slots are in use. */
static _Atomic uint64_t *slot_find(struct job_table *table, uint64_t fingerprint,
                                   uint64_t generation, uint64_t *word)
{
    for (uint64_t at = fingerprint;; at++) {
        _Atomic uint64_t *slot = &table->halves[generation % 2][at % SLOTS];
        *word = *slot;
        if (!entry_of(*word, generation).state || (*word ^ fingerprint) >> TAG_SHIFT == 0)
            return slot;
    }
}

static struct table_entry entry_inherit(struct job_table *table, uint64_t fingerprint,
                                        uint64_t generation)
{
    uint64_t word = 0;
    if (generation)
        slot_find(table, fingerprint, generation - 1, &word);
    return entry_of(word, generation - 1);
}

struct table_entry job_table_update(struct job_table *table, uint64_t fingerprint,
                                    struct table_entry proposal)
{
    for (;;) {
        uint64_t generation = generation_of(table);
        uint64_t word = 0;
        _Atomic uint64_t *slot = slot_find(table, fingerprint, generation, &word);
        struct table_entry stored = entry_of(word, generation);
        struct table_entry entry =
            stored.state ? stored : entry_inherit(table, fingerprint, generation);
        if (entry.state < STATE_ON_GPU && proposal.state > entry.state)
            entry = proposal;
        if (entry.state != stored.state) {
            /* A slot that looks free may belong to a generation that began meanwhile. */
            if (generation_of(table) != generation ||
                !atomic_compare_exchange_strong(slot, &word,
                                                word_make(fingerprint, generation, entry)))
                continue;
            if (!stored.state)
                table->entries_made++;
        }
        /* Check the generation again, as a seqlock's reader does. Only if it is unchanged are
         * look-ups in the next generation sure to see the entry. */
        if (generation_of(table) == generation)
            return entry;
    }
}
