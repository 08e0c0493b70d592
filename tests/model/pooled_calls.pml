/* Two pooled calls in a row: dispatch/client/collective/round.c.
 *
 * Any rank may decline wherever the code lets it, and the server may fail. A server that was given
 * up may still write to the pool. Each of these takes one safeguard out:
 *   -DNO_LAST_MEETING  no barrier waits for the slowest rank's copy out of the pool
 *   -DNO_PATIENCE       a rank sleeps without a timeout while the leader is still in the all-reduce
 *   -DNO_DROP          the pool is kept after a failed offload */

#define RANKS 3
#define CALLS 2
#define IS_LEADER (_pid == 0)
#define INPUT(call) (10 * call)
#define RESULT(input) (input + 1)
/* A rank's blocks in the pool that the leader has offered. */
#define PART(rank) pools[offered * RANKS + rank]

mtype = { VOTE, OFFER, ATTACH, GATHER, OUTCOME, LAST, SCALAPACK, GATHERING, WORKING, DONE };

byte pools[(CALLS + 1) * RANKS], own_pool;
mtype stage[CALLS];
byte given_up_pool = 255;

/* The state of the all-reduce, which gives every rank the largest `word`. A rank that has returned
 * from one can be in the next, so the state is double-buffered by PARITY. */
byte arrived[RANKS], largest[2], departures[2];
mtype phase[2];
/* MPI makes progress on a rank's last message to the leader only while that rank is inside MPI. */
bool has_unsent_message[RANKS];

#define PARITY (arrived[_pid] % 2)
#define ALL_HAVE_ARRIVED \
    (arrived[0] >= arrived[_pid] && arrived[1] >= arrived[_pid] && arrived[2] >= arrived[_pid])

inline allreduce_max(what)
{
    atomic {
        has_unsent_message[_pid] = false;
        arrived[_pid]++;
        assert(phase[PARITY] == 0 || phase[PARITY] == what);
        phase[PARITY] = what;
        largest[PARITY] = (word > largest[PARITY] -> word : largest[PARITY])
    }
    atomic {
        ALL_HAVE_ARRIVED && !(IS_LEADER && (has_unsent_message[1] || has_unsent_message[2]));
        word = largest[PARITY];
        departures[PARITY]++;
        if
        :: !IS_LEADER && what == GATHER && word == 0 && stage[offered] == GATHERING ->
            has_unsent_message[_pid] = true
        :: true
        fi;
        if
        :: departures[PARITY] == RANKS ->
            departures[PARITY] = 0; largest[PARITY] = 0; phase[PARITY] = 0
        :: else
        fi
    }
}

#define DECLINED 100
/* The server has failed, and the call gets another round. That counts as the next call here. */
#define AGAIN (DECLINED + 1)

inline reason_allreduce(what)
{
    if :: word = 0 :: word = DECLINED fi;
    allreduce_max(what);
    if :: word == DECLINED -> goto declined :: else fi
}

inline offload()
{
    stage[offered] = WORKING;
    if
    :: atomic {
            PART(0) = RESULT(PART(0));
            PART(1) = RESULT(PART(1));
            PART(2) = RESULT(PART(2));
            word = 0
        }
    :: atomic { given_up_pool = offered; word = DECLINED }
    :: atomic { given_up_pool = offered; word = AGAIN }
    fi;
    stage[offered] = DONE;
#ifndef NO_DROP
    if :: word != 0 -> own_pool++ :: else fi
#endif
}

/* While the pool is GATHERING, the sleep has a timeout. */
inline pool_wait()
{
#ifdef NO_TIMEOUT
    stage[offered] == DONE;
#else
    stage[offered] != WORKING;
#endif
    word = 0
}

active [RANKS] proctype rank()
{
    byte call, word, offered, commits;

    do
    :: call == CALLS -> break
    :: else ->
        atomic { call++; commits = 0 }
        reason_allreduce(VOTE);
        if
        :: IS_LEADER -> stage[own_pool] = GATHERING; word = own_pool
        :: IS_LEADER -> word = DECLINED
        :: else -> word = 0
        fi;
        allreduce_max(OFFER);
        if :: word == DECLINED -> goto declined :: else -> offered = word fi;
        reason_allreduce(ATTACH);
        PART(_pid) = INPUT(call);
        reason_allreduce(GATHER);
        if
        :: IS_LEADER -> offload()
        :: else -> pool_wait()
        fi;
        allreduce_max(OUTCOME);
        if :: word == DECLINED -> goto declined :: word == AGAIN -> goto again :: else fi;
        atomic { assert(PART(_pid) == RESULT(INPUT(call))); commits++ }
#ifndef NO_LAST_BARRIER
        allreduce_max(LAST);
#endif
        goto over;
declined:
        /* The library must get operands that no rank has written. */
        assert(commits == 0);
        allreduce_max(SCALAPACK);
        commits++;
over:
        assert(commits == 1);
again:
        /* The leader may go on to lead another grid, with the same pool. */
        if
        :: IS_LEADER -> pools[own_pool * RANKS + 1] = 0
        :: true
        fi
    od
}

active proctype late_server()
{
end:
    given_up_pool != 255;
    pools[given_up_pool * RANKS + 1] = 0
}
