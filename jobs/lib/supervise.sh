#!/bin/bash
# Runs nbody's ranks, and sees to it that the job ends when they have.
# shellcheck disable=SC2154 # job.sh and the scheduler's script set the variables

# How long the launcher may outlive the first rank.
readonly SECONDS_AFTER_AN_ERROR=5 SECONDS_AFTER_THE_END=60

launch_nbody() {
    [[ -z $cores ]] || export OMP_NUM_THREADS=$((cores > ranks ? cores / ranks : 1))
    launch "$ranks" env "NBODY_FIRST_HOST=$HOSTNAME" "NBODY_PID_FILE=$output/job.pid" \
        ${CUDA_VISIBLE_DEVICES+"NBODY_FIRST_GPUS=$CUDA_VISIBLE_DEVICES"} "${gpu_variables[@]}" \
        bash "$jobs/lib/bind-rank.sh" "$device" "$program" "$@" 2>>"$home/job.stderr"
}

# A launcher waits without limit for its daemon on a node that is lost.
launcher_is_overdue() {
    [[ $first_rank ]] || read -r first_rank <"$home/job.pid"
    kill -0 "$first_rank" && return 1
    if grep -aq '^nbody: error: ' "$home/job.stderr"; then
        ((SECONDS - ${ended_at:=$SECONDS} >= SECONDS_AFTER_AN_ERROR))
    else
        [[ $first_rank ]] && ((SECONDS - ${ended_at:=$SECONDS} >= SECONDS_AFTER_THE_END))
    fi
}

abandon_launcher() {
    # Its ssh processes have left its process group.
    pkill -KILL -P "$1"
    kill -KILL -- "-$1"
    wait "$1"
    echo "nbody: error: $launcher outlived nbody and was killed; a node may be lost" \
        >>"$home/job.stderr"
}

# supervise FUNCTION ARGUMENT... calls the function with the launcher's process id until it ends.
supervise() {
    local process status='' first_rank='' ended_at=''
    rm -f -- "$home/job.pid"
    set -m # a process group of its own, out of reach of Ctrl-C
    launch_nbody "${@:2}" &
    process=$!
    set +m
    trap '[[ $interrupted ]] && kill -- -$process; interrupted=yes' INT
    while kill -0 $process; do
        "$1" $process
        launcher_is_overdue && abandon_launcher $process && status=1
        sleep 0.2
    done 2>/dev/null
    [[ $status ]] || { wait $process; status=$?; }
    rm -f -- "$home/job.pid"
    return "$status"
}
