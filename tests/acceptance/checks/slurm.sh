# shellcheck shell=bash
# Slurm as one node on loopback, with the plugins that help blasmux least: task/affinity binds without
# a cpuset, and proctrack/linuxproc loses track of a process that leaves its parent. Sourced by tests/acceptance/run.

slurm_configure() {
    local node port user
    node=$(hostname -s) port=$((20000 + BASHPID % 5000 * 2)) user=$(id -un)
    cat <<CONF
ClusterName=blasmux
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$user
SlurmdUser=$user
AuthInfo=socket=$PWD/munge.socket
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MailProg=/bin/true
MpiDefault=none
NodeName=$node NodeAddr=127.0.0.1 $(slurmd -C | grep -o 'CPUs=.*ThreadsPerCore=[0-9]*')
PartitionName=test Nodes=ALL Default=YES State=UP
CONF
}

slurm_is_idle() { [ "$(sinfo -h -o %t)" = idle ]; }

slurm_start() {
    need slurmctld slurmd slurm-client munge
    calls_make
    unset BLASMUX_SCOPE "${!SLURM_@}"
    export PATH=$PATH:/usr/sbin SLURM_CONF=$PWD/slurm.conf BLASMUX_IDLE_EXIT=10min
    export BLASMUX_SIM=machine=slurm$$
    mkdir state spool
    slurm_configure >slurm.conf
    mungekey -k munge.key
    munged -F -f --key-file munge.key --socket "$PWD/munge.socket" --pid-file munge.pid --seed-file munge.seed 2>munged.log &
    daemons=($!)
    trap 'scancel -u "$(id -un)"; eventually 30 slurm_is_idle || true; kill "${daemons[@]}"; wait' EXIT
    eventually 10 test -S munge.socket
    slurmctld -D 2>slurmctld.log &
    daemons+=($!)
    slurmd -D 2>slurmd.log &
    daemons+=($!)
    eventually 60 slurm_is_idle
}

# Submits the script on standard input, with our variables written into it, so that --export cannot drop them. Prints the job's id.
job_submit() { # NAME OPTION...
    { echo '#!/bin/bash -e'; declare -p PATH SLURM_CONF "${!BLASMUX_@}" "${!OMP@}"; cat; } >"$1.sh"
    sbatch --parsable -t 2 -o "$1-%a.out" "${@:2}" "$1.sh"
}

job_run() { # NAME OPTION...
    job_submit "$@" --wait >"$1.id" || { cat "$1"-*.out; return 1; }
    cat "$1"-*.out >"$1.out"
}

# BLASMUX_IDLE_EXIT is ten minutes, so a server that is gone was ended with its job.
servers_are_gone() { blasmux status --json --scope "$1" | grep -F '{"servers": []' >/dev/null; }
server_pid() { blasmux status --json --scope "$1" | grep -m 1 -o '"pid": [0-9]*' | grep -m 1 -o '[0-9]*$'; }
cores_of() { grep -h Cpus_allowed_list /proc/"$1"/task/*/status | sort -u; }

slurm_steps() {
    job_run sequence -n 2 <<'JOB'
for routine in dgemm ztrsm dgesv; do blasmux run -- srun calls $routine 100; done
srun blasmux run -- calls ssyrk 100
JOB
    for routine in dgemm ztrsm dgesv ssyrk; do summary_has sequence.out $routine 2; done
    eventually 20 servers_are_gone "$(<sequence.id)"

    # The step that started the server ends first, and the other goes on using it.
    job_run together -n 2 <<'JOB'
srun --exact -n 1 calls --hold dgemm 100 >first &
first=$!
until grep -q gpu first; do sleep 0.1; done
blasmux run -- srun --exact -n 1 sh -c 'echo $$ >second; exec calls --forever zgemm 100' &
until blasmux status --json | grep -q '"processes": 2'; do sleep 0.1; done
touch release
wait $first
sleep 2
kill $(cat second)
wait
JOB
    summary_has together.out zgemm '[0-9]+'
    rm release
}

slurm_exports() {
    job_run none -n 2 --export=NONE <<'JOB'
blasmux run -- srun "$(command -v calls)" dgemm 100
blasmux run -- srun --export=PATH calls dsymm 100
JOB
    summary_has none.out dgemm 2
    summary_has none.out dsymm 2
}

# Two ranks fill the job's cores, and a server would cost them more time than this call gains: both say
# `slower`. One rank leaves a core free, and so starts a server.
slurm_packing() {
    job_run packed -n 2 <<'JOB'
export BLASMUX_MODE=auto
srun calls dgemm 200
srun -n 1 calls dgemm 200
JOB
    [ "$(xargs <packed.out)" = 'slower slower starting' ]
}

# Two tasks of an array run at once, each with a server of its own on its own core.
slurm_array() {
    local array id server rank
    job_submit array -n 1 --array=1-2 >array.id <<'JOB'
blasmux run -- srun sh -c "echo \$\$ >rank$SLURM_JOB_ID; exec calls --hold dgemm 100"
JOB
    array=$(<array.id)
    for id in 1 2; do eventually 60 grep -qx gpu array-$id.out; done
    for rank in rank*; do
        id=${rank#rank}
        server=$(server_pid "$id")
        [ "$(cores_of "$server")" = "$(cores_of "$(<"$rank")")" ]
        [ "$(cores_of "$server")" != "$(cores_of $$)" ]
        echo "$server" >>servers
    done
    [ "$(sort -u servers | wc -l)" = 2 ]
    scancel "$array"
    for rank in rank*; do eventually 20 servers_are_gone "${rank#rank}"; done
    eventually 30 slurm_is_idle
    [ -z "$(compgen -G '.blasmux-run-*')" ]
}

check_slurm() {
    [ "$(OMP_NUM_THREADS='' nproc)" -ge 2 ] || { echo "it takes two cores"; return 1; }
    slurm_start
    slurm_steps
    slurm_exports
    slurm_packing
    slurm_array
}

[ -n "${KIT:-}" ] || checks+=(slurm)
