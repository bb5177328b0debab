#!/bin/bash
# Chooses where nbody writes (`work`) and moves results between there and the job's `output`.
# shellcheck disable=SC2154 # job.sh and the scheduler's script set the variables

# nbody's own lock is in scratch, where a second job would not look.
take_output() {
    local directory=$NBODY_OUTPUT
    [[ $directory ]] || directory=$(expanded_setting results)/nbody-$job_name.out ||
        fail "results is ${setting[results]} in $site_file; set that variable" 2
    { mkdir -p -- "$directory" && exec 9>>"$directory/job.lock"; } ||
        fail "cannot write in $directory on $HOSTNAME; choose an output that compute nodes may write"
    # Any other status is from a file system without locks.
    flock --nonblock --conflict-exit-code 99 9 2>/dev/null
    (($? != 99)) || fail "another job is writing to $directory; wait, or choose another output" 2
    output=$(realpath -- "$directory")
    rm -f -- "$output"/job.{status,stderr}
    trap 'echo $? >"$output/job.status"' EXIT
}

# Every rank writes its own part of a checkpoint, so all nodes must see the directory.
seen_by_all_nodes() {
    ((nodes == 1)) || (launch "$nodes" 1 test -d "$1") &>/dev/null
}

# Takes the input.
enter_scratch() {
    local scratch directory file
    work=$output
    # nbody refuses to replace its input, but from scratch it could not tell.
    [[ ${1##*/} == @(checkpoint|snapshot|gadget)* && $1 -ef $output/${1##*/} ]] && return
    scratch=$(expanded_setting scratch) && [[ $scratch ]] || return 0
    directory=$(mkdir -p -- "$scratch" && mktemp -d -p "$scratch" "nbody-$job_name.XXXXXX") ||
        fail "cannot write in $scratch on $HOSTNAME; change scratch in $site_file"
    if ! seen_by_all_nodes "$directory"; then
        rmdir -- "$directory"
        say "not all nodes see $scratch, so this job does without scratch"
        return
    fi
    work=$directory
    for file in checkpoint.h5 checkpoint.previous.h5 thermo.csv run.lock; do
        [[ ! -e $output/$file ]] || cp -p -- "$output/$file" "$work" || {
            rm -rf -- "$work"
            fail "cannot copy $output/$file to $scratch; make room there"
        }
    done
    # The index that nbody writes must also list the snapshots of earlier jobs.
    find "$output/" -maxdepth 1 -name 'snapshot-*.h5' -exec ln -s -t "$work" {} + || {
        rm -rf -- "$work"
        fail "cannot link the snapshots of $output into $scratch; change scratch in $site_file"
    }
    touch "$work/.sent"
}

# Time stamps may be too coarse to tell two checkpoints apart, so the newest always travels.
is_home() {
    local copy=$output/${1##*/}
    [[ $1 == *.@(h5|hdf5) && $1 != */checkpoint.h5 && ! $1 -nt $copy && ! $1 -ot $copy ]]
}

# Nothing at home is replaced until all has arrived, so a full disk or a kill costs no checkpoint.
bring_home() {
    local file arriving=$output/.arriving status=0
    rm -rf -- "$arriving" && mkdir -- "$arriving" || return
    for file in "$work"/*; do
        [[ -f $file && ! -L $file && $file != @(*.unfinished|*/stop) ]] || continue
        is_home "$file" && continue
        cp -p -- "$file" "$arriving" || { status=1 && break; }
    done
    ((status)) || find "$arriving" -type f -exec sync {} + -exec mv -t "$output" {} + || status=1
    rm -rf -- "$arriving"
    return $status
}

# Scratch may be purged with the job, and the job killed without warning. What fails here is tried
# again with the next checkpoint, and reported at the end.
bring_home_new_checkpoint() {
    [[ $work != "$output" && $work/checkpoint.h5 -nt $work/.sent ]] || return 0
    touch -r "$work/checkpoint.h5" "$work/.sent" && bring_home
} 2>/dev/null

leave_scratch() {
    [[ $work != "$output" ]] || return 0
    bring_home || fail "cannot copy the results to $output; they are in $work on $HOSTNAME: \
make room and copy them before scratch is purged"
    rm -rf -- "$work"
}
