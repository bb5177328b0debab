#!/bin/bash
# What all the job scripts share. A script sources this, sets
#
#   job_id           the scheduler's name for the job
#   walltime         its limit as [[D-]HH:]MM:SS, or nothing
#   nodes, ranks     how many in all; there is one rank for each GPU
#   cores            how many in all, or nothing
#   launch_options   what mpirun needs to find the nodes
#   submit SCRIPT    a function that queues a job like this one, if there is a queue
#
# and calls run_job with nbody's arguments.
# shellcheck disable=SC2154 # as above

readonly STOPPED=75
script=$(realpath -- "$0")
jobs=$(realpath -- "$(dirname "${BASH_SOURCE[0]}")/..")
submit_directory=$PWD
output='' interrupted=''

# shellcheck source=jobs/lib/settings.sh
source "$jobs/lib/settings.sh"
# shellcheck source=jobs/lib/scratch.sh
source "$jobs/lib/scratch.sh"
# shellcheck source=jobs/lib/chain.sh
source "$jobs/lib/chain.sh"

say() { echo "job: $1"; }

fail() {
    echo "nbody: error: $1" >&2
    [[ -z $output ]] || echo "nbody: error: $1" >>"$output/job.stderr"
    exit "${2:-1}"
}

seconds_in() {
    awk -F '[-:]' '{ print $NF + 60 * (NF > 1) * $(NF - 1) + 3600 * (NF > 2 ? $(NF - 2) : 0) \
        + 86400 * (NF > 3) * $1 }' <<<"$1"
}

load_modules() {
    local modules
    read -ra modules <<<"${setting[modules]}"
    [[ ${modules[*]} ]] || return 0
    # shellcheck source=/dev/null
    type module &>/dev/null || source /etc/profile.d/modules.sh
    # module talks on stderr, which users read as a failure.
    module load "${modules[@]}" 2>&1 ||
        fail "cannot load ${modules[*]}; change modules in $site_file"
}

find_program() {
    local candidates=("$jobs/../build/nbody" "$jobs/../../../bin/nbody" nbody)
    [[ -z ${setting[program]} ]] || candidates=("$(expanded_setting program)")
    program=$(type -P -- "${candidates[@]}" | head -n 1)
    [[ $program ]] || fail "cannot find nbody; build it, or set program in $site_file"
    program=$(realpath -- "$program")
    mpirun=$(type -P mpirun) || fail "cannot find mpirun; add Open MPI to modules in $site_file"
}

# launch RANKS RANKS_PER_NODE COMMAND... replaces the shell. It oversubscribes because the slots
# that a scheduler lists need not match the GPUs.
launch() {
    local site_options
    read -ra site_options <<<"${setting[mpirun_options]}"
    # Called by its full path, mpirun finds its daemon on nodes that have no modules loaded.
    exec "$mpirun" "${launch_options[@]}" "${site_options[@]}" -n "$1" --map-by "ppr:$2:node" \
        --oversubscribe --bind-to none -x PATH ${LD_LIBRARY_PATH:+-x LD_LIBRARY_PATH} \
        ${OMP_NUM_THREADS:+-x OMP_NUM_THREADS} "${@:3}" </dev/null 9>&-
}

launch_nbody() {
    [[ -z $cores ]] || export OMP_NUM_THREADS=$((cores > ranks ? cores / ranks : 1))
    launch "$ranks" $(((ranks + nodes - 1) / nodes)) \
        bash "$jobs/lib/bind-rank.sh" "$device" "$program" "$@" 2>>"$output/job.stderr"
}

# Leaves time to bring the results home and to submit the next job.
set_time_limit() {
    local limit reserve
    time_limit=()
    [[ $walltime ]] || return 0
    limit=$(seconds_in "$walltime")
    reserve=$((limit < 3000 ? limit / 10 : 300))
    [[ -z ${setting[reserve]} ]] || reserve=$(seconds_in "${setting[reserve]}")
    time_limit=(--walltime "$((limit - reserve - SECONDS))")
    ((time_limit[1] > 0)) && return
    leave_scratch
    fail "$walltime leaves no time after $SECONDS s to start and $reserve s in reserve; ask for more"
}

# Signals become a stop file: mpirun answers most of them by killing the ranks within a second.
supervise() {
    set -m # a process group of its own, out of reach of Ctrl-C
    launch_nbody "$@" &
    local launcher=$!
    set +m
    trap '[[ $interrupted ]] && kill -- -$launcher; interrupted=yes' INT
    while kill -0 $launcher; do
        [[ $interrupted || -e $output/stop && $work != "$output" ]] && touch "$work/stop"
        bring_home_new_checkpoint
        sleep 0.2
    done 2>/dev/null
    wait $launcher
}

# Only a failure may write to stderr. After a stop, mpirun has nothing to add but the status.
relay_errors() {
    case $1 in
    0) cat "$output/job.stderr" ;;
    "$STOPPED") ;;
    *) cat "$output/job.stderr" >&2 ;;
    esac
}

simulate() {
    local status
    if [[ -e $output/stop ]]; then
        rm -f -- "$output/stop"
        say "stopped before it began, by $output/stop"
        exit $STOPPED
    fi
    enter_scratch "$1"
    [[ $work == "$output" ]] || say "running in $work"
    set_time_limit
    supervise "$@" --device "$device" --output "$work" --resume "${time_limit[@]}"
    status=$?
    [[ $interrupted && $status != 0 ]] && status=$STOPPED
    relay_errors $status
    leave_scratch
    ((status != STOPPED)) || continue_chain "$@"
    rm -f -- "$output/stop"
    exit $status
}

# For the commands that have no state to save.
examine() {
    launch_nbody "$@" &
    trap 'kill $!' INT TERM HUP USR1
    wait $!
    local status=$?
    relay_errors $status
    exit $status
}

run_job() {
    local word words
    trap 'interrupted=yes' INT TERM HUP USR1
    cd "${NBODY_DIRECTORY:-.}" || exit
    read_settings "${NBODY_SITE:-default}"
    if (($# == 0)); then
        read -ra words <<<"$NBODY_OPTIONS"
        [[ $NBODY_INPUT ]] || words=(lj "${words[@]}")
        set -- "${NBODY_INPUT:-bench}" "${words[@]}"
    fi
    for word in "$@"; do
        [[ ! $word =~ ^(-o|--(output|walltime|device|overwrite)(=.*)?)$ ]] ||
            fail "$word is the job's to decide; see docs/clusters.md" 2
    done
    device=${NBODY_DEVICE:-${setting[device]}}
    ranks=${NBODY_RANKS:-$ranks}
    job_name=$(tr '[' - <<<"${job_id%%.*}" | tr -d ']')

    take_output
    say "nbody $* on $ranks rank(s) and $nodes node(s); results go to $output"
    load_modules
    find_program
    case $1 in
    verify) examine "$@" --device "$device" ;;
    devices) examine "$@" ;;
    *) simulate "$@" ;;
    esac
}
