/* A Promela model of one channel: dispatch/client/offload/pipeline.c against
 * dispatch/server/calls.c.
 *
 * Each statement that touches the channel is a step of its own. A wait is a statement that blocks,
 * and a timeout can fire only where the code has one, so an endless wait shows as a deadlock.
 * Either side may be killed, or stopped and perhaps resumed, at any moment.
 *
 * With -DNO_ENDED the client reuses staging without waiting for `ended`, and spin must find the
 * fault. */

#define CALLS 3
/* Steps 0 and 1 download the result's two blocks. Each reads the packed input and writes its block. */
#define BLOCKS 2
#define INPUT(call) (10 * call)
#define RESULT(input) (input + 1)

mtype = { NONE, GRANTED, BUSY, FAILED, IDLE, QUEUED, RUNNING, DRAINING, LIVE, STOPPED, DEAD };

/* The channel. */
byte call, posted;
byte answered_call, done, ended;
mtype answer = NONE;
byte input, output[BLOCKS];

mtype client_is = LIVE, server_is = LIVE;
bool client_hung_up, server_hung_up;

/* The server's private state. Its steps are issued to the device, performed by it, and have landed
 * once the engine has seen that. */
mtype phase = IDLE;
byte served_call, issued, performed, landed;
bool gone, holds_memory, rival_holds_memory;

/* For the assertions: the call whose input is in staging, and how often each block was
 * committed. */
byte staging_owner, commits[BLOCKS];

#define SERVER_IS_SILENT (server_is != LIVE || server_hung_up)

active proctype client() provided (client_is == LIVE)
{
    byte round, own_call, block;
    byte wanted; /* the first block that is not committed */
    bool abandoned, impatient, lost, failed;
    mtype observed;

    do
    :: round == CALLS -> break
    :: else ->
        atomic {
            round++;
            block = 0;
            failed = lost;
            if :: impatient = true :: impatient = false fi
        }
#ifndef NO_ENDED
        if
        :: failed || !abandoned || ended == own_call -> abandoned = abandoned && failed
        :: !failed && abandoned && impatient -> failed = true
        :: !failed && abandoned && SERVER_IS_SILENT -> failed = true; lost = true
        fi;
#endif
        if
        :: failed
        :: else ->
            posted = 0;
            own_call++;
            call = own_call;
            atomic { staging_owner = own_call; input = INPUT(own_call) }
            posted = BLOCKS;
            do
            :: block == BLOCKS || failed -> break
            :: else ->
                /* `observed` may be stale by the time that the client acts on it. */
                atomic {
                    if
                    :: answered_call == own_call && answer == FAILED -> observed = FAILED
                    :: answered_call == own_call && answer == GRANTED && done > block ->
                        observed = GRANTED
                    :: impatient && (answered_call != own_call || answer == BUSY) -> observed = BUSY
                    :: SERVER_IS_SILENT -> observed = DEAD
                    fi
                }
                if
                :: observed == GRANTED ->
                    atomic {
                        assert(output[block] == RESULT(INPUT(own_call)));
                        if :: wanted <= block -> commits[block]++; wanted++ :: else fi;
                        block++
                    }
                /* may_commit refuses, because an equal call has run on the CPU. */
                :: observed == GRANTED && wanted == 0 && impatient -> failed = true
                :: observed != GRANTED -> failed = true; lost = observed == DEAD
                fi
            od;
            abandoned = failed;
            own_call++;
            call = own_call
        fi;
        /* The next round may offload the uncommitted blocks, or else the CPU computes them. */
        atomic {
            client_hung_up = lost;
            if
            :: wanted < BLOCKS && round < CALLS
            :: true ->
                do
                :: wanted < BLOCKS -> commits[wanted]++; wanted++
                :: else -> break
                od;
                assert(commits[0] == 1 && commits[1] == 1);
                commits[0] = 0;
                commits[1] = 0;
                wanted = 0
            fi
        }
    od;
    client_hung_up = true
}

inline reply(what)
{
    atomic { answered_call = served_call; answer = what }
}

#define IN_A_CALL (phase == QUEUED || phase == RUNNING)

active proctype engine() provided (server_is == LIVE)
{
    byte seen;

    do
    :: !gone && (client_is == DEAD || client_hung_up) -> gone = true
    :: IN_A_CALL && (gone || call != served_call) -> phase = DRAINING
    :: phase == DRAINING && landed == issued ->
        atomic {
            assert(performed == issued);
            holds_memory = false;
            phase = IDLE
        }
    :: phase == IDLE && gone -> break
    :: atomic { phase == IDLE && !gone && call != served_call -> served_call = call }
        if
        :: served_call % 2 == 0 -> ended = served_call
        :: else ->
            atomic { issued = 0; performed = 0; landed = 0; done = 0 }
            phase = QUEUED
        fi
    :: phase == QUEUED && rival_holds_memory && answered_call != served_call -> reply(BUSY)
    :: phase == QUEUED && !rival_holds_memory ->
        atomic { holds_memory = true; phase = RUNNING }
        reply(GRANTED)
    :: atomic { phase == RUNNING && posted > issued -> seen = posted }
        if
        :: call == served_call -> issued++
        :: else
        fi
    :: landed < performed ->
        landed++;
        if
        :: phase == RUNNING -> done = landed
        :: phase == RUNNING -> reply(FAILED); phase = DRAINING
        :: else
        fi
    /* The server reclaims a stopped client's call, also if it is only queued. */
    :: IN_A_CALL && client_is == STOPPED && landed == issued ->
        reply(FAILED);
        atomic { phase = DRAINING; gone = true }
    od;
    server_hung_up = true
}

/* The device goes on while the engine is stopped, and ends with the server's process. */
active proctype device() provided (server_is != DEAD)
{
    byte read;
end:
    do
    :: atomic { performed < issued -> read = input }
        atomic {
            assert(staging_owner == served_call && holds_memory);
            output[performed] = RESULT(read);
            performed++
        }
    od
}

/* Another client, which holds the device's memory so that the modelled call is queued. */
active proctype rival()
{
    if
    :: atomic { !holds_memory -> rival_holds_memory = true }
        rival_holds_memory = false
    :: true
    fi
}

inline fault_inject(side)
{
    if
    :: side = DEAD
    :: side = STOPPED;
        if
        :: side = LIVE
        :: true
        fi
    :: true
    fi
}

active proctype client_faults()
{
    fault_inject(client_is)
}

active proctype server_faults()
{
    fault_inject(server_is)
}

/* In every final state a live client has made all its calls. A live server holds no memory and no
 * call, even if the client is stopped for good. */
active proctype judge()
{
    timeout;
    assert(client_is != LIVE || client_hung_up);
    assert(client_is != LIVE || client:round == CALLS);
    assert(server_is != LIVE || (phase == IDLE && !holds_memory))
}
