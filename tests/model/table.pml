/* Models dispatch/client/job/table.c for one fingerprint, which has one slot in each half. Two
 * processes make the same call. Each proposes ON_CPU, or TRYING and then ON_GPU or ON_CPU. Both must
 * end on the same side. Other calls may end the generation at any moment. Nothing here waits, so a
 * process that stops for good holds up nobody.
 *
 * With -DNO_SECOND_LOOK, update() leaves out its last check of the generation, and the assertion
 * must fail. */

#define UNKNOWN 0
#define TRYING 1
#define ON_GPU 2
#define ON_CPU 3
#define WORD(generation, state) (4 * (generation) + (state))
#define STATE(word, generation) ((word) / 4 == (generation) -> (word) % 4 : UNKNOWN)

byte generation = 1, halves[2];
/* The side on which a call has written its result. */
byte written = UNKNOWN;

inline update(proposal)
{
    do
    :: seen = generation;
        word = halves[seen % 2];
        stored = STATE(word, seen);
        if
        :: stored == UNKNOWN -> entry = STATE(halves[(seen - 1) % 2], seen - 1)
        :: else -> entry = stored
        fi;
        if :: entry < ON_GPU && proposal > entry -> entry = proposal :: else fi;
        counts = entry == stored;
        if
        :: !counts && generation == seen ->
            atomic {
                counts = halves[seen % 2] == word;
                if :: counts -> halves[seen % 2] = WORD(seen, entry) :: else fi
            }
        :: else
        fi;
#ifndef NO_SECOND_LOOK
        counts = counts && generation == seen;
#endif
        if :: counts -> break :: else fi
    od
}

active [2] proctype caller()
{
    byte seen, word, stored, entry;
    bool counts;

    if
    :: update(ON_CPU)
    :: update(TRYING);
        if :: update(ON_GPU) :: update(ON_CPU) fi
    fi;
    atomic {
        assert(written == UNKNOWN || written == entry);
        written = entry
    }
}

/* The generation ends only once, since an entry is kept for only one whole generation. */
active proctype others()
{
    generation++
}
