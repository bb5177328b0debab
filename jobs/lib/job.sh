#!/bin/bash
# What all the job scripts share. A script sources this, sets
#
#   job_id             the scheduler's name for the job
#   walltime           its limit as [[D-]HH:]MM:SS, or nothing
#   ranks              how many in all; there is one for each GPU
#   cores              how many in all, or nothing
#   slots              an array with the host of each GPU, or else
#   nodes              how many share the ranks evenly, and
#   launch_options     an array of what the launcher needs to find them
#   how_to_get_gpus    advice, if the scheduler is known to have granted none
#   gpu_variables      an array of NAME=VALUE from which bind-rank.sh learns a node's GPUs
#   submit SCRIPT      a function that queues the script, if there is a queue
#   renew_directives   a function that turns the script's directives into those of the next job
#
# and calls run_job with nbody's arguments.
# shellcheck disable=SC2154 # as above

readonly STOPPED=75 NO_SUCH_COMMAND=127
script=$(realpath -- "$0")
jobs=$(realpath -- "$(dirname "${BASH_SOURCE[0]}")/..")
submit_directory=$PWD
output='' interrupted='' launch_options=() slots=() gpu_variables=()
HOSTNAME=$(uname -n) # bash keeps an inherited one, which is the login node's

# shellcheck source=jobs/lib/settings.sh
source "$jobs/lib/settings.sh"
# shellcheck source=jobs/lib/launcher.sh
source "$jobs/lib/launcher.sh"
# shellcheck source=jobs/lib/supervise.sh
source "$jobs/lib/supervise.sh"
# shellcheck source=jobs/lib/scratch.sh
source "$jobs/lib/scratch.sh"
# shellcheck source=jobs/lib/chain.sh
source "$jobs/lib/chain.sh"

say() { echo "job: $1"; }

fail() {
    echo "nbody: error: $1" >&2
    [[ -z $output ]] || echo "nbody: error: $1" >>"$home/job.stderr"
    exit "${2:-1}"
}

# retry TIMES COMMAND... is for a scheduler's commands, which fail while its server is busy.
retry() {
    local attempt answer status
    for ((attempt = 0; attempt <= $1; attempt++)); do
        ((attempt == 0)) || sleep $((2 ** (attempt - 1)))
        answer=$("${@:2}" 2>&1)
        status=$?
        ((status != 0 && status != NO_SUCH_COMMAND)) || break
    done
    printf '%s\n' "$answer"
    return "$status"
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

# Signals become a stop file: launchers answer most of them by killing the ranks within a second.
# If the job is killed too, the date tells the next one that this file is not the user's.
attend_to_run() {
    local stop=$home/stop
    [[ -z $in_scratch ]] || stop=$work/stop
    [[ $interrupted || -e $home/stop ]] && [[ ! -e $stop ]] && touch -d @0 "$stop"
    bring_home_new_checkpoint
}

obey_an_early_stop() {
    [[ -e $output/stop && $(stat -c %Y -- "$output/stop") != 0 ]] && interrupted=yes
    rm -f -- "$output/stop"
    [[ $interrupted ]] || return 0
    say "stopped before it began, by a signal or $output/stop"
    exit $STOPPED
}

# Only a failure may write to stderr. After a stop, a launcher has nothing to add but the status.
relay_errors() {
    case $1 in
    0) cat "$home/job.stderr" ;;
    "$STOPPED") ;;
    *) grep -a '' "$home/job.stderr" >&2 || echo "nbody: error: status $1; see the output" >&2 ;;
    esac
}

simulate() {
    local status
    enter_scratch "$@"
    [[ $work == "$output" ]] || say "running in $work"
    set_time_limit
    supervise attend_to_run "$@" --device "$device" --output "$work" --resume "${time_limit[@]}"
    status=$?
    [[ $interrupted && $status != 0 ]] && status=$STOPPED
    relay_errors $status
    leave_scratch
    ((status != STOPPED)) || continue_chain "$@"
    rm -f -- "$output/stop"
    exit $status
}

end_if_interrupted() {
    [[ $interrupted == yes ]] && kill "$1" && interrupted='passed on'
}

# examine FUNCTION ARGUMENT... is for the commands that have no state to save.
examine() {
    supervise "$@"
    local status=$?
    relay_errors $status
    rm -f -- "$home/stop"
    exit $status
}

# A soak takes all of the job's time, unless it is given its own.
soak() {
    set_time_limit
    examine attend_to_run soak "${time_limit[@]}" "$@" --device "$device" --output "$output"
}

refuse_the_jobs_own_options() {
    local word own='output|device|walltime|overwrite'
    [[ $1 != soak ]] || own='output|device'
    for word in "$@"; do
        [[ ! $word =~ ^(-o|--($own)(=.*)?)$ ]] ||
            fail "$word is the job's to decide; see docs/clusters.md" 2
    done
}

run_job() {
    local words
    trap 'interrupted=yes' INT TERM HUP USR1
    cd "${NBODY_DIRECTORY:-.}" || exit
    read_settings "${NBODY_SITE:-default}"
    if (($# == 0)); then
        read -ra words <<<"$NBODY_OPTIONS"
        [[ $NBODY_INPUT ]] || words=(lj "${words[@]}")
        set -- "${NBODY_INPUT:-bench}" "${words[@]}"
    fi
    [[ $1 != -- ]] || shift
    [[ $1 != -* || ! -f $1 ]] || set -- "./$1" "${@:2}"
    refuse_the_jobs_own_options "$@"
    device=${NBODY_DEVICE:-${setting[device]}}
    [[ $device == cpu || -z $how_to_get_gpus ]] || fail "this job has no GPU; $how_to_get_gpus" 2
    ranks=${NBODY_RANKS:-$ranks}
    [[ $ranks =~ ^[1-9][0-9]{0,5}$ ]] || fail "cannot start '$ranks' ranks; check NBODY_RANKS" 2
    ((${#slots[@]} == 0)) || nodes=$(place_ranks "$ranks" | uniq | wc -l)
    job_name=$(tr '[' - <<<"${job_id%%.*}" | tr -d ']')

    take_output
    say "nbody $* on $ranks rank(s) and $nodes node(s); results go to $output"
    load_modules
    find_program
    find_launcher
    obey_an_early_stop
    case $1 in
    verify) examine end_if_interrupted "$@" --device "$device" ;;
    devices) examine end_if_interrupted "$@" ;;
    soak) soak "${@:2}" ;;
    *) simulate "$@" ;;
    esac
}
