/* dispatch/client/job/table.c, for one fingerprint, which so has one slot in each half. Two
 * processes make the same call. Each may leave for the CPU, or mark the call as on its way and then
 * try to keep the GPU. Other calls end a generation at any moment. A process that stops for good holds
 * up nobody, since nothing here waits.
 *
 * With -DNO_SECOND_LOOK an entry counts even if its generation has ended meanwhile. */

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

/* An entry is promised to last for one whole generation. */
active proctype others()
{
    generation++
}
