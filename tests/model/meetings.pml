/* Two collective calls in a row: dispatch/client/collective/round.c.
 *
 * Any rank may object wherever the code lets it, and the server may fail. A server that was given
 * up may still write to the pool. Each of these takes one safeguard out:
 *   -DNO_LAST_MEETING  nobody waits for the slowest rank's copy out
 *   -DNO_PATIENCE      a rank sleeps before the leader has left the meeting
 *   -DNO_DROP          the pool is kept after a failed offload */

#define RANKS 3
#define CALLS 2
#define LEADS (_pid == 0)
#define INPUT(call) (10 * call)
#define RESULT(input) (input + 1)
/* A rank's blocks in the pool that the leader has offered. */
#define PART(rank) pools[offered * RANKS + rank]

mtype = { VOTE, OFFER, JOIN, GATHER, VERDICT, LAST, SCALAPACK, GATHERING, WORKING, DONE };

byte pools[(CALLS + 1) * RANKS], own_pool;
mtype stage[CALLS];
byte given_up_pool = 255;

/* A meeting gives every rank the largest word. One that has left it can be one meeting ahead. */
byte arrived[RANKS], largest[2], departures[2];
mtype subject[2];
/* MPI moves a rank's last message only while that rank is inside MPI. */
bool owes_leader[RANKS];

#define TURN (arrived[_pid] % 2)
#define ALL_ARE_THERE \
    (arrived[0] >= arrived[_pid] && arrived[1] >= arrived[_pid] && arrived[2] >= arrived[_pid])

inline meet(what)
{
    atomic {
        owes_leader[_pid] = false;
        arrived[_pid]++;
        assert(subject[TURN] == 0 || subject[TURN] == what);
        subject[TURN] = what;
        largest[TURN] = (word > largest[TURN] -> word : largest[TURN])
    }
    atomic {
        ALL_ARE_THERE && !(LEADS && (owes_leader[1] || owes_leader[2]));
        word = largest[TURN];
        departures[TURN]++;
        if
        :: !LEADS && what == GATHER && word == 0 && stage[offered] == GATHERING ->
            owes_leader[_pid] = true
        :: true
        fi;
        if
        :: departures[TURN] == RANKS -> departures[TURN] = 0; largest[TURN] = 0; subject[TURN] = 0
        :: else
        fi
    }
}

#define OBJECTION 100
/* The server has failed, and the call gets another round. That counts as the next call here. */
#define AGAIN (OBJECTION + 1)

inline objections_hear(what)
{
    if :: word = 0 :: word = OBJECTION fi;
    meet(what);
    if :: word == OBJECTION -> goto declined :: else fi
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
    :: atomic { given_up_pool = offered; word = OBJECTION }
    :: atomic { given_up_pool = offered; word = AGAIN }
    fi;
    stage[offered] = DONE;
#ifndef NO_DROP
    if :: word != 0 -> own_pool++ :: else fi
#endif
}

/* While the pool is GATHERING, the sleep has a timeout. */
inline pool_await()
{
#ifdef NO_PATIENCE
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
        objections_hear(VOTE);
        if
        :: LEADS -> stage[own_pool] = GATHERING; word = own_pool
        :: LEADS -> word = OBJECTION
        :: else -> word = 0
        fi;
        meet(OFFER);
        if :: word == OBJECTION -> goto declined :: else -> offered = word fi;
        objections_hear(JOIN);
        PART(_pid) = INPUT(call);
        objections_hear(GATHER);
        if
        :: LEADS -> offload()
        :: else -> pool_await()
        fi;
        meet(VERDICT);
        if :: word == OBJECTION -> goto declined :: word == AGAIN -> goto again :: else fi;
        atomic { assert(PART(_pid) == RESULT(INPUT(call))); commits++ }
#ifndef NO_LAST_MEETING
        meet(LAST);
#endif
        goto over;
declined:
        /* On operands that nobody has written. */
        assert(commits == 0);
        meet(SCALAPACK);
        commits++;
over:
        assert(commits == 1);
again:
        /* The leader may go on to lead another grid, with the same pool. */
        if
        :: LEADS -> pools[own_pool * RANKS + 1] = 0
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
